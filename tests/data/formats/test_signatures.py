"""Other programs' files are named, and ordinary text is not taken for one."""

import gzip
import io
import pickle
import random
import sqlite3

import numpy as np
import pytest

from ritornel import InputError
from ritornel.data.formats.signatures import recognise
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources

SAMPLES = [
    ("SPMF", "@CONVERTED_FROM_TEXT\n@ITEM=1=a\n1 -1 2 3 -1 -2\n2 -1 -2\n"),
    ("ARFF", "% iris\n\n@RELATION iris\n@ATTRIBUTE x REAL\n@DATA\n1\n"),
    ("CoNLL", "# text = Go\n1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n\n"),
    ("CoNLL", "We PRP O\nsaw VBD O\nRome NNP B-LOC\n. . O\n\n"),
    ("FASTA", ">seq1 a gene\nACGTTGCA\nGGA\n>seq2\nMKV\n"),
    ("FASTQ", "@read1\nACGT\n+\nIIII\n"),
    ("ARPA", "made by hand\n\n\\data\\\nngram 1=2\n"),
    ("HTML", "<!-- saved -->\n<!DOCTYPE html>\n<p>a b</p>\n"),
    ("XML", '<?xml version="1.0"?>\n<a>b</a>\n'),
    ("XML", "<corpus>\n  <line>a b</line>\n</corpus>\n"),
    ("JSON", '[["a", "b"], ["c"]]'),
    ("JSON", "[\n  [\n    1,\n    2\n  ]\n]\n"),
    ("JSON", '{\n  "lines": ["a b"]\n}\n'),
    ("JSON Lines", '{"text": "a b"}\n{"text": "c"}\n'),
    ("PDF", "%PDF-1.4\n1 0 obj\n"),
    ("RTF", "{\\rtf1\\ansi a b}"),
]
ORDINARY = [
    "<s> a b </s>\n<s> c </s>\n",
    "<unk> said <unk>\n",
    "<a> <b> </b> </a>\n",
    "[ [ ] ]\n{ }\n",
    "[60,64,67] [62,65]\n",
    "[1, 2] showed this first.\n",
    "> Shall we?\nYes\nGood\n",
    "B-PER I-PER O\nO B-LOC\n",
    "1\t2\t3\t4\t5\t6\t7\t8\t9\t10\n",
    "2 3\n1 5\n2 4 4\n1 1\n",
    "@relation is a word\n",
    "PAR1 binds PAR2\n",
]


def read(path, **options):
    return [record.symbols for record in Sources(path).read(Reading(**options))]


@pytest.mark.parametrize(("name", "text"), SAMPLES, ids=[name for name, _ in SAMPLES])
def test_a_text_format_is_refused_by_name_unless_it_is_wanted_as_text(tmp_path, name, text):
    path = tmp_path / ("a.dat" if name == "JSON Lines" else "a.txt")  # a text file may have a document on each line
    for content in text.replace("\n", "\r\n").encode("utf-16"), gzip.compress(text.encode("utf-8-sig")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"the format is [^;]*{name}"):
            read(path)
    assert read(path, as_text=True) == [line.split() for line in text.splitlines()]


def test_a_binary_format_is_refused_by_name(tmp_path):
    np.save(tmp_path / "NumPy.npy", np.arange(3))
    np.savez(tmp_path / "ZIP.npz", np.arange(3))
    (tmp_path / "pickle.pkl").write_bytes(pickle.dumps([["a", "b"]]))
    (tmp_path / "Office.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(20))
    database = sqlite3.connect(tmp_path / "SQLite.db")
    database.execute("create table log (act)")
    database.close()
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=f"the format is [^;]*{path.stem}"):
            read(path)


def test_standard_input_is_looked_at_too(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b">seq\nACGT\n"))))
    with pytest.raises(InputError, match="FASTA"):
        read("-")


def test_ordinary_text_and_lines_of_numbers_raise_no_alarm():
    rng = random.Random(0)
    lines = [" ".join(rng.choices("01234", k=rng.randint(1, 5))) + "\n" for _ in range(20_000)]
    numbers = ["".join(lines[start : start + 10]) for start in range(0, len(lines), 10)]
    assert not [text for text in ORDINARY + numbers if recognise(text)]


def test_xml_in_a_folder_counts_only_if_it_is_a_score(tmp_path):
    (tmp_path / "a.txt").write_text("a b\n")
    (tmp_path / "about.xml").write_text("<about/>")
    assert read(tmp_path) == [["a", "b"]]


def test_markup_is_read_as_characters_with_a_warning(tmp_path, caplog):
    (tmp_path / "page").write_text("<html>")
    assert read(tmp_path / "page", tokens="chars") == [list("<html>")] and "HTML" in caplog.text
