"""A table's cells as a program's values, and its answers as cells again.

A value is a list of whole numbers, a list of texts, or else a text. Numbers and dates are read as their text.
"""

import datetime
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, Literal

from ritornel.data.reading import Row
from ritornel.data.tables import cell, cell_text
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError
from ritornel.rules.programs.language import Column
from ritornel.rules.programs.primitives.limits import FAULTS, Value

KINDS = {"t": "text", "[n": "a list of whole numbers", "[t": "a list of texts"}

#: What the target's cells held, in a source that has types. A `day` is a date in a column of dates with times.
CellType = Literal["text", "whole", "float", "decimal", "truth", "date", "day", "datetime", "time"]
_FROM_TEXT: dict[CellType, Callable[[str], Any]] = {
    "whole": int,
    "float": float,
    "decimal": Decimal,
    "truth": {"true": True, "false": False}.__getitem__,
    "date": datetime.date.fromisoformat,
    "day": datetime.datetime.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "time": datetime.time.fromisoformat,
}
TYPE_NAMES: dict[CellType, str] = {
    "text": "text",
    "whole": "a whole number",
    "float": "a number",
    "decimal": "a decimal",
    "truth": "true or false",
    "date": "a date",
    "day": "a date",
    "datetime": "a date with a time",
    "time": "a time",
}
NUMERIC: tuple[CellType, ...] = "whole", "float", "decimal"
_FLOAT_DIGITS = 15  # what lies beyond them is the noise of binary arithmetic, as in 0.30000000000000004
#: Of a target that a formula left unrounded, as in 3.33333333333333. The further digits depend on how it was computed.
QUOTIENT_DIGITS = 12
_MOST_MEANT_DECIMALS = 4


def is_blank(held: object) -> bool:
    return held is None or (isinstance(held, str) and not held.strip())


def kind_of(rows: Sequence[Row], column: str) -> str:
    cells = [cell(row, column) for row in rows]
    lists = [held for held in cells if isinstance(held, list | tuple)]
    if not lists:
        return "t"
    return "[n" if all(_is_whole(item) for items in lists for item in items) else "[t"


def cell_type(rows: Sequence[Row], column: str) -> CellType:
    cells = [without_noise(held) for held in (cell(row, column) for row in rows) if not is_blank(held)]
    tests: dict[CellType, Callable[[Any], bool]] = {
        "truth": lambda held: isinstance(held, bool),
        "whole": _is_whole,
        "float": lambda held: isinstance(held, int | float),
        "decimal": lambda held: isinstance(held, Decimal),
        "day": lambda held: isinstance(held, datetime.datetime) and str(held).endswith(" 00:00:00"),
        "datetime": lambda held: isinstance(held, datetime.datetime),
        "date": lambda held: isinstance(held, datetime.date),
        "time": lambda held: isinstance(held, datetime.time),
    }
    return next((name for name, test in tests.items() if all(map(test, cells))), "text")


def _is_whole(item: object) -> bool:
    return type(item) is int or (isinstance(item, float) and item.is_integer())


def values(rows: Sequence[Row], column: str, kind: str, keeps_noise: bool = False) -> Column:
    cells = [row.get(column) for row in rows]
    if kind == "t" and set(map(type, cells)) == {str}:  # as in every CSV file, where this is much quicker
        return tuple(map(compose, cells))  # type: ignore[arg-type]
    return tuple(_value(row, column, kind, keeps_noise) for row in rows)


def without_noise(held: object) -> object:
    """A float as a spreadsheet shows it at most."""
    return float(f"{held:.{_FLOAT_DIGITS}g}") if isinstance(held, float) and not held.is_integer() else held


def _value(row: Row, column: str, kind: str, keeps_noise: bool) -> Value:
    held = cell(row, column)
    if isinstance(held, list | tuple):
        if kind == "[t" and not any(isinstance(item, list | dict) for item in held):
            return tuple(compose(cell_text(item)) for item in held)
        if kind == "[n" and all(map(_is_whole, held)):
            return tuple(map(int, held))
    elif kind == "t" and not isinstance(held, dict):
        return compose(cell_text(held if keeps_noise else without_noise(held)))
    elif is_blank(held):
        return ()
    remedy = "; JSON Lines and Parquet keep a list as a list" if isinstance(held, str) else ""
    raise InputError(f"the cell in column {column!r} must be {KINDS[kind]}{remedy}", row.source, row.line)


def target_values(rows: Sequence[Row], column: str, kind: str, held_as: CellType) -> Column:
    """As a program should write them: `as_cells` makes the cells of them again."""
    found = []
    for row, value in zip(rows, values(rows, column, kind), strict=True):
        held = cell(row, column)
        if is_blank(held):
            found.append(value[:0])
        elif held_as == "day":
            found.append(value.removesuffix(" 00:00:00"))
        elif held_as == "float" and isinstance(held, float):
            found.append(_float_text(held))
        else:
            found.append(value)
    return tuple(found)


def _float_text(held: float) -> str:
    text = format(Decimal(f"{held:.{_FLOAT_DIGITS}g}"), "f")
    if len(text.partition(".")[2]) <= _MOST_MEANT_DECIMALS:
        return text
    return format(Context(QUOTIENT_DIGITS, ROUND_HALF_UP).normalize(Decimal(text)), "f")


def as_cells(answers: Column, kind: str, held_as: CellType) -> list[Any]:
    """In the target's type. An answer that is not of that type is blank."""
    if kind != "t":
        return [None if answer is None else list(answer) for answer in answers]
    if held_as == "text":
        return list(answers)
    return [typed(answer, held_as) for answer in answers]


def typed(answer: str, held_as: CellType) -> Any:
    """The answer in the target's type, or None if it is not of that type."""
    try:
        if held_as == "whole" and "." in answer:  # the examples were whole by chance
            return float(answer)
        return _FROM_TEXT[held_as](answer)
    except FAULTS:
        return None


def answered(rows: Sequence[Row], column: str, blanks: str = "auto") -> list[Row]:
    """The rows that may be examples, as against those that are yet to be filled in.

    By default a blank target is yet to be filled in if most are blank, or if no filled row follows it.
    """
    filled = [row for row in rows if not is_blank(cell(row, column))]
    if not filled:
        raise InputError(f"column {column!r} is empty; fill in a few rows as examples", rows[0].source)
    if blanks == "examples":
        return list(rows)
    if blanks == "skip" or 2 * len(filled) < len(rows):
        return filled
    end = max(place for place, row in enumerate(rows) if row is filled[-1]) + 1
    return list(rows[:end])
