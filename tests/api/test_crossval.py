import json

import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.api import crossval as module
from ritornel.cli.main import run
from ritornel.data.reading import Record
from ritornel.fitting.folds import divide
from ritornel.scoring.intervals import ratio_interval, share_interval

TEXTS = ["a b a", "b c", "", "c a b b", "a a x", "b a c a", "c c", "a b c"]
TABLE = pd.DataFrame({"text": TEXTS, "part": [10, 2, 2, 1, 10, 1, 2, 10], "kind": list("ynynynyn")})
QUICK = {"text": "text", "model": "elman", "hidden": 4, "epochs": 1, "refit": False, "threads": 1}


def test_each_score_comes_from_the_model_that_did_not_see_it():
    result = module.crossval(TABLE, fold="part", detail=True, distribution=True, **QUICK)
    assert result.scores.symbol.tolist() == " </s> ".join([*TEXTS, ""]).split()
    assert [fold["fold"] for fold in result.totals["by_fold"]] == ["1", "2", "10"]
    for part in (1, 2, 10):
        alone = ritornel.train(TABLE[TABLE.part != part], **QUICK)
        alone = alone.score(TABLE[TABLE.part == part], detail=True, distribution=True)
        own = result.scores[result.scores.fold == str(part)]
        names = ["surprisal", "novel", "rank", "p(a)", "p(c)", "p(<new>)"]
        np.testing.assert_allclose(own[names], alone[names], rtol=1e-5)
    totals = result.totals
    assert totals["bits_per_symbol"] == pytest.approx(result.scores.surprisal.mean())
    assert totals["bits_per_symbol_low"] < totals["bits_per_symbol"] < totals["bits_per_symbol_high"]


def test_closed_takes_the_alphabet_from_all_folds():
    scores = module.crossval(TABLE, folds=8, closed=True, by="row", **QUICK).scores
    assert scores.text.tolist() == TEXTS
    assert np.isfinite(scores.surprisal).all()


def test_finished_folds_are_kept_until_the_data_or_a_setting_changes(tmp_path, monkeypatch):
    first = module.crossval(TABLE, folds=2, checkpoint=tmp_path, **QUICK)
    monkeypatch.delattr(module, "train")
    again = module.crossval(TABLE, folds=2, checkpoint=tmp_path, **QUICK)
    assert again.scores.equals(first.scores)
    for data, change in (TABLE.replace("c c", "c b"), {}), (TABLE, {"hidden": 5}):
        with pytest.raises(NameError):
            module.crossval(data, folds=2, checkpoint=tmp_path, **QUICK | change)


def test_labels_are_spread_evenly_and_a_stream_is_cut_into_stretches():
    labelled = divide([Record([], "", i, i, label="ab"[i < 3]) for i in range(9)], 3, None, 0, "")
    assert sorted(labelled.numbers[:3]) == [0, 1, 2]
    stream = divide([Record([], "", i, i, follows=i > 0) for i in range(6)], 3, None, 0, "")
    assert [(r.row, r.follows) for r in stream.records(stream.numbers != 1)] == [(0, 0), (1, 1), (4, 0), (5, 1)]


def test_intervals_have_their_textbook_values():
    assert ratio_interval(np.array([1.0, 2, 3, 4, 5]), np.ones(5)) == pytest.approx((1.037, 4.963), abs=1e-3)
    assert share_interval(10, 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_the_command_with_labels(tmp_path, capsys):
    data, out = tmp_path / "data.csv", tmp_path / "out.tsv"
    TABLE.to_csv(data, index=False)
    options = ["--text", "text", "--label", "kind", "--set", "epochs=1", "--threads", "1", "--json"]
    assert run(["crossval", str(data), "--folds", "2", "-o", str(out), *options]) == 0
    totals, rows = json.loads(capsys.readouterr().out), pd.read_csv(out, sep="\t")
    assert rows.kind.tolist() == TABLE.kind.tolist()
    assert totals["accuracy"] == (rows.predicted == rows.kind).mean()


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (TABLE, {"folds": 9}, "9 folds need at least 9 sequences, and there are 8"),
        (TABLE, {"folds": 1}, "2 or more"),
        (TABLE, {"folds": 2, "fold": "part"}, "not both"),
        (TABLE, {"fold": "prat"}, "did you mean 'part'"),
        (TABLE.assign(part=1), {"fold": "part"}, "a single fold"),
        (TABLE.replace(2, None), {"fold": "part"}, "line 2: the cell in column 'part' is empty"),
        ([["a"], ["b"]], {"fold": "part"}, "needs a table"),
        (TABLE, {"valid": TABLE}, "takes no valid"),
    ],
)
def test_mistakes_are_named(data, options, cause):
    with pytest.raises(ritornel.InputError, match=cause):
        module.crossval(data, **QUICK | options)
