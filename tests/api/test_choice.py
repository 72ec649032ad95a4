import random
from pathlib import Path

import pandas as pd
import pytest
from helpers import NEW_SYLLABLES, SYLLABLES, corpus_of, predictor_of, random_lines

import ritornel
from ritornel.core.family import Structure
from ritornel.fitting.job import Job
from ritornel.fitting.trial import Trial
from ritornel.models.network.training import settings
from ritornel.rules.machine.screening import may_have_a_machine

COUNTING = [["a"] * n + ["b"] * n for n in range(1, 9)] * 3


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    for name in "_symbol_defaults", "_label_defaults":
        sized = getattr(settings, name)
        monkeypatch.setattr(settings, name, lambda *given, sized=sized: sized(*given) | {"epochs": 20, "hidden": 32})


def chain(rng, length, words=SYLLABLES):
    """Each word is mostly followed by one of the next two."""
    place = rng.randrange(len(words))
    steps = (rng.randint(1, 2) if rng.random() < 0.8 else rng.randrange(len(words)) for _ in range(length))
    return [words[(place := place + step) % len(words)] for step in steps]


def mirrored(count):
    rng = random.Random(0)
    return [[*half, "|", *half[::-1]] for half in (chain(rng, rng.randint(2, 9), SYLLABLES) for _ in range(count))]


def test_a_network_chooses_among_what_the_rule_allows_where_counts_leave_something_to_learn():
    model = ritornel.train(mirrored(300), threads=1)
    assert model.info()["kind"] == "neural" and "x backwards" in str(model.explain())
    rule, fresh = predictor_of(model).rule, mirrored(400)[300:]
    counts = ritornel.Model(rule.laws[0].counts(corpus_of(mirrored(300))))
    assert model.score(fresh).surprisal.mean() < counts.score(fresh).surprisal.mean() - 0.05
    half = NEW_SYLLABLES * 5
    assert model.score([[*half, "|", *half[::-1]]]).surprisal[len(half) + 1 :].max() < 0.1
    assert model.check(model.generate(count=30, seed=0)).valid.all()

    again = ritornel.train(mirrored(40), init=model, threads=1)
    assert again.info()["kind"] == "neural" and "x backwards" in str(again.explain())
    assert predictor_of(ritornel.train(mirrored(40), init=model, epochs=1, threads=1)).rule is None


def test_a_log_with_attributes_gets_its_rule_too():
    steps = ["open", "check", "close"]
    log = pd.DataFrame(
        [(case, step, case % 7) for case in range(40) for step in steps], columns=["case", "step", "cost"]
    )
    model = ritornel.train(log, sequence="case", symbol="step", attributes="cost", threads=1)
    assert model.info()["kind"] == "neural"
    assert model.check(log.drop(index=4)).broke_at.dropna().to_dict() == {1: 2}


def test_init_learns_a_new_path_and_keeps_the_old():
    old, new = ["open", "check", "close"], ["open", "check", "audit", "close"]
    model = ritornel.train([new] * 200, init=ritornel.train([old] * 200, threads=1), threads=1)
    assert "audit" in model.vocabulary
    assert model.check([old, new, ["open", "audit", "close"]]).valid.tolist() == [True, True, False]
    assert model.score([old, new]).surprisal.max() < 2
    few = ritornel.train([new] * 5, init=ritornel.train([old] * 200, threads=1), threads=1)
    assert few.check([old, new]).valid.all() and few.score([old, new]).surprisal.max() < 2


def test_a_log_gets_an_automaton_that_knows_more_than_the_rule():
    rng, cases = random.Random(0), []
    chances = {"open": [7, 3, 0], "work": [1, 3, 6], "wait": [6, 2, 2]}
    for _ in range(1500):
        case = ["open"]
        while case[-1] != "close":
            case += rng.choices(["work", "wait", "close"], chances[case[-1]])
        cases.append(case)
    model = ritornel.train(cases, model="machine", rounds=2, threads=1)
    after = [model.predict(["open", step], top=1).symbol[0] for step in ("work", "wait")]
    assert after == ["close", "work"]
    assert model.check([["open", "wait", "close"], ["open", "close"]]).valid.tolist() == [True, False]


