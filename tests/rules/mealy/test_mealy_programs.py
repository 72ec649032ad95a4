"""A Mealy machine is found by plain `train`, and is applied, stored and drawn like any program."""

import random

import pandas as pd
import pytest

import ritornel

TURNSTILE = {
    ("locked", "coin"): ("click / whirr", "open"),
    ("locked", "push"): ("alarm", "locked"),
    ("locked", "key"): ("beep", "service"),
    ("open", "coin"): ("refund", "open"),
    ("open", "push"): ("turn", "locked"),
    ("open", "key"): ("beep", "service"),
    ("service", "coin"): ("refund", "service"),
    ("service", "push"): ("turn", "service"),
    ("service", "key"): ("beep", "locked"),
}


def table(rows, longest, seed):
    rng, records = random.Random(seed), []
    for _ in range(rows):
        state, sent, got = "locked", rng.choices(["coin", "push", "key"], k=rng.randint(3, longest)), []
        for item in sent:
            output, state = TURNSTILE[state, item]
            got.append(output)
        records.append({"sent": sent, "got": got})
    return pd.DataFrame(records)


@pytest.fixture(scope="module")
def model():
    rows = table(60, 12, 0)
    rows.loc[5, "got"][1] = "smoke"
    return ritornel.train(rows, input="sent", target="got", effort=0.05)


def test_it_is_stored_and_answers_longer_traces(model, tmp_path):
    model.save(tmp_path / "turnstile.model")
    longer = table(20, 200, 1)
    answers = ritornel.load(tmp_path / "turnstile.model").apply(longer[["sent"]])
    assert answers.predicted.tolist() == longer.got.tolist() and not answers.unsure.any()


def test_it_says_how_far_to_trust_it_and_checks_traces(model):
    assert model.explain()["headline"] == "The machine is exact on 6 held-out rows."
    rows = pd.DataFrame(
        {
            "sent": [["coin", "push"]] * 3,
            "got": [["click / whirr", own] for own in ("turn", "alarm")] + [["click / whirr"]],
        }
    )
    checked = model.check(rows)
    assert checked.valid.tolist() == [True, False, False]
    assert checked.reason[1].endswith("“push” gives “turn”, but output 2 is “alarm”.")
    assert model.check(rows, unfinished=True).valid.tolist() == [True, False, True]


def test_a_log_may_have_a_row_for_each_step(tmp_path):
    steps = table(60, 12, 0).explode(["sent", "got"]).rename_axis("session").reset_index()
    in_turn = steps.groupby("session").cumcount().sort_values(kind="stable").index
    steps.loc[in_turn].to_csv(tmp_path / "log.csv", index=False)
    model = ritornel.train(tmp_path / "log.csv", sequence="session", input="sent", target="got", effort=0.05)
    assert model.explain()["states"] == 3
    assert model.apply(steps[["session", "sent"]]).predicted.explode().tolist() == steps.got.tolist()
    assert model.check(steps.assign(got=steps.got + " ", sent=" " + steps.sent)).valid.all()
    steps.loc[1, "got"] = "smoke"
    checked = model.check(steps)
    assert checked[~checked.valid][["session", "broke_at"]].to_numpy().tolist() == [[0, 2]]


def test_it_is_explained_and_aalpy_reads_its_dot(model, tmp_path):
    explained = model.explain(output=tmp_path / "turnstile.dot")
    assert explained["states"] == 3 and len(explained["uncovered"]) == 1
    assert "In state 0, “push” gives “alarm” and stays there." in str(explained)
    loaded = pytest.importorskip("aalpy.utils").load_automaton_from_file(tmp_path / "turnstile.dot", "mealy")
    for sent, got in table(10, 30, 2).to_numpy():
        assert loaded.execute_sequence(loaded.initial_state, sent) == got
