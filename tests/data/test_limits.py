"""Each limit gives a clear refusal, long before the input would have filled the memory."""

import functools
import gzip
import io
import lzma
import tracemalloc
import zipfile
from itertools import islice

import openpyxl
import pandas as pd
import pytest

import ritornel
from ritornel.data import limits
from ritornel.data.decoding import read_text
from ritornel.data.nbest import read_nbest
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError

EVENTS = {"sequence": "case", "symbol": "act"}
TUNE = "X:1\nP:{}\nK:C\nP:A\n{}\n"


def refusal(action, megabytes=40):
    tracemalloc.start()
    try:
        with pytest.raises(InputError) as caught:
            action()
        assert tracemalloc.get_traced_memory()[1] < megabytes * 10**6
    finally:
        tracemalloc.stop()
    return str(caught.value)


def records(path, held=False, **options):
    return Sources(path).read(Reading().updated(options), held)


@functools.cache
def ten_gigabytes(compress=gzip.compress):
    return compress(b"case,act\n") + compress(b"1,a\n" * 250_000) * 10_000


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.csv.gz", lambda path: list(records(path, **EVENTS))),
        ("a.csv.xz", lambda path: list(records(path, **EVENTS))),
        ("a.txt.xz", lambda path: list(records(path, skip_bad=True))),
        ("a.txt.xz", lambda path: list(records(path, held=True))),
        *((f"a.{kind}.xz", lambda path: list(records(path))) for kind in ("xes", "krn", "abc", "mid", "xml", "xlsx")),
        ("a.arpa.xz", read_text),
        ("list.xz", lambda path: read_nbest(str(path))),
    ],
)
def test_what_is_held_whole_may_not_expand_without_bound(tmp_path, caplog, monkeypatch, name, read):
    monkeypatch.setattr(limits, "MOST_EXPANSION", 5)  # only so that the test ends sooner
    (tmp_path / name).write_bytes(ten_gigabytes(gzip.compress if name.endswith("gz") else lzma.compress))
    assert "expands to over" in refusal(lambda: read(tmp_path / name)) + caplog.text


@pytest.mark.parametrize(("name", "options"), [("a.txt.gz", {}), ("a.csv.gz", {"text": "act"})])
def test_a_stream_of_any_size_is_read(tmp_path, name, options):
    (tmp_path / name).write_bytes(ten_gigabytes())
    assert len(list(islice(records(tmp_path / name, **options), 1000))) == 1000


@pytest.mark.parametrize("name", ["a.xlsx", "a.mxl"])
def test_a_zip_container_may_not_either(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", b" " * (limits.ANY_EXPANSION + 1))
    assert "expands to over" in refusal(lambda: list(records(tmp_path / name)), 5)


@pytest.mark.parametrize(("cell", "rows"), [("a" * 10_000, 2000), (7, 3_000_000)], ids=["long cells", "many rows"])
def test_nor_may_parquet_that_repeats_one_value(tmp_path, cell, rows):
    pd.DataFrame({"text": pd.Series(cell, range(rows))}).to_parquet(tmp_path / "a.parquet")
    assert "expands to over" in refusal(lambda: list(records(tmp_path / "a.parquet")), 5)


def test_a_file_of_music_has_a_largest_size(tmp_path):
    with (tmp_path / "a.mid").open("wb") as file:
        file.truncate(limits.LARGEST_MELODY + 1)
    assert "over 64 MB" in refusal(lambda: list(records(tmp_path / "a.mid")), 5)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "a" * 3_000_000, {}, "line 1: a symbol is over 262,144"),
        ("a.txt", "a" * 262_145 + "\n", {}, "line 1: a symbol is over 262,144"),
        ("a.csv", "text\n" + "a" * 262_145, {}, "line 2: a symbol is over 262,144"),
        ("a.csv", "case,act\n1," + "a" * 262_145, EVENTS, "line 2: the cell in column 'act' is over 262,144"),
        ("a.jsonl", '{"text": ["' + "a" * 262_145 + '"]}', {}, "line 1: a symbol is over 262,144"),
        ("a.csv", "text" + "," * 20_000, {"text": "text"}, "line 1: 20,001 columns"),
        ("a.jsonl", '{"text": ' + "[" * 201 + "]" * 201 + "}", {}, "line 1: not JSON: nested over 200"),
        ("a.jsonl", "[" * 1_000_000, {}, "line 1: not JSON: nested over 200"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', {}, "line 1: the XML declares entities"),
        ("a.txt", "a", {"tokens": "regex:" + "(" * 9999 + ")" * 9999}, "not a regular expression"),
        ("a.txt", "a", {"tokens": "regex:a{99999999999999}"}, "not a regular expression"),
        ("a.abc", TUNE.format("(((A99)99)99)99", "C|"), {"repeats": "expand"}, "over 1,000 sections"),
        ("a.abc", TUNE.format("A999", "|:" + "C" * 999 + ":|"), {"repeats": "expand"}, "over 1,000,000 notes"),
        ("a.krn", f"**kern\n*>[{'A,' * 999}A]\n*>A\n" + "4c\n" * 1001, {"repeats": "expand"}, "over 1,000,000 notes"),
    ],
    ids=range(14),
)
def test_a_limit_is_named(tmp_path, name, content, options, message):
    (tmp_path / name).write_text(content)
    assert message in refusal(lambda: list(records(tmp_path / name, **options)))


@pytest.mark.parametrize(
    ("limit", "name", "content", "message"),
    [
        ("limits.LONGEST_LINE", "a.jsonl", "a" * 3_000_000, "line 1: the line is over 5,000"),
        ("markup.MOST_ELEMENTS", "a.xml", "<a>" + "<b/>" * 500_000, "over 5,000 XML elements"),
        ("markup.MOST_ELEMENTS", "a.xes", "<log>" * 1_000_000, "over 5,000 XML elements"),
        ("notation.MOST_NOTES", "a.abc", TUNE.format("A", "M:4/4\n" + "Z999|" * 9999), "line 6: the piece is over"),
    ],
    ids=range(4),
)
def test_a_large_limit_stops_the_reader_where_it_is_reached(tmp_path, monkeypatch, limit, name, content, message):
    monkeypatch.setattr(f"ritornel.data.{limit}", 5000)
    (tmp_path / name).write_text(content)
    assert message in refusal(lambda: list(records(tmp_path / name)), 10)


def test_a_vocabulary_has_a_largest_size(monkeypatch):
    monkeypatch.setattr("ritornel.api.preparation.MOST_SYMBOLS", 3)
    with pytest.raises(InputError, match="the limit is 3; --set min_count=2"):
        ritornel.train([list("abcd")], model="ngram")


def test_input_at_the_limits_is_read(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "' + "a" * 262_144 + '", "more": ' + "[" * 99 + "]" * 99 + "}")
    (tmp_path / "a.abc").write_text(TUNE.format("(A25)40", "C|"))
    assert len(next(records(tmp_path / "a.jsonl", text="text")).symbols[0]) == 262_144
    assert len(next(records(tmp_path / "a.abc", repeats="expand")).symbols) == 1000


def test_a_row_far_beyond_a_worksheet_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("ritornel.data.formats.xlsx.MOST_ROWS", 1000)
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = "text", "a"
    book.save(content)
    with zipfile.ZipFile(content) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as edited:
        for name in source.namelist():
            edited.writestr(name, source.read(name).replace(b'<row r="2"', b'<row r="999999999999"'))
    assert "beyond the 1,000" in refusal(lambda: list(records(tmp_path / "a.xlsx")))
