from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from ritornel.errors import InputError
from ritornel.tasks.patterns import PATTERN_TASKS, typed_pattern_task

TASKS = {task.name: task for task in PATTERN_TASKS}


def pattern_of(ids):
    return "".join("ABCDEFGH"[list(dict.fromkeys(ids)).index(i)] for i in ids)


@pytest.mark.parametrize("task", [*PATTERN_TASKS, typed_pattern_task("ABCDBA/other")], ids=lambda task: task.name)
def test_parts_are_disjoint_balanced_and_rightly_labelled(task):
    split = task.divide(seed=3, fold=1)
    everything = [tuple(ids) for part in split for ids in part.ids]
    assert len(set(everything)) == len(everything)
    for ids, labels in split:
        assert len(set(Counter(labels).values())) == 1
        for sequence, label in zip(ids, labels, strict=True):
            name = task.classes[label]
            if name == "other":
                assert pattern_of(sequence) != task.classes[0]
            else:
                assert pattern_of(sequence) == pattern_of(name)
                assert all(task.symbols[i] == slot for i, slot in zip(sequence, name, strict=True) if slot.islower())
    shared = {task.symbols[i] for i in set(split.train.ids.flat) & set(split.test.ids.flat)}
    assert shared == {"ABA-BAB": set("abcdefghijkl"), "mixed": {"a", "b"}}.get(task.name, set())


def test_other_is_downsampled_evenly_by_pattern():
    ids, _ = TASKS["1a"].divide(0).train
    assert Counter(map(pattern_of, ids)) == {"ABA": 30, "AAA": 6, "AAB": 8, "ABB": 8, "ABC": 8}


def test_a_held_out_aba_has_its_bab_in_training():
    train, _, test = TASKS["ABA-BAB"].divide(0, fold=2)
    trained = set(map(tuple, train.ids))
    assert all((b, a, b) in trained for a, b, _ in test.ids[test.labels == 0])


def test_samples():
    rng = np.random.default_rng(0)
    example = typed_pattern_task("aBCB").sample(rng, 0)
    assert example.scored == [True, False, False, True, False]
    assert example.row()["text"].startswith("a ")
    row = TASKS["2"].sample(rng, 0, held_out=True).row()
    assert pattern_of(row["text"].split()) == row["label"]


def test_mistakes_are_named():
    assert [typed_pattern_task(name) for name in ("reverse", "other", "A1", "ABA/")] == [None] * 4
    for name, cause in ("ABC", "no symbol of ABC follows"), ("ABA/BAB", "twice"), ("ABA/ABBA", "equally long"):
        with pytest.raises(InputError, match=cause):
            typed_pattern_task(name)
    for vocabulary in (2, 4):
        with pytest.raises(InputError, match="too small"):
            replace(TASKS["3"], vocabulary=vocabulary).divide(0)
