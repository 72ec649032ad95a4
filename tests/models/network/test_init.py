"""`--init` learns the new and keeps the old."""

import numpy as np
import pandas as pd
import pytest
from helpers import predictor_of

import ritornel

USUAL = ["in", "scan", "sort", "ship", "out"]
RARE = ["in", "scan", "hold", "back", "out"]
NEW = ["in", "weigh", "store", "out"]
HISTORY = [USUAL] * 90 + [RARE] * 10
QUICK = {"threads": 1, "seed": 1}
MEMORY = {"steps": 100, "restarts": 1, "hidden": 12, "memories": 2}


def worst(model, data):
    return model.score(data, by="sequence")["max_surprisal"].to_numpy()


@pytest.fixture(scope="module")
def old():
    return ritornel.train(HISTORY, relations="repeat", **QUICK)


@pytest.mark.parametrize("cases", [2, 30])
def test_old_paths_stay_likely_beside_a_new_one(old, cases):
    tuned = ritornel.train([NEW] * cases, init=old, **QUICK)
    assert {"weigh", "store"} < set(tuned.vocabulary)
    assert (worst(tuned, [USUAL, RARE, NEW]) < [2, 5, 2]).all()
    assert worst(tuned, [["in", "ship", "scan", "out"]]) > 6


def test_they_last_through_a_second_round_and_can_be_let_go(old):
    once = ritornel.train([NEW] * 10, init=old, epochs=150, **QUICK)
    assert worst(ritornel.train([NEW] * 10, init=once, epochs=150, **QUICK), [USUAL]) < 3.5
    assert worst(ritornel.train([NEW] * 10, init=old, rehearsal=0, **QUICK), [USUAL]) > 5


def test_on_its_own_data_a_model_is_not_held_back_by_what_it_knew():
    barely = ritornel.train(HISTORY, model="gru", epochs=1, **QUICK)
    assert worst(ritornel.train(HISTORY, init=barely, epochs=40, rate=0.01, **QUICK), [USUAL]) < 0.4


@pytest.mark.parametrize(
    "options",
    [
        {"memory": "stack", "recurrence": "second-order", **MEMORY},
        {"memory": "symbol-stack", **MEMORY},
        {"model": "gru", "relations": "rbp1n"},
        {"model": "gru", "relations": "erbp-l2"},
        {"model": "gru", "relations": "rbp3"},
        {"model": "elman", "direct": 0.01, "classes": 2},
    ],
)
def test_every_network_makes_room_for_new_symbols(options):
    start = ritornel.train(HISTORY, epochs=2, **options | QUICK)
    grown = ritornel.train([NEW] * 3, init=start, epochs=1, rate=1e-9, **QUICK)
    assert grown.vocabulary == [*start.vocabulary, "weigh", "store"]
    before, after = (own.score([RARE], distribution=True) for own in (start, grown))
    np.testing.assert_allclose(after["p(scan)"] / after["p(out)"], before["p(scan)"] / before["p(out)"], rtol=0.05)


def test_a_path_that_an_attribute_decides_is_kept():
    def log(kinds):
        paths = {"parcel": USUAL, "letter": RARE, "pallet": NEW}
        rows = [(case, step, kind) for case, kind in enumerate(kinds) for step in paths[kind]]
        return pd.DataFrame(rows, columns=["case", "step", "kind"])

    columns = {"sequence": "case", "symbol": "step", "attributes": "kind"}
    start = ritornel.train(log(["parcel", "letter"] * 40), epochs=60, **columns, **QUICK)
    tuned = ritornel.train(log(["pallet"] * 20), init=start, epochs=200, **QUICK)
    assert worst(tuned, log(["parcel", "letter", "pallet"])).max() < 1.5


def tickets(topics, count, seed):
    rng = np.random.default_rng(seed)
    rows = []
    for topic in topics * count:
        words = [*(f"{topic}{n}" for n in rng.integers(4, size=2)), *rng.choice(list("pqrstu"), 4)]
        rows.append((" ".join(rng.permutation(words)), topic))
    return pd.DataFrame(rows, columns=["text", "topic"])


@pytest.mark.parametrize("topics", [["tax"], ["tax", "pay"]])
def test_a_classifier_gains_a_class_and_keeps_those_that_the_new_file_lacks(topics):
    start = ritornel.train(tickets(["pay", "ship", "mend"], 80, 0), text="text", label="topic", epochs=15, **QUICK)
    tuned = ritornel.train(tickets(topics, 12, 1), init=start, epochs=80, **QUICK)
    assert predictor_of(tuned).labels == ["mend", "pay", "ship", "tax"]
    assert tuned.evaluate(tickets(["pay", "ship", "mend", "tax"], 25, 2))["accuracy"] > 0.92
