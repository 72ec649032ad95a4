"""Users' text comes out of every writer as text, and reads back as it went in."""

import datetime
import io
import json

import openpyxl
import pandas as pd
import pytest

from ritornel.cli.main import run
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


def answered(command, data, output):
    """Under a model of a column of codes."""
    folder = data.parent
    (folder / "codes.txt").write_text("".join(f"AB-{number * 7919 % 10_000:04}\n" for number in range(60)))
    assert run(["train", str(folder / "codes.txt"), "-o", str(folder / "m")]) == 0
    assert run([command, str(folder / "m"), str(data), "--text", "code", "-o", str(folder / output)]) == 0
    return folder / output


def test_semicolons_stay_unless_there_are_decimal_points_to_misread(tmp_path):
    data = tmp_path / "in.csv"
    data.write_text('code;price;note\nAB-1234;1,50;"=a;b"\n')
    checked = answered("check", data, "checked.csv")
    assert checked.read_text().splitlines()[1].endswith(""";true;;;AB-1234;1,50;"'=a;b\"""")
    assert next(Sources(checked).read(Reading(text="code"))).cells[0]["note"] == "=a;b"
    assert answered("score", data, "scored.csv").read_text().startswith("source,row,")


def test_a_worksheet_keeps_its_number_formats(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["code", "share", "day", "count"])
    book.active.append(["AB-1234", 0.125, datetime.datetime(2024, 3, 1), 7])
    book.active["B2"].number_format = "0.0%"
    book.active["C2"].number_format = "dd.mm.yyyy"
    book.save(tmp_path / "in.xlsx")
    sheet = openpyxl.load_workbook(answered("check", tmp_path / "in.xlsx", "out.xlsx")).active
    assert [cell.number_format for cell in sheet[2][-3:]] == ["0.0%", "dd.mm.yyyy", "General"]


def test_days_show_no_time_in_a_worksheet(tmp_path):
    times = {"day": ["2024-03-01 00:00"] * 2, "moment": ["2024-03-01 00:00", "2024-03-01 09:30"]}
    write_table(pd.DataFrame(times).apply(pd.to_datetime), tmp_path / "a.xlsx")
    row = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [cell.number_format for cell in row] == ["yyyy-mm-dd", "yyyy-mm-dd h:mm:ss"]
