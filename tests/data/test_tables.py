"""Several columns, several files, and options that cannot apply."""

import numpy as np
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


def test_a_case_goes_on_in_the_next_file_of_a_folder(tmp_path):
    (tmp_path / "log").mkdir()
    (tmp_path / "log/1.csv").write_text("case,act,at\nk,a,1\nm,a,1\nk,c,3\n")
    (tmp_path / "log/2.csv").write_text("act,case,at\nb,k,2\n")
    for data in "log", ["log/1.csv", "log/2.csv"]:
        assert read(data, **EVENTS, sort_by="at") == [list("abc"), ["a"]]
        with pytest.raises(ritornel.InputError, match=r"2\.csv, line 2: the id 'k' .*--shared-ids"):
            read(data, **EVENTS)
        assert read(data, **EVENTS, shared_ids="join") == [list("acb"), ["a"]]
        assert read(data, **EVENTS, shared_ids="apart") == [list("ac"), ["a"], ["b"]]
    model = ritornel.train([list("aaac")], model="ngram", order=1)
    rows = model.score("log", by="row", sort_by="at", **EVENTS)
    assert [source[-5:] for source in rows["source"]] == ["1.csv"] * 3 + ["2.csv"]
    assert (rows["row"].tolist(), rows["position"].tolist()) == ([2, 3, 4, 2], [1, 1, 3, 2])


@pytest.mark.parametrize(("ids", "words", "options"), [("1", "ab", {}), ("x", "cd", {"sort_by": "at"})])
def test_lists_that_begin_anew_are_kept_apart(tmp_path, ids, words, options):
    for name, (first, second) in ("a.csv", "ab"), ("b.csv", words):
        (tmp_path / name).write_text(f"case,act,at\n{ids},{first},1\n{ids},{second},2\n")
    assert read(tmp_path, **EVENTS, **options) == [list("ab"), list(words)]


@pytest.mark.parametrize("text", ["['4', '7']", '["4","7"]', "['4' '7']", "[4, 7]", "[4 7]", "('4', '7')"])
def test_a_list_spelled_in_a_cell_needs_its_tokens(text):
    assert read(pd.DataFrame({"text": ["[ [ ] ]", "[]", "(1)", "[1] says so"]}))
    frame = pd.DataFrame({"id": 1, "Text": ["[]", text]})
    with pytest.raises(ritornel.InputError, match=r"line 2: .*--tokens"):
        read(frame, text="text")
    assert read(frame, text="text", tokens=r"regex:[\w.-]+") == [[], ["4", "7"]]


@pytest.mark.parametrize("stray", ["case,act,cost", "\ufeffCase,Act,Cost", "Subtotal,1,$3.50", ",Grand Total,9"])
def test_headers_and_totals_are_no_events(tmp_path, stray):
    (tmp_path / "a.csv").write_text(f"case,act,cost\n1,Total,2\n2,b,1\n{stray}\n", encoding="utf-8")
    assert read("a.csv", **EVENTS) == [["Total"], ["b"]]


@pytest.mark.parametrize("stray", [["case", "act"], ["Yhteensä", 2]])
def test_a_frame_with_a_header_or_totals_is_refused(stray):
    with pytest.raises(ritornel.InputError, match="line 3: this row"):
        read(pd.DataFrame([[1, "a"], [2, "b"], stray], columns=["case", "act"]), **EVENTS)


def test_a_single_column_must_say_whether_it_has_a_header(tmp_path):
    (tmp_path / "a.csv").write_text("wo fe\nfe\n")
    pd.DataFrame({"wo fe": ["fe"]}).to_excel("a.xlsx", index=False)
    for name in "a.csv", "a.xlsx":
        with pytest.raises(ritornel.InputError, match=r"line 1: .*--as-text"):
            read(name)
        assert read(name, as_text=True) == [["wo", "fe"], ["fe"]] and read(name, text="wo fe") == [["fe"]]


def test_single_precision_is_read_as_it_is_shown():
    assert read(log(act=pd.array([0.3, 1.7, 2], "Float32")), **EVENTS) == [["0.3", "1.7", "2"]]
    assert read([np.array([0.3], np.float32)]) == [["0.3"]]


