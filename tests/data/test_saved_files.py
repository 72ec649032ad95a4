"""Tables as spreadsheets, other countries and chat windows leave them."""

import bz2

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText

from ritornel.data.decoding import read_text
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError
from ritornel.fitting.folds import divide


def records(path, **options):
    return list(Sources(path).read(Reading().updated(options)))


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.tsv", "```tsv\nid\ttext\n1\two fe\n```\n", {"text": "text"}),
        ("a.csv", "```\ntext\nwo fe\n```\n", {}),
        ("a.jsonl", '```json\n{"text": "wo fe"}\n```', {}),
    ],
)
def test_a_markdown_fence_is_not_a_row(tmp_path, name, content, options):
    (tmp_path / name).write_text(content)
    assert [record.symbols for record in records(tmp_path / name, **options)] == [["wo", "fe"]]


def test_backticks_in_an_unfenced_table_are_data(tmp_path):
    (tmp_path / "a.csv").write_text("text\n```\n")
    assert records(tmp_path / "a.csv")[0].symbols == ["```"]


def test_half_an_emoji_becomes_the_replacement_character(tmp_path):
    (tmp_path / "a.jsonl").write_text(r'{"text": "\ud83d\ude00 \ud83d"}')
    assert records(tmp_path / "a.jsonl")[0].symbols == ["😀", "\ufffd"]


def test_bzip2_of_any_level(tmp_path):
    (tmp_path / "a.txt.bz2").write_bytes(bz2.compress(b"wo fe", 1))
    assert records(tmp_path / "a.txt.bz2")[0].symbols == ["wo", "fe"]


def test_only_a_command_with_the_option_suggests_an_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\x89PNG\0")
    with pytest.raises(InputError, match="with --encoding"):
        records(tmp_path / "a.txt")
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_text(tmp_path / "a.txt")


def hidden_copy(book):
    old = book.create_sheet("old", 0)
    old.append(["id", "text"])
    old.append([1, "stale"])
    old.sheet_state, book.active = "hidden", 1


def far_down(book):
    book.active.move_range("A1:B3", rows=40, cols=3)
    book.create_sheet("notes", 0).append(["Read me"])


WORKBOOKS = {
    "hidden copy": hidden_copy,
    "far down a later sheet": far_down,
    "empty first sheet": lambda book: book.create_sheet("empty", 0),
    "formatted empty cells": lambda book: setattr(book.active["H900"], "number_format", "0.0"),
    "rich text": lambda book: book.active.cell(2, 2, CellRichText("wo", " fe")),
    "escaped line end": lambda book: book.active.cell(2, 2, "wo_x000D_\nfe"),
    "filtered row": lambda book: setattr(book.active.row_dimensions[2], "hidden", True),
    "number": lambda book: book.active.cell(3, 2, 7.0),
}


def saved_workbook(path, change):
    book = openpyxl.Workbook()
    for row in ["id", "text"], [1, "wo fe"], [2, "7"]:
        book.active.append(row)
    change(book)
    book.save(path)
    return [record.symbols for record in records(path, text="text")]


@pytest.mark.parametrize("name", WORKBOOKS)
def test_workbooks_as_people_keep_them(tmp_path, name):
    assert saved_workbook(tmp_path / "a.xlsx", WORKBOOKS[name]) == [["wo", "fe"], ["7"]]


def test_a_formula_without_a_saved_value_is_refused_where_it_is_read(tmp_path, caplog):
    with pytest.raises(InputError, match="B3 has no saved value"):
        saved_workbook(tmp_path / "a.xlsx", lambda book: book.active.cell(3, 2, "=B2"))
    assert saved_workbook(tmp_path / "a.xlsx", lambda book: book.active.cell(3, 1, "=A2+1")) == [["wo", "fe"], ["7"]]
    assert "A3 have no saved value" in caplog.text


def test_every_sheet_with_the_columns_is_read(tmp_path):
    assert (
        saved_workbook(tmp_path / "a.xlsx", lambda book: book.copy_worksheet(book.active)) == [["wo", "fe"], ["7"]] * 2
    )


@pytest.mark.parametrize(("layout", "shown"), [("0000", "0815"), ("00", "815"), ("00\\-00", "08-15"), ("0.00", "815")])
def test_a_code_keeps_the_zeros_that_the_sheet_shows(tmp_path, layout, shown):
    def change(book):
        book.active.cell(3, 2, 815).number_format = layout

    assert saved_workbook(tmp_path / "a.xlsx", change)[1] == [shown]


def test_an_old_workbook_is_named_as_one(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    with pytest.raises(InputError, match=r"old \.xls"):
        records(tmp_path / "a.xlsx")


@pytest.mark.parametrize("stray", [",16", "ga,n/a"])
def test_folds_in_any_spelling_and_a_stray_row(tmp_path, caplog, stray):
    (tmp_path / "a.csv").write_text(f"text,fold\na,1\nb,2\nc,1.0\nd,２\n{stray}\n", encoding="utf-8")
    assert divide(records(tmp_path / "a.csv", text="text"), 0, "fold", 0, "a.csv").numbers.tolist() == [0, 1, 0, 1, 2]
    assert "line 6" in caplog.text
