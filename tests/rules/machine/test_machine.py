import random

import numpy as np
import pandas as pd
import pytest
from helpers import NEW_SYLLABLES, SYLLABLES, corpus_of, predictor_of, random_lines, write_lines

import ritornel
from ritornel.rules.machine import annealing
from ritornel.rules.machine.annealing import layout, running
from ritornel.rules.machine.canonical import transitions_of
from ritornel.rules.machine.observations import Observations
from ritornel.rules.machine.search import MachineSearch


def blocks(rng, count, names, queue=False):
    line, waiting = [], []
    while count or waiting:
        if count and (not waiting or rng.random() < 0.6):
            line, waiting, count = [*line, "begin", name := rng.choice(names)], [*waiting, name], count - 1
        else:
            line += ["end", waiting.pop(0 if queue else -1)]
    return line


LANGUAGES = {
    "counting": lambda _, n, __: ["a"] * n + ["b"] * n + ["c"] * n,
    "blocks": blocks,
    "queue": lambda *given: blocks(*given, queue=True),
}


def examples(language, count):
    rng = random.Random(0)
    return [LANGUAGES[language](rng, rng.randint(1, 8), SYLLABLES) for _ in range(count)]


@pytest.fixture(scope="module")
def counting():
    return ritornel.train(examples("counting", 20))


@pytest.mark.parametrize("language", LANGUAGES)
def test_twenty_strings_give_a_short_rule_that_holds_at_any_length_and_with_new_names(language):
    model, line = ritornel.train(examples(language, 20)), LANGUAGES[language](random.Random(1), 500, NEW_SYLLABLES)
    assert model.info()["kind"] == "machine" and len(model.explain()["rules"]) <= 4
    table = model.score([line], detail=True)
    assert not table.breaks.any()
    determined = table.surprisal[501:] if language == "counting" else table.surprisal[table.symbol.shift() == "end"]
    assert len(determined) >= 500 and determined.max() < 0.1


def test_damaged_lines_are_listed_and_leave_the_rule_alone(tmp_path, counting):
    lines = examples("counting", 100)
    for index in range(4, 100, 10):
        del lines[index][index % len(lines[index])]
    model = ritornel.train(write_lines(tmp_path / "some.txt", lines), model="machine")
    listed = [int(note.split(":")[1]) for note in model.explain()["uncovered"]]
    assert listed == list(range(5, 101, 10))
    assert len(model.explain()["rules"]) == len(counting.explain()["rules"])


def test_a_broken_string_gets_a_finite_score_and_the_position_where_it_broke(counting):
    lines = [list("aabbcc"), list("aabcc"), list("aabbc"), list("xabc"), []]
    table = counting.score(lines, by="sequence")
    assert table.broke_at.tolist() == [pd.NA, 4, 6, 1, 1] and np.isfinite(table.surprisal).all()
    assert counting.score(lines[1:2], detail=True).breaks.tolist() == [0, 0, 0, 1, 0, 0]


def test_what_it_generates_keeps_to_the_rule(counting):
    lines = counting.generate(count=50, seed=0)
    right = [line for line in lines if line == LANGUAGES["counting"](None, len(line) // 3, None)]
    assert len(right) == 50 and len(set(map(len, right))) > 3


@pytest.mark.parametrize("kept", [0, 1])
def test_labels_teach_a_rule_and_wrong_ones_are_listed(kept, tmp_path):
    def table(count, longest, seed):
        halves, rng = random_lines("01", count, longest, seed), random.Random(seed)
        lines = [[*half, "#", *(half[::-1] if rng.random() < 0.5 else rng.sample(half, len(half)))] for half in halves]
        return pd.DataFrame({"text": lines, "label": [int((line == line[::-1]) == kept) for line in lines]})

    training = table(300, 8, 0)
    training.loc[[7, 20], "label"] ^= 1
    ritornel.train(training, text="text", label="label").save(tmp_path / "m")
    model, test = ritornel.load(tmp_path / "m"), table(50, 200, 1)
    assert model.classify(test).predicted.tolist() == test.label.tolist()
    assert [note.split(":")[0] for note in model.explain()["uncovered"]] == ["sequence 8", "sequence 21"]


def test_the_number_of_threads_changes_nothing():
    one, two = (ritornel.train(examples("queue", 20), model="machine", rounds=1, threads=n) for n in (1, 2))
    for name, array in predictor_of(one).arrays().items():
        np.testing.assert_array_equal(array, predictor_of(two).arrays()[name])


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_goes_where_the_reference_goes(seed):
    corpus = corpus_of(examples("blocks", 10) + random_lines(["begin", "end", *SYLLABLES[:3]], 10))
    search = MachineSearch(corpus, None, np.random.default_rng(0))
    machine, sample = search.best.machine.copy(), search.judge
    rng, machine[0, :3] = np.random.default_rng(seed), (8, seed % 2, seed // 2 % 2)
    machine[1:9] = rng.integers([-1, -1, 1, 1, -1, 0, 0], [3, 1 << 26, 8, 8, 3, 3, 3], (8, 7))
    machine[1:9, 2:4] |= rng.choice([0, 7], (8, 2))
    machine[8] = -1, -1, -1, -1, seed % 3, 1, 1  # so that both memories fill
    machine[0, annealing.NAMES], space = 0b1101 << 6, layout.workspace(sample)
    running.run(machine, sample, space)
    transitions = transitions_of(machine, search.classes, np.zeros(annealing.MOST_STATES, np.int64))
    same = type(corpus)(corpus.vocabulary, sample.ids, sample.offsets)
    cells = space.situations[space.trail]
    fired = np.where(cells[:, layout.FIRED] > 8, -1, cells[:, layout.FIRED] - 1)
    assert len(set(fired)) > 2
    seen = Observations(transitions, same)
    np.testing.assert_array_equal(seen.states, cells[:, annealing.STATE])
    np.testing.assert_array_equal(seen.fired, fired)
