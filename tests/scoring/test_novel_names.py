"""Novel names under a rule: any number of them, all alike; but a log's new activity is news."""

import functools
import random

import numpy as np
import pandas as pd
import pytest

import ritornel

KNOWN = ["ant", "bee", "cow", "dog", "eel", "fox"]


def nested(names):
    return [word for name in names for word in ("open", name)] + [
        word for name in names[::-1] for word in ("shut", name)
    ]


@functools.cache
def machine(**options):
    rng = random.Random(0)
    lines = [nested(rng.choices(KNOWN, k=rng.randint(1, 6))) for _ in range(30)]
    return ritornel.train(lines, model="machine", seed=1, threads=1, **options)


def test_a_rule_compares_names_however_long_ago_they_came():
    line = nested([f"name{number}" for number in range(12)])
    table = machine(remembered=3).score([line, [*line[:-1], "name1"], [*line[:-1], "other"]], by="sequence")
    assert table.broke_at.fillna(0).tolist() == [0, len(line), len(line)]
    assert np.isfinite(table.surprisal).all()


@pytest.mark.parametrize("spell", [None, True])
def test_every_way_to_score_agrees_on_forgotten_names(spell):
    model, line = machine(remembered=3), nested([f"name{number}" for number in range(6)])
    stream, beam, stepped = model.stream(spell=spell), model.hypotheses(spell=spell), []
    for word in line:
        stepped.append(-beam.log_probabilities([word]).item() / np.log(2))
        beam = beam.advance([word])
    expected = model.score([line], unfinished=True, detail=True, spell=spell).surprisal
    np.testing.assert_allclose([[stream.feed(word) for word in line], stepped], [expected] * 2, atol=1e-3)


def test_a_line_that_keeps_the_rule_is_no_anomaly_for_its_spelling():
    lines = nested(["x", "y"]), nested(["zyzzyva", "quagga"]), ["open", "ant", "shut", "shut"]
    short, long, broken = machine().score(lines, by="sequence").max_surprisal
    assert short == long < broken


def test_an_activity_that_never_occurred_is_odder_than_a_misplaced_one():
    def log(cases):
        return pd.DataFrame([(n, step) for n, case in enumerate(cases) for step in case], columns=["case", "step"])

    history = log([nested([KNOWN[number % 6], KNOWN[number % 5]]) for number in range(60)])
    model = ritornel.train(history, sequence="case", symbol="step", model="machine", seed=1, threads=1)
    new, misplaced = model.score(log([nested(["cat"]), ["open", "shut", "shut", "ant"]]), by="sequence").max_surprisal
    assert new > misplaced
