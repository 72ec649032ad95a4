"""Rows of any table become sequences: one for each row, or one for each group of rows."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ritornel.data.limits import LONGEST_SYMBOL, MOST_COLUMNS, check_symbols
from ritornel.data.ordering import sort_keys
from ritornel.data.reading import Label, Reading, Record
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError, unknown_name

Row = tuple[int, dict[str, Any]]  # its line in the file, and its cells by column

HEADER_SEARCH = 30  # rows; titles and notes may stand above the header
FENCE = re.compile(r"\s*(```|~~~)[`~]* ?\w*\s*")  # Markdown's, round a table that was copied from a page or a chat


def plain(value: Any) -> Any:
    """An array, a tensor or an element of one as the list or number that it holds."""
    return value.tolist() if hasattr(value, "tolist") else value


def cell_text(value: Any) -> str:
    """A cell as text. Typed sources (JSON, spreadsheets, data frames) have numbers and missing values."""
    if isinstance(value, str):
        return value
    if (value := plain(value)) is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value) if isinstance(value, bool | dict) else str(value)


def _loosely(name: str) -> str:
    return " ".join(compose(name).casefold().split())


def find_column(name: str, columns: Iterable[str], source: str, line: int | None = None) -> str:
    """The table's own spelling of a column, whatever its letter case and stray spaces."""
    known = list(columns)
    matches = [name] if name in known else [column for column in known if _loosely(column) == _loosely(name)]
    if len(matches) != 1:
        raise InputError(str(unknown_name("column", name, known)), source, line)
    return matches[0]


def header_score(cells: Sequence[Any], reading: Reading) -> int:
    """How many of the columns that the user named are among `cells`."""
    names = {_loosely(cell_text(cell)) for cell in cells}
    compound = reading.sequence and {_loosely(part) for part in reading.sequence.split(",")} <= names
    singles = (reading.text, reading.symbol, None if compound else reading.sequence)
    return bool(compound) + sum(_loosely(name) in names for name in singles if name)


def name_cells(lines: Iterator[tuple[int, Sequence[Any]]], reading: Reading, source: str) -> Iterator[Row]:
    """Find the header of a grid of cells, and key the rows below it by column. Blank rows are dropped."""
    filled = ((line, cells) for line, cells in lines if any(cell_text(cell).strip() for cell in cells) or cells == [""])
    top, named = [], sum(map(bool, (reading.text, reading.sequence, reading.symbol)))
    for line, cells in islice(filled, HEADER_SEARCH):
        top.append((line, cells))
        if header_score(cells, reading) == named and not _is_fence(cells):
            break
    if not top:
        raise InputError("the table is empty", source)
    start = max(range(len(top)), key=lambda index: (header_score(top[index][1], reading), not _is_fence(top[index][1])))
    header = _header(*top[start], source)
    fenced = any(_is_fence(cells) for _, cells in top[:start])
    for rows in (top[start + 1 :], filled):
        for line, cells in rows:
            if fenced and _is_fence(cells):
                continue
            if any(cell_text(cell).strip() for cell in cells[len(header) :]):
                cause = f"{len(cells)} cells, but the header has {len(header)}; is a separator inside a cell unquoted?"
                raise InputError(cause, source, line)
            yield line, dict(zip(header, [*cells, *[""] * (len(header) - len(cells))], strict=False))


def _is_fence(cells: Sequence[Any]) -> bool:
    return len(cells) == 1 and bool(FENCE.fullmatch(cell_text(cells[0])))


def _header(line: int, cells: Sequence[Any], source: str) -> list[str]:
    check_columns(len(cells), source, line)
    names: dict[str, None] = {}
    for number, name in enumerate(map(cell_text, cells), 1):
        if name in names and not name.strip():
            name = f"column {number}"
        if name in names:
            raise InputError(f"two columns are named {name!r}", source, line)
        names[name] = None
    return list(names)


def check_columns(count: int, source: str, line: int | None = None) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"{count:,} columns, and the limit is {MOST_COLUMNS:,}", source, line)


def sequences(rows: Iterable[Row], reading: Reading, source: str) -> Iterator[Record]:
    records = _by_group(rows, reading, source) if reading.symbol else _by_row(rows, reading, source)
    empty = True
    for record in records:
        empty = False
        yield record
    if empty:
        raise InputError("the table has no rows below its header", source)


def _cell(row: Row, column: str, source: str) -> Any:
    line, cells = row
    return cells[column] if column in cells else cells[find_column(column, cells, source, line)]


def _filled(row: Row, column: str, source: str) -> str:
    if text := compose(cell_text(_cell(row, column, source)).replace("\xa0", " ").strip()):
        if len(text) > LONGEST_SYMBOL:
            raise InputError(
                f"the cell in column {column!r} is over {LONGEST_SYMBOL:,} characters long", source, row[0]
            )
        return text
    raise InputError(f"the cell in column {column!r} is empty", source, row[0])


def _label(rows: Sequence[Row], reading: Reading, source: str) -> str | None:
    if reading.label is None:
        return None
    label = _filled(rows[0], reading.label, source)
    for row in rows[1:]:
        if _filled(row, reading.label, source) != label:
            raise InputError(f"column {reading.label!r} changes within a sequence", source, row[0])
    return Label.of(label, plain(_cell(rows[0], reading.label, source)))


def _by_row(rows: Iterable[Row], reading: Reading, source: str) -> Iterator[Record]:
    for row in rows:
        line, cells = row
        if reading.text is None and len(cells) != 1:
            choices = "name the text with --text COLUMN, or the events with --sequence COLUMN --symbol COLUMN"
            raise InputError(f"{choices}; the columns are: {', '.join(cells)}", source)
        value = _cell(row, reading.text or next(iter(cells)), source)
        if isinstance(value, list | tuple | np.ndarray):
            symbols = [compose(cell_text(item)) for item in value]
            check_symbols(symbols, source, line)
        else:
            symbols = reading.split(cell_text(value), source, line)
        yield Record(symbols, source, line, line, cells=[cells], label=_label([row], reading, source))


def _by_group(unread: Iterable[Row], reading: Reading, source: str) -> Iterator[Record]:
    assert reading.sequence and reading.symbol
    rows = list(unread)
    groups: dict[tuple[str, ...], list[int]] = {}
    is_column = bool(rows) and _loosely(reading.sequence) in map(_loosely, rows[0][1])
    columns = [reading.sequence] if is_column else reading.sequence.split(",")
    for index, row in enumerate(rows):
        groups.setdefault(tuple(_filled(row, column, source) for column in columns), []).append(index)
    if reading.sort_by and rows:
        values = [_filled(row, reading.sort_by, source) for row in rows]
        keys = sort_keys(values, [line for line, _ in rows], source, reading.date_format)
        for indices in groups.values():
            indices.sort(key=keys.__getitem__)
    for name, indices in groups.items():
        members = [rows[index] for index in indices]
        lines = [line for line, _ in members]
        symbols = [_filled(row, reading.symbol, source) for row in members]
        if reading.tokens == "pitch":
            symbols = [" ".join(reading.split(pitch, source, line)) for pitch, line in zip(symbols, lines, strict=True)]
        elif reading.split_cells:
            pieces = [reading.split(cell, source, line) or [cell] for cell, line in zip(symbols, lines, strict=True)]
            members = [row for row, own in zip(members, pieces, strict=True) for _ in own]
            lines, symbols = [line for line, _ in members], [symbol for own in pieces for symbol in own]
        label, cells = _label(members, reading, source), [cells for _, cells in members]
        yield Record(symbols, source, ", ".join(name), lines[0], lines, cells=cells, label=label)
