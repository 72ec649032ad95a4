"""The user's table comes back as it went in."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch
from scipy.io import loadmat

import ritornel
from ritornel.cli.main import run
from ritornel.scoring import engine

LONG = 2**53 + 1
EVENTS = {"sequence": "case", "symbol": "text"}
QUICK = {"model": "ngram", "order": 2, "threads": 1}


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained = ritornel.train([list("abc"), list("acb")], **QUICK)
    trained.save("m.model")
    return trained


def typed_frame():
    return pd.DataFrame(
        {
            "case": np.array([7, 8, 7, 8], np.uint8),
            "text": list("abca"),
            "id": [LONG, LONG + 2, 3, 4],
            "level": pd.Categorical(["low", "high", None, "low"], ["low", "mid", "high"], ordered=True),
            "rating": pd.array([4, None, 1, 2], "Int16"),
            "rt": np.array([0.1, np.nan, 2, 3], np.float32),
            "when": pd.date_range("2024-03-01", periods=4, tz="Europe/Paris"),
            "right": [True, False, True, True],
            "tags": [["x"], [], ["y", "z"], None],
        }
    )


@pytest.mark.parametrize("shape", [{"text": "text"}, EVENTS])
@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4),
        pd.RangeIndex(8, 0, -2),
        pd.Index(list("qqpr"), name="trial"),
        pd.MultiIndex.from_product([list("ab"), [2, 1]]),
    ],
)
def test_a_frame_keeps_its_index_names_and_types(model, monkeypatch, shape, index):
    monkeypatch.setattr(engine, "_BLOCK", 3)
    frame = typed_frame().assign(anything=pd.Series([1, 2, np.nan, 4], dtype=object)).set_axis(index)
    frame[5] = 0.5
    held_out = ritornel.crossval(frame, folds=2, by="row", **shape, **QUICK).scores
    for table in model.score(frame, by="row", **shape), held_out:
        pd.testing.assert_frame_equal(table[list(frame)], frame, check_exact=True)
    halves = model.score([frame[:2], frame[2:]], by="row", **shape)
    pd.testing.assert_frame_equal(halves[list(frame)], frame, check_exact=True)


def test_a_classifier_keeps_the_index_too():
    frame = typed_frame().set_axis([9, 5, 7, 3])
    classifier = ritornel.train(frame, text="text", label="right", model="gru", hidden=4, epochs=1, threads=1)
    pd.testing.assert_frame_equal(classifier.classify(frame)[list(frame)], frame)


def test_the_row_of_an_end_symbol_rounds_no_whole_number(model, tmp_path):
    typed_frame()[["case", "text", "id"]].to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for data in typed_frame(), "a.jsonl":
        assert model.score(data, **EVENTS)["id"].tolist() == [LONG, 3, pd.NA, LONG + 2, 4, pd.NA]


@pytest.mark.parametrize("command", ["score m.model", "crossval --model ngram --folds 2 --threads 1"])
def test_every_format_holds_a_parquet_tables_values(model, command):
    typed_frame().assign(time=1709287200.125).to_parquet("a.parquet")
    for suffix in "parquet", "csv", "jsonl", "xlsx", "mat":
        assert run(f"{command} a.parquet --text text --by row -o out.{suffix}".split()) == 0
    given = pq.read_table("a.parquet")
    assert pq.read_table("out.parquet").select(given.column_names).equals(given)
    first = ["7", "a", str(LONG), "low", "4", "0.1", "2024-03-01 00:00:00+01:00", "true", '["x"]', "1709287200.125"]
    assert pd.read_csv("out.csv", dtype=str).iloc[0, :10].tolist() == first
    with open("out.jsonl") as file:  # noqa: PTH123
        rows = [[row[name] for name in ("id", "rating", "rt", "tags")] for row in map(json.loads, file)]
    assert rows[:2] == [[LONG, 4, 0.1, ["x"]], [LONG + 2, None, None, []]]
    sheet = list(openpyxl.load_workbook("out.xlsx").active.values)
    assert sheet[1][:10] == (7, "a", str(LONG), "low", 4, 0.1, first[6], True, '["x"]', 1709287200.125)
    assert loadmat("out.mat")["id"][:2, 0].tolist() == [LONG, LONG + 2]


def test_json_values_keep_their_types_in_parquet(model, tmp_path):
    rows = [
        {"text": ["a", "b"], "id": LONG, "ok": True, "more": {"k": 1}, "mixed": 1, "huge": 10**30, "rough": LONG},
        {"text": ["c"], "id": None, "ok": None, "more": None, "mixed": "x", "huge": None, "rough": 0.5},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run(["score", "m.model", "a.jsonl", "--text", "text", "--by", "row", "-o", "out.parquet"]) == 0
    rows[0] |= {"mixed": "1", "huge": str(10**30), "rough": str(LONG)}
    rows[1] |= {"rough": "0.5"}
    assert pq.read_table("out.parquet", columns=list(rows[0])).to_pylist() == rows


@pytest.mark.parametrize(
    "ranked",
    [
        ["1020", "310", "-9.5", "NA"],
        ["13/01/2025", "14/12/2024", "02/03/2024", ""],
        ["May", "June", "April"],
        ["200", "30", "9", "skipped", "lost after 500", "absent", ""],
        ["1200 ms", "95.5 ms", "8", "late"],
        ["$1,200.50", "$95", "-$3", "free"],
        ["run-10", "run-9", "run-1"],
        ["2025-01-02", "2024-11-30", "soon"],
    ],
)
def test_sort_ranks_text_by_what_it_stands_for(model, tmp_path, ranked):
    (tmp_path / "a.csv").write_text("text,key\n" + "".join(f'a,"{key}"\n' for key in reversed(ranked)))
    assert (
        run(
            [
                "score",
                "m.model",
                "a.csv",
                "--text",
                "text",
                "--by",
                "row",
                "--sort",
                "key",
                "-o",
                "out.csv",
                "--raw-cells",
            ]
        )
        == 0
    )
    assert pd.read_csv("out.csv", dtype=str, keep_default_na=False)["key"].tolist() == ranked


def test_names_that_clash_lose_no_outcome(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ritornel.train([["a", "</s>", "<new>"]], **QUICK).save("m.model")
    (tmp_path / "a.jsonl").write_text('{"text": "a", "p(a)": 0.9, "p(b)": 0.8}')
    assert run(["score", "m.model", "a.jsonl", "--text", "text", "--distribution", "-o", "out.mat"]) == 0
    saved = loadmat("out.mat", squeeze_me=True)
    assert saved["alphabet"].tolist() == ["</s>", "a", "</s>", "<new>", "<new>"]
    assert saved["distribution"].sum(1) == pytest.approx([1, 1], abs=1e-5) and saved["p_a_"].tolist() == [0.9, 0.9]


def test_an_option_of_the_output_is_not_ignored(model, capsys):
    assert run(["predict", "m.model", "-o", "out.xlsx.gz"]) == 2 and "leave out .gz" in capsys.readouterr().err
    assert run(["predict", "m.model", "--raw-cells"]) == 0 and "no effect" in capsys.readouterr().err


@pytest.mark.parametrize("array", [torch.tensor, lambda ids: np.array(ids, np.float32)])
def test_arrays_are_the_lists_that_they_hold(array):
    ids = [[1, 2, 3], [3, 1, 1]]
    model = ritornel.train(array(ids), **QUICK)
    assert model.vocabulary == ["1", "3", "2"]
    column = pd.DataFrame({"ids": pd.Series([array(row) for row in ids], dtype=object)})
    for data in array(ids), [array(row) for row in ids], [list(array(row)) for row in ids], column:
        assert model.score(data)["surprisal"].tolist() == model.score(ids)["surprisal"].tolist()
    assert model.predict(array([1, 2])).equals(model.predict([1, 2]))
    assert model.stream().feed(array(3)) == model.stream().feed(3)


def test_an_empty_region_keeps_its_row_and_a_list_is_its_items(model):
    regions = pd.DataFrame({"case": [1, 1, 1, 1, 2], "text": [None, "a", [], ["b", "c"], ""]})
    bits = model.score([list("abc")])["surprisal"]
    rows = model.score(regions, by="row", **EVENTS)
    assert rows["surprisal"].tolist() == pytest.approx([0, bits[0], 0, bits[1] + bits[2], 0])
    assert rows["position"].tolist() == [pd.NA, 1, pd.NA, 2, pd.NA]
    assert model.score(regions, by="sequence", **EVENTS)["symbols"].tolist() == [4, 1]


@pytest.mark.parametrize("keys", [["1,020", "95"], ["01/02/2024", "02/01/2024"]])
def test_sort_refuses_what_has_two_orders(model, tmp_path, capsys, keys):
    (tmp_path / "a.tsv").write_text("text\tkey\n" + "".join(f"a\t{key}\n" for key in keys))
    assert run(["score", "m.model", "a.tsv", "--text", "text", "--by", "row", "--sort", "key"]) == 2
    assert "cannot tell" in capsys.readouterr().err
