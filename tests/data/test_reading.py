import gzip
import io
import lzma
import sys
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ritornel import InputError
from ritornel.core.batches import make_batch, renumber
from ritornel.core.corpus import Tally
from ritornel.data import decoding
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.data.vocabulary import Vocabulary

TEXT = "café au lait\n\nnaïve 007\n"
SYMBOLS = [["café", "au", "lait"], [], ["naïve", "007"]]
EVENTS = {"sequence": "case", "symbol": "act", "sort_by": "when"}


def records(data, **options):
    return list(Sources(data).read(Reading().updated(options)))


@pytest.fixture
def read(tmp_path):
    def read_symbols(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [record.symbols for record in records(tmp_path / name, **options)]

    return read_symbols


@pytest.mark.parametrize(
    "content",
    [
        *(TEXT.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.rstrip(),
        TEXT.replace("é", "e\u0301"),
        TEXT.replace(" ", "\xa0"),
        TEXT.replace(" ", "\u2028"),
        gzip.compress(TEXT.encode(), mtime=0),
        lzma.compress(TEXT.encode()),
    ],
    ids=range(13),
)
def test_text_reads_the_same_however_it_was_saved(read, content):
    assert read("a.txt", content) == SYMBOLS


@pytest.mark.parametrize(("word", "encoding"), [("don’t", "windows-1252"), ("čaj", "cp1250"), ("γάτα", "cp1253")])
def test_a_code_page_must_be_named(read, word, encoding):
    content = b"a b\n" * 99_999 + word.encode(encoding)
    with pytest.raises(InputError, match=r"line 100000: this is not UTF-8 text.*--encoding"):
        read("a.txt", content)
    assert read("a.txt", content, encoding=encoding)[-1] == [word]


def test_any_byte_is_read_where_that_is_asked_for(tmp_path, caplog):
    (tmp_path / "a.txt").write_bytes(bytes(range(256)))
    assert "".join(decoding.read_lines(tmp_path / "a.txt", "latin-1")) == "".join(map(chr, range(256)))
    (tmp_path / "a.txt").write_bytes(b"\xe9 \x81")
    assert list(decoding.read_lines(tmp_path / "a.txt", remedy=None)) == ["é \ufffd"] and not caplog.text


@pytest.mark.parametrize("suffix", decoding.COMPRESSORS)
def test_compression_is_told_by_content_and_damage_is_named(read, tmp_path, suffix):
    with decoding.COMPRESSORS[suffix](tmp_path / "packed", "wb") as stream:
        stream.write(TEXT.encode() * 50)
    packed = (tmp_path / "packed").read_bytes()
    assert read("a.txt", packed) == read(f"a.txt{suffix}", TEXT * 50) == SYMBOLS * 50
    with pytest.raises(InputError, match="compressed data is damaged"):
        read("a.txt", packed[:6] + b"\xff" * 99)


def test_text_may_begin_as_bzip2_does(read):
    assert read("a.txt", "BZh9 is Brittany") == [["BZh9", "is", "Brittany"]]
    assert read("a.txt", "BZh91 is a code") == [["BZh91", "is", "a", "code"]]


def test_standard_input_and_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert [record.symbols for record in records("-")] == SYMBOLS
    for name in ("b.txt", "a.txt", ".hidden.txt", "picture.png"):
        (tmp_path / name).write_text(name)
    assert [record.symbols for record in records(tmp_path)] == [["a.txt"], ["b.txt"]]


@pytest.mark.parametrize(
    ("tokens", "text", "expected"),
    [
        ("words", "Don't pay $3.50, well-off हिन्दी!", ["Don't", "pay", "$", "3.50", ",", "well-off", "हिन्दी", "!"]),
        ("chars", "a e\u0301", ["a", " ", "é"]),
        (r"regex:<(/?)\w+>", "<a>x</a>", ["<a>", "</a>"]),
        ("pitch", "60, 62.0 064", ["60", "62", "64"]),
    ],
)
def test_tokenisers(read, tokens, text, expected):
    assert read("a.txt", text, tokens=tokens) == [expected]


@pytest.mark.parametrize("tokens", ["whitespace", "words", "chars", "regex:a+|b b"])
@given(text=st.text("ab '.e\u0301\r\n", min_size=1, max_size=60))
def test_reading_in_pieces_changes_nothing(tmp_path_factory, tokens, text):
    path = tmp_path_factory.getbasetemp() / "pieces.txt"
    path.write_bytes(text.encode())
    whole, lines = records(path, tokens=tokens), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "PIECE", 5)
        patch.setattr("ritornel.data.formats.text.read_stretches", partial(decoding.read_stretches, size=5))
        for record in records(path, tokens=tokens):
            lines.setdefault(record.row, []).extend(record.symbols)
    assert lines == {record.row: record.symbols for record in whole}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,NA null\n2,"007 a,b"\n'),
        ("a.csv", "Export of May\n\nid; Text \n1;NA null\n;\n2;007 a,b"),
        ("a.csv", "sep=|\nid|text\n1|NA null\n2|007 a,b\n"),
        ("a.tsv", 'id\ttext\n"1\tNA null\n2"\t007 a,b\n'),
        ("a.txt", 'id\ttext\n1\t"NA\nnull"\n2\t007 a,b\n'),
        ("a.jsonl", '{"text": "NA null"}\n\n{"text": ["007", "a,b"]}\n'),
    ],
)
def test_a_sequence_per_row(read, name, content):
    assert read(name, content, text="text") == [["NA", "null"], ["007", "a,b"]]


