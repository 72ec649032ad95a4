"""Several columns, several files, and options that cannot apply."""

import pandas as pd
import pytest

import ritornel
from ritornel.cli.main import run
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources

EVENTS = {"sequence": "case", "symbol": "act"}


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(data, **options):
    return [record.symbols for record in Sources(data).read(Reading().updated(options))]


def log(**columns):
    return pd.DataFrame({"case": 1, "act": list("cba"), **columns})


@pytest.mark.parametrize("sort_by", ["day, local,step", ["day, local", "step"]])
def test_a_later_column_breaks_ties(sort_by):
    frame = log(**{"day, local": ["02/01/2024", "01/01/2024", "01/01/2024"], "step": ["1", "10", "9"]})
    assert read(frame, **EVENTS, sort_by=sort_by, date_format="%d/%m/%Y") == [list("abc")]


def test_each_combination_of_cells_is_a_symbol_of_its_own():
    frame = log(act=["a+b", "a", "a"], stage=["c", "b+c", None])
    assert read(frame, sequence="case", symbol=["act", "stage"]) == [[r"a\+b+c", r"a+b\+c", "a+"]]


def test_repeated_options_name_several_columns_and_are_remembered():
    log(stage="go", day=[2, 1, 1], step=[0, 2, 1]).to_csv("a.csv")
    columns = "--sequence case --symbol act --symbol stage --sort-by day --sort-by step"
    assert run(f"train a.csv {columns} --model ngram -o m.model".split()) == 0
    model = ritornel.load("m.model")
    assert model.score("a.csv", unfinished=True)["symbol"].tolist() == ["a+go", "b+go", "c+go"]
    assert model.info()["reading"]["sequence"] == "case"


def test_the_command_and_python_share_stored_folds(capsys):
    log(case=[1, 2, 2]).to_csv("a.csv")
    ritornel.crossval("a.csv", folds=2, checkpoint="folds", threads=1, model="ngram", **EVENTS)
    line = "crossval a.csv --sequence case --symbol act --model ngram --folds 2 --checkpoint folds --threads 1"
    assert run(line.split()) == 0 and "2 of 2 folds are already" in capsys.readouterr().err


def test_a_case_goes_on_in_the_next_file_of_a_folder(tmp_path, caplog):
    (tmp_path / "log").mkdir()
    (tmp_path / "log/1.csv").write_text("case,act,at\nk,a,1\nm,a,1\nk,c,3\n")
    (tmp_path / "log/2.csv").write_text("act,case,at\nb,k,2\n")
    assert read("log", **EVENTS) == [list("acb"), ["a"]] and "'k' goes on" in caplog.text
    assert read(["log/1.csv", "log/2.csv"], **EVENTS) == [list("ac"), ["a"], ["b"]] and "kept apart" in caplog.text
    model = ritornel.train([list("aaac")], model="ngram", order=1)
    rows = model.score("log", by="row", sort_by="at", **EVENTS)
    assert [source[-5:] for source in rows["source"]] == ["1.csv"] * 3 + ["2.csv"]
    assert (rows["row"].tolist(), rows["position"].tolist()) == ([2, 3, 4, 2], [1, 1, 3, 2])


def test_a_list_spelled_in_a_cell_is_pointed_out(caplog):
    assert read(pd.DataFrame({"text": ["[ [ ] ]", "[]", "(1)"]})) and not caplog.text
    read(pd.DataFrame({"id": 1, "Text": ["['a', 'b']", "[1, 2]"]}), text="text")
    assert caplog.text.count("keep a list as a list") == 1


def test_parquet_is_read_under_any_name_and_a_copy_in_a_folder_is_left_out(tmp_path):
    log().set_index("case").to_parquet("log.bin")
    assert read("log.bin", **EVENTS) == [list("cba")]
    log().to_parquet("log.parquet")
    assert read(tmp_path, **EVENTS) == [list("cba")]
    log().to_csv("log.csv")
    assert read(tmp_path, **EVENTS) == [list("cba")]
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "log.parquet").read_bytes()[:-20])
    with pytest.raises(ritornel.InputError, match="not a readable Parquet file"):
        read("cut.parquet", **EVENTS)


@pytest.mark.parametrize(
    ("name", "used", "idle"),
    [
        ("a.txt", {"tokens": "chars", "continuous": True, "encoding": "utf-8"}, {"voice": "top"}),
        ("a.csv", EVENTS, {"date_format": "%d"}),
        ("a.csv", EVENTS, {"tokens": "words"}),
        ("a.csv", {"text": "act", "tokens": "words"}, {"continuous": True}),
        ("a.abc", {"grace": True}, {"text": "act"}),
    ],
)
def test_an_option_that_cannot_apply_is_named(tmp_path, caplog, name, used, idle):
    (tmp_path / name).write_text("X:1\nK:C\nCDE|\n" if name == "a.abc" else "case,act\n1,a\n")
    read(name, **used)
    assert not caplog.text
    read(name, **used, **idle)
    assert f"--{next(iter(idle)).replace('_', '-')} can have no effect" in caplog.text


def test_full_width_digits_name_the_same_case():
    (record,) = Sources(log(case=["１2", "12", "１２"])).read(Reading().updated(EVENTS))
    assert (record.name, record.symbols) == ("１2", list("cba"))
