"""Rewriting rules through `train`, `apply` and `explain`."""

import runpy
from pathlib import Path

import pandas as pd
import pytest

import ritornel
from ritornel.cli.main import run

DRUMS = Path(__file__).parents[3] / "examples" / "drums.csv"
COLUMNS = {"input": "command", "target": "beats"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("rewriting") / "drums.model"
    ritornel.train(DRUMS, **COLUMNS).save(path)
    return ritornel.load(path)


def applied(model, *commands):
    return model.apply(pd.DataFrame({"command": commands}))


def test_the_rest_of_the_column_is_filled_in(model):
    filled = model.apply(DRUMS).tail(3)
    assert filled.predicted.tolist() == ["BASS BASS HAT TOM TOM HAT", "SNARE SNARE SNARE SNARE", "TOM HAT BASS"]
    assert not filled.unsure.any()


def test_the_rules_are_shown_in_order_with_their_uses(model):
    rules = [(rule["words"], rule["fired"]) for rule in model.explain()["rules"]]
    assert rules[:3] == [("x after y → y x", 6), ("x inside y → y x y", 5), ("x twice → x x", 5)]


def test_an_unknown_word_and_an_unsettled_grouping_are_marked(model):
    rows = applied(model, "zu twice", "bo inside ti inside ka", "  bo   twice ")
    assert rows.unsure.tolist() == [True, True, False]
    assert pd.isna(rows.predicted[0])


def test_one_row_adds_a_word_to_a_model_and_keeps_its_doubts(model):
    wider = ritornel.train(pd.DataFrame({"command": ["zu"], "beats": ["ZU"]}), init=model, **COLUMNS)
    rows = applied(wider, "bo after zu inside ka twice", "zu inside ti inside ka")
    assert rows.predicted[0] == "SNARE SNARE ZU SNARE SNARE BASS"
    assert rows.unsure.tolist() == [False, True]


def test_lists_of_words_give_lists():
    table = pd.read_csv(DRUMS).dropna().map(str.split)
    assert applied(ritornel.train(table, **COLUMNS), ["ti", "twice"]).predicted[0] == ["HAT", "HAT"]


def test_a_shorter_program_that_needs_no_dictionary_is_preferred():
    commands = [f"{size} {thing}" for size in ("big", "small", "old") for thing in ("cup", "hat", "pen", "box")]
    table = pd.DataFrame({"command": commands, "beats": [command.upper() for command in commands]})
    assert applied(ritornel.train(table, **COLUMNS), "new mug").predicted[0] == "NEW MUG"


def test_a_stray_space_in_a_target_does_not_hide_the_rules():
    table = pd.read_csv(DRUMS).dropna()
    table.loc[4, "beats"] = "BASS  BASS "
    assert applied(ritornel.train(table, **COLUMNS), "ti twice").predicted[0] == "HAT HAT"


def test_the_exported_function_gives_what_apply_gives(model, tmp_path):
    model.save(tmp_path / "drums.model")
    assert run(["explain", str(tmp_path / "drums.model"), "-o", str(tmp_path / "drums.py")]) == 0
    assert "ritornel" not in (tmp_path / "drums.py").read_text()
    fill = runpy.run_path(str(tmp_path / "drums.py"))["fill"]
    rows = model.apply(DRUMS)
    assert [fill(command) for command in rows.command] == rows.predicted.tolist()
    assert fill("zu twice") is None
