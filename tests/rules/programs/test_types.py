"""`predicted` has the type of the target's cells: in a DataFrame, in files that have types, and in exported code."""

import datetime
from decimal import Decimal

import pandas as pd
import pytest
from rules.programs.exports import by_python, by_sql, exported

import ritornel
from ritornel.cli.main import run

CELLS = {
    "whole": [17, 204, 9, 31],
    "float": [1.5, 20.25, 3.125, 7.75],
    "decimal": [Decimal("1.50"), Decimal("20.25"), Decimal("3.10"), Decimal("7.00")],
    "date": [datetime.date(2020, month, 9 + month) for month in (1, 11, 3, 7)],
    "day": [datetime.datetime(2019 + month, month, 9 + month) for month in (1, 11, 3, 7)],
    "datetime": [datetime.datetime(2019 + hour, hour, hour, hour, 5 * hour) for hour in (1, 11, 3, 7)],
    "time": [datetime.time(hour, 3 * hour) for hour in (1, 11, 3, 17)],
}


def table(cells):
    """The last row is yet to be filled in."""
    inputs = [f"<{cell}>".replace(" 00:00:00", "") for cell in cells]
    return pd.DataFrame({"a": inputs, "b": pd.Series([*cells[:-1], None], dtype=object)})


@pytest.mark.parametrize("name", CELLS)
def test_in_a_data_frame_and_in_exported_code(name):
    cells = CELLS[name]
    rows = table(cells)
    model = ritornel.train(rows, input="a", target="b", effort=1)
    assert model.apply(rows).predicted.tolist() == cells
    inputs = [[cell] for cell in [*rows.a, ""]]
    for answers in by_python(exported(model, ".py"), inputs), by_sql(exported(model, ".sql"), inputs):
        assert answers == [*cells, None]
        assert type(answers[0]) is type(cells[0])


def filled_in(path):
    model = str(path.with_name("model"))
    output = path.with_stem("filled")
    assert not run(["train", str(path), "--input", "a", "--target", "b", "--set", "effort=1", "-o", model])
    assert not run(["apply", model, str(path), "-o", str(output)])
    return output


@pytest.mark.parametrize("name", ["whole", "float", "day", "datetime", "time"])  # a workbook has no others
def test_in_a_workbook(name, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in [["a", "b"], *table(CELLS[name]).to_numpy().tolist()]:
        book.active.append(row)
    book.save(tmp_path / "rows.xlsx")
    sheet = openpyxl.load_workbook(filled_in(tmp_path / "rows.xlsx")).active
    assert [cell.value for cell in sheet["C"]] == ["predicted", *CELLS[name]]


@pytest.mark.parametrize("name", CELLS)
def test_in_parquet(name, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    table(CELLS[name]).to_parquet(tmp_path / "rows.parquet")
    answers = parquet.read_table(filled_in(tmp_path / "rows.parquet"))["predicted"].to_pylist()
    assert answers == CELLS[name]
    assert isinstance(answers[0], type(CELLS[name][0]))


def test_truths():
    rows = pd.DataFrame({"a": ["ab", "c!", "d!e", "fg", "hij", "!k"], "b": [False, True, True, False, False, True]})
    model = ritornel.train(rows, input="a", target="b", effort=1)
    assert model.apply(rows).predicted.tolist() == rows.b.tolist()
    assert by_sql(exported(model, ".sql"), [["x!"], ["y"]]) == [True, False]


def test_ways_of_writing_one_value_are_no_rivals():
    rows = pd.DataFrame({"a": ["7.5", "12.25", "3.1"], "b": [15.0, 24.5, 6.2]})
    model = ritornel.train(rows, input="a", target="b", effort=1)
    assert "`b` (a number)" in str(model.explain())
    assert model.apply(pd.DataFrame({"a": ["4.5", "1.25"]})).predicted.tolist() == [9, 2.5]
    days = [datetime.date(2020, month, 12 + month) for month in (1, 11, 3)]
    rows = pd.DataFrame({"a": days, "b": [day + datetime.timedelta(3) for day in days]})
    model = ritornel.train(rows, input="a", target="b", effort=1)
    assert not model.apply(pd.DataFrame({"a": [datetime.date(2021, 5, 2)]})).unsure.any()


@pytest.mark.parametrize(("name", "shown"), [("day", "d mmm yy"), ("time", "h:mm AM/PM"), ("float", "$0.00")])
def test_a_workbook_shows_the_answers_as_it_shows_the_targets(name, shown, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in [["a", "b"], *table(CELLS[name]).to_numpy().tolist()]:
        book.active.append(row)
    for cell in book.active["B"][1:-1]:
        cell.number_format = shown
    book.save(tmp_path / "rows.xlsx")
    sheet = openpyxl.load_workbook(filled_in(tmp_path / "rows.xlsx")).active
    assert {cell.number_format for cell in sheet["C"][1:]} == {shown}


def test_the_noise_of_a_float_is_not_copied():
    rows = pd.DataFrame({"a": [1.5, 0.1 + 0.2, 7.25], "b": ["1.5 kg", "0.3 kg", "7.25 kg"]})
    model = ritornel.train(rows, input="a", target="b", effort=1)
    cells = [1.1 * 3, 4.35 * 100, 10.0]
    wanted = ["3.3 kg", "435 kg", "10 kg"]
    assert model.apply(pd.DataFrame({"a": cells})).predicted.tolist() == wanted
    assert by_python(exported(model, ".py"), [[cell] for cell in cells]) == wanted
    assert by_sql(exported(model, ".sql"), [[cell] for cell in cells], "DOUBLE") == wanted


def test_targets_that_a_formula_left_unrounded():
    rows = pd.DataFrame({"a": [10, 22, 5, 19], "b": [3, 7, 9, 11]})
    rows["c"] = rows.a / rows.b
    model = ritornel.train(rows[:3], input="a,b", target="c", effort=1)
    assert model.apply(rows).predicted.tolist() == pytest.approx(rows.c.tolist(), rel=1e-11)