def test_amounts_are_numbers_whatever_their_currency():
    frame = log(cost=["$1,200.50", "-£3", "7 €"])
    (record,) = Sources(frame).read(Reading().updated(EVENTS | {"attributes": "cost"}))
    assert record.features["@cost"].tolist() == [1200.5, -3, 7]


def test_only_our_own_csv_loses_the_apostrophes_that_guard_its_cells(tmp_path):
    (tmp_path / "ours.csv").write_text("text,surprisal\n'=b,1\n'tis,2\n")
    (tmp_path / "theirs.csv").write_text("text,id\n'=b,1\n")
    assert read(["ours.csv", "theirs.csv"], text="text") == [["=b"], ["'tis"], ["'=b"]]


def test_a_stray_file_does_not_stand_in_for_a_folder(tmp_path):
    for name in "README.txt", "a.txt", "b.txt":
        (tmp_path / name).write_text(name)
    assert read(tmp_path) == [["a.txt"], ["b.txt"]]
    (tmp_path / "tune.abc").write_text("X:1\nK:C\nC|\n")
    with pytest.raises(ritornel.InputError, match=r"\*\.txt or \*\.abc"):
        read(tmp_path)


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


@pytest.mark.parametrize(
    "text",
    [
        "case,act,n\nx,a,1\ny,b,1\nAll,All,2\n",
        "case,act\n----,---\n1,a\ncase,act\n----,---\n2,b\n",
        "case|act\n----+---\n1|a\n2|b\n",
    ],
)
def test_margins_and_underlines_are_no_events(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read("a.csv", **EVENTS) == [["a"], ["b"]]


@pytest.mark.parametrize("footer", ["Confidential,Page 1", "Printed 3 May 2023,by admin"])
def test_a_footer_is_refused_until_every_row_is_asked_for(tmp_path, footer):
    (tmp_path / "a.csv").write_text(f"case,act\nc1,a\nc1,b\n{footer}\nc2,a\n{footer}\n")
    with pytest.raises(ritornel.InputError, match=r"line 4: .*--as-text"):
        read("a.csv", **EVENTS)
    assert len(read("a.csv", as_text=True, **EVENTS)) == 3


def test_a_case_with_an_odd_name_and_a_usual_event_is_data():
    assert read(log(case=["1", "2", "guest"], act=list("aba")), **EVENTS) == [["a"], ["b"], ["a"]]


def test_the_header_again_among_texts(tmp_path):
    (tmp_path / "a.csv").write_text("text\na b\ntext\nb\n")
    with pytest.raises(ritornel.InputError, match=r"line 3: .*--as-text"):
        read("a.csv")
    assert read("a.csv", text="text", as_text=True) == [["a", "b"], ["text"], ["b"]]
    with pytest.raises(ritornel.InputError, match="line 2: this row is the header"):
        read(pd.DataFrame({"id": [1, "id"], "text": ["a", "text"]}), text="text")


def test_a_merged_cell_has_its_value_in_each_of_its_rows():
    frame = pd.DataFrame({"case": [7, 7, 7, 8, 8], "step": [1, 2, 3, 1, 2], "act": list("abcac")})
    frame.set_index(["case", "step"]).to_excel("a.xlsx", merge_cells=True)
    assert read("a.xlsx", **EVENTS) == [["a", "b", "c"], ["a", "c"]]


def test_points_between_thousands():
    def costs(*cells, **options):
        (record,) = Sources(log(cost=cells)).read(Reading().updated(EVENTS | {"attributes": "cost"} | options))
        return record.features["@cost"].tolist()

    assert costs("1.300", "2,50", "7") == [1300, 2.5, 7]
    assert costs("1.300", "2.000.000", "7") == [1300, 2_000_000, 7]
    assert costs("1.300", "0.250", "7.000") == [1.3, 0.25, 7]
    with pytest.raises(ritornel.InputError, match=r"line 2: .*thousands or decimals"):
        costs("980", "1.300 €", "7")
    assert costs("980", "1.300", "7", date_format="none") == [980, 1.3, 7]