def test_data_without_a_rule_gets_the_network_that_it_always_got():
    lines = random_lines(SYLLABLES)
    chosen, named = (ritornel.train(lines, threads=1, **more).score(lines) for more in ({}, {"relations": "repeat"}))
    pd.testing.assert_frame_equal(chosen, named)


def test_labels_without_a_rule_get_the_network():
    table = pd.DataFrame({"text": random_lines(SYLLABLES, 60), "label": ["x", "y"] * 30})
    assert ritornel.train(table, text="text", label="label", threads=1).info()["kind"] == "classifier"


def test_a_moments_look_tells_words_from_names():
    rng, words = random.Random(0), [f"w{number}" for number in range(200)]
    text = [chain(rng, 10, words) for _ in range(300)]
    names = [[*line, "|", *line] for line in random_lines(words, 300)]
    assert [may_have_a_machine(corpus_of(lines)) for lines in (text, names)] == [False, True]


def test_a_page_of_prose_has_no_rule():
    page = (Path(__file__).parents[2] / "LICENSE").read_text().replace(",", " ,").lower().split()
    sentences = [["the", *page[start : start + 5 + start % 7], "."] for start in range(0, len(page) - 12, 9)]
    assert not may_have_a_machine(corpus_of(sentences))


def test_a_setting_of_the_network_asks_for_the_network():
    assert ritornel.train(COUNTING, epochs=1, threads=1).info()["kind"] == "neural"


def test_what_was_done_with_a_network_can_be_done_with_a_rule(caplog):
    rule = ritornel.train(COUNTING)
    assert ritornel.train(COUNTING, init=rule).info()["kind"] == "machine"
    pd.testing.assert_frame_equal(rule.score(COUNTING, adapt=True), rule.score(COUNTING))
    assert "--adapt does nothing" in caplog.text
    assert ritornel.train(COUNTING, init=rule, epochs=1, threads=1).info()["kind"] == "neural"
    assert "only its vocabulary" in caplog.text


def test_the_longest_sequences_are_held_out_and_every_class_stays():
    corpus = corpus_of(COUNTING)
    trial = Trial.of(Job(Structure(), {}, corpus))
    assert trial.job.training.lengths.max() < trial.held.lengths.max()
    assert len(trial.job.training) + len(trial.held) == len(corpus)
    labels = ["long" if len(line) == 16 else "short" for line in COUNTING]
    labelled = type(corpus)(corpus.vocabulary, corpus.ids, corpus.offsets, labels=labels)
    assert set(Trial.of(Job(Structure(labelled=True), {}, labelled)).job.training.labels) == {"long", "short"}


def test_a_search_that_the_time_limit_cut_short_says_so():
    model = ritornel.train(random_lines(count=60), time_limit=1e-9, threads=1)
    assert model.explain()["headline"] == "No rule found before the time limit, which cut the search short."
    with pytest.raises(ritornel.InputError, match="--time-limit cut the search short"):
        model.check([["a"]])


def test_a_process_gets_no_stack_that_only_remembers_its_last_step():
    rng = random.Random(0)

    def case():
        reviews = rng.sample([rng.choice([f"review{n}", f"lapse{n}"]) for n in range(3)], 3)
        further = [step for _ in range(rng.randint(0, 6)) for step in ("ask", rng.choice(["yes", "no"]), "decide")]
        return ["invite", *reviews, "collect", "decide", *further, rng.choice(["accept", "reject"])]

    model = ritornel.train([case() for _ in range(70)], model="machine", threads=1)
    assert not predictor_of(model).rule.has_memory
    odd = ["invite", "bribe", "lapse1", "review2", "collect", "decide", "accept"]
    assert model.check([case(), odd]).valid.tolist() == [True, False]


def test_a_machine_of_a_log_takes_no_novel_activity_for_a_name():
    rng = random.Random(0)
    cases = [["in"] * n + rng.choices(["cut", "sew", "dye", "fold"], k=3) + ["out"] * n for n in [*range(1, 9)] * 6]
    cases.append(["in", "cut", "bribe", "dye", "out"])
    log = pd.DataFrame([(number, step) for number, case in enumerate(cases) for step in case], columns=["case", "step"])
    model = ritornel.train(log[log.case < len(cases) - 1], sequence="case", symbol="step", threads=1)
    assert model.check(log).valid.tolist() == [True] * (len(cases) - 1) + [False]
