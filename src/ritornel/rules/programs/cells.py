"""A table's cells as a program's values: a list of whole numbers, a list of texts, or else a text."""

import logging
from collections.abc import Sequence

from ritornel.data.reading import Row
from ritornel.data.tables import cell, cell_text
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError
from ritornel.rules.programs.language import Column
from ritornel.rules.programs.primitives.limits import Value

KINDS = {"t": "text", "[n": "a list of whole numbers", "[t": "a list of texts"}


def kind_of(rows: Sequence[Row], column: str) -> str:
    lists = [value for row in rows if isinstance(value := cell(row, column), list | tuple)]
    return "t" if not lists else "[n" if all(_is_whole(item) for items in lists for item in items) else "[t"


def _is_whole(item: object) -> bool:
    return type(item) is int or (isinstance(item, float) and item.is_integer())


def values(rows: Sequence[Row], column: str, kind: str) -> Column:
    def value(row: Row) -> Value:
        held = cell(row, column)
        if not isinstance(held, list | tuple | dict):
            if kind == "t":
                return compose(cell_text(held))
            if held in (None, ""):
                return ()
        elif kind == "[t" and not any(isinstance(item, list | dict) for item in held) and not isinstance(held, dict):
            return tuple(compose(cell_text(item)) for item in held)
        elif kind == "[n" and all(map(_is_whole, held)):
            return tuple(map(int, held))
        remedy = "; JSON Lines and Parquet keep a list as a list" * isinstance(held, str)
        raise InputError(f"the cell in column {column!r} must be {KINDS[kind]}{remedy}", row.source, row.line)

    return tuple(map(value, rows))


def answered(rows: Sequence[Row], column: str, blanks: str = "auto") -> list[Row]:
    """The rows that are examples. Blank targets are yet to be filled in if they are most, or the last two or more."""
    filled = [row for row in rows if cell(row, column) not in (None, "")]
    if not filled:
        raise InputError(f"column {column!r} is empty; fill in a few rows as examples", rows[0].source)
    unfilled = 2 * len(filled) < len(rows) or (len(rows) - len(filled) > 1 and rows[len(filled) - 1] is filled[-1])
    if blanks == "examples" or len(filled) == len(rows) or (blanks == "auto" and not unfilled):
        return list(rows)
    logging.getLogger("ritornel").info(f"Left out {len(rows) - len(filled):,} row(s) with nothing in {column!r}.")
    return filled
