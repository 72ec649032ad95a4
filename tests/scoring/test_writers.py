"""Users' text comes out of every writer as text, and reads back as it went in."""

import io
import json

import openpyxl
import pandas as pd
import pytest

from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.scoring.writers import write_table

CELLS = [
    "=1+1",
    "#N/A",
    "a\tb",
    '"a',
    'a"',
    "a\r\nb",
    "\r",
    "\x1b[2J",
    "_x000D_",
    "\uffff",
    "\u2028",
    "007",
    "```",
    "NA",
]


@pytest.mark.parametrize("name", ["a.tsv", "a.tsv.gz", "a.csv", "a.jsonl", "a.xlsx"])
def test_cells_read_back_exactly(tmp_path, name):
    write_table(pd.DataFrame({"text": "a", "=kept": CELLS}), tmp_path / name, raw_cells=True)
    assert [record.cells[0]["=kept"] for record in Sources(tmp_path / name).read(Reading(text="text"))] == CELLS


def test_guarded_cells_read_back_exactly(tmp_path):
    cells = ["-ing", "'-ing", "''=1+1", "'tis", "-5", "'-5"]
    write_table(pd.DataFrame({"text": cells, "surprisal": 1.0}), tmp_path / "a.csv")
    assert [record.cells[0]["text"] for record in Sources(tmp_path / "a.csv").read(Reading(text="text"))] == cells


def test_a_heading_is_no_formula_either(tmp_path):
    for name in "a.csv", "a.xlsx":
        write_table(pd.DataFrame({"=a": [1]}), tmp_path / name)
    assert (tmp_path / "a.csv").read_text() == "'=a\n1\n"
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A1"].data_type == "s"


def test_a_worksheet_keeps_long_ids_and_lists(tmp_path):
    write_table(pd.DataFrame({"id": [1700000000000000001, 2], "words": [["é", "b"], []]}), tmp_path / "a.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1:]
    assert [(number, json.loads(words)) for number, words in rows] == [("1700000000000000001", ["é", "b"]), (2, [])]


def test_a_terminal_gets_no_control_codes(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdout", terminal)
    write_table(pd.DataFrame({"\x1b[2J": ["\x1b]0;title\x07\u202e"]}))
    assert terminal.getvalue() == "\\x1b[2J\n\\x1b]0;title\\x07\\u202e\n"