def test_workbooks_and_frames_read_like_files(tmp_path):
    rows = [["case", "act", "when"], [1, 7, 10], [2, "NA", 1], [1, "pay\xa0bill ", 9]]
    book = openpyxl.Workbook()
    for row in [["A title"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for data in tmp_path / "a.xlsx", pd.DataFrame(rows[1:], columns=rows[0]):
        assert [(r.name, r.symbols) for r in records(data, **EVENTS)] == [("1", ["pay bill", "7"]), ("2", ["NA"])]


@pytest.mark.parametrize(
    ("late", "early"),
    [
        ("10", "9"),
        ("2024-01-01T09:00:00Z", "2024-01-01 10:00:00+02:00"),
        ("01/02/2024", "13/01/2024"),
        ("02/01/2024 1:00 PM", "01/13/2024 11:00 AM"),
        ("April 1, 2024", "Mar 2nd 2024"),
    ],
)
def test_sorting_understands_numbers_and_dates(read, late, early):
    assert read("a.tsv", f"case\tact\twhen\n1\tb\t{late}\n1\ta\t{early}\n1\tc\t{late}\n", **EVENTS) == [["a", "b", "c"]]


def test_an_ambiguous_date_needs_its_format(read):
    table = "case,act,when\n1,x,01/02/2024\n1,y,02/01/2024\n"
    with pytest.raises(InputError, match=r"line 2: cannot tell day from month"):
        read("a.csv", table, **EVENTS)
    assert read("a.csv", table, date_format="%d/%m/%Y", **EVENTS) == [["y", "x"]]


def test_a_time_without_an_offset_needs_its_zone(read):
    table = "case,act,when\n1,x,2024-05-06T09:00Z\n1,y,2024-05-06T12:00\n"
    assert read("a.csv", table, time_zone="Asia/Tokyo", **EVENTS) == [["y", "x"]]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", b"", {}, r"a.txt: the file is empty"),
        ("a.txt", b"fine\n\x89PNG\0\1", {}, r"a.txt, line 2: binary data"),
        ("a.gz", gzip.compress(b"a b c" * 99, mtime=0)[:-12], {}, "compressed data is damaged"),
        ("a.txt", "60\nC4\n", {"tokens": "pitch"}, "line 2: 'C4' is not a MIDI pitch"),
        ("a.csv", "id,text\n1,a\n", {"text": "txet"}, "unknown column 'txet'; did you mean 'text'"),
        ("a.csv", "id,text\n1,a\n", {}, "--text COLUMN.*id, text"),
        ("a.csv", "id,text\n", {"text": "text"}, "no rows"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", {"text": "text"}, "line 3: 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', {"text": "text"}, "line 2: a quotation mark"),
        ("a.csv", "case,act,when\n1,a,1\n1,,2\n", EVENTS, "line 3: the cell in column 'act' is empty"),
        ("a.csv", "case,act,when\n1,a,2024-01-01\n1,b,soon\n", EVENTS, "line 3: cannot sort by 'soon'"),
        ("a.jsonl", '{"text": "a"}\n{oops\n', {"text": "text"}, "line 2: not JSON"),
        ("a.xlsx", "not a workbook", {"text": "text"}, "not a readable xlsx"),
    ],
    ids=range(13),
)
def test_a_bad_file_names_its_line_and_cause(read, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **options)


@given(content=st.binary(max_size=60) | st.text('ab,;\t"\n\r{}:[', max_size=60).map(str.encode))
@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".jsonl"])
def test_any_bytes_give_records_or_an_input_error(tmp_path_factory, suffix, content):
    path = tmp_path_factory.getbasetemp() / f"fuzz{suffix}"
    path.write_bytes(content)
    try:
        assert records(path)
    except InputError as error:
        assert str(path) in str(error)


def test_novel_symbols_keep_their_identity_until_they_are_forgotten():
    vocabulary = Vocabulary(["a"], remembered=2)
    ids = renumber(np.array([70, 1, 50, 70, 60, 70, 60]), vocabulary)
    assert ids.tolist() == [2, 1, 3, 2, 4, 5, 4]
    batch = make_batch([ids], vocabulary)
    assert batch.inputs.tolist() == [[0, 2, 1, 3, 2, 4, 5]]
    assert batch.novel_count.tolist() == [[0, 1, 1, 2, 2, 3, 4]]


def test_a_corpus_is_integers_by_falling_frequency(tmp_path):
    (tmp_path / "a.txt").write_text("b </s>\na A a\n")
    reading = Reading(lowercase=True, continuous=True)
    tally = Tally(Sources(tmp_path / "a.txt").read(reading), reading, end=True)
    corpus = tally.corpus(tally.vocabulary())
    assert corpus.vocabulary.symbols[1:] == ["a", "b", "</s>"]
    assert (len(corpus), corpus.ids.dtype, corpus.ids.tolist()) == (1, np.int32, [2, 3, 0, 1, 1, 1, 0])
    assert tally.corpus(tally.vocabulary(closed=True, min_count=2)).ids.tolist() == [2, 2, 0, 1, 1, 1, 0]
    with pytest.raises(InputError, match="line 2: 'a' is outside the closed vocabulary"):
        tally.corpus(Vocabulary(["b", "</s>"], closed=True))


@pytest.mark.parametrize("lines", [1, 3, 2000])
def test_a_stream_is_held_out_in_whole_lines_from_all_along_it(lines):
    reading = Reading(continuous=True)
    tally = Tally(Sources([[f"{line:04}"] * 9 for line in range(lines)]).read(reading), reading, end=True)
    corpus = tally.corpus(tally.vocabulary())
    training, held = corpus.hold_out(0.1, np.random.default_rng(0))
    assert np.array_equal(training.counts() + held.counts(), corpus.counts())
    assert len(held.ids) == pytest.approx(lines, rel=0.2, abs=1)
    if lines > 100:
        assert set(held.counts()[1:]) == {0, 9}
        assert held.ids[0] < lines / 5 and held.ids[-2] > 4 * lines / 5
