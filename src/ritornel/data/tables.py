"""Rows of any table become sequences: one for each row, or one for each group of rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from ritornel.data.faults import warn
from ritornel.data.limits import LONGEST_SYMBOL, MOST_COLUMNS, check_symbols
from ritornel.data.ordering import sort_keys
from ritornel.data.reading import Columns, Label, Reading, Record, Row
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError, unknown_name

if TYPE_CHECKING:
    from pandas import DataFrame

_SPELLED_LIST = re.compile(r"""\[(['"].*?['"]|[-\d.]+,[-\d., ]+)\]""", re.DOTALL)
_NARROW = str.maketrans("０１２３４５６７８９", "0123456789")  # a case is the same, whichever keyboard typed its number
HEADER_SEARCH = 30  # rows; titles and notes may stand above the header
FENCE = re.compile(r"\s*(```|~~~)[`~]* ?\w*\s*")  # Markdown's, round a table that was copied from a page or a chat


def plain(value: Any) -> Any:
    """An array, a tensor or an element of one as the list or number that it holds."""
    if not hasattr(value, "tolist") or getattr(getattr(value, "dtype", None), "kind", "") == "M":
        return value  # NumPy would make a number of a time
    return value.tolist()


def cell_text(value: Any) -> str:
    """A cell as text. Typed sources (JSON, spreadsheets, data frames) have numbers and missing values."""
    if isinstance(value, str):
        return value
    if (value := plain(value)) is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, default=cell_text) if isinstance(value, bool | dict) else str(value)


def _loosely(name: str) -> str:
    return " ".join(compose(name).casefold().split())


def find_column(name: str, columns: Iterable[str], source: str, line: int | None = None) -> str:
    """The table's own spelling of a column, whatever its letter case and stray spaces."""
    known = list(columns)
    matches = [name] if name in known else [column for column in known if _loosely(column) == _loosely(name)]
    if len(matches) != 1:
        raise InputError(str(unknown_name("column", name, known)), source, line)
    return matches[0]


def _columns(asked: Columns, header: Iterable[str]) -> Iterator[str]:
    """The names in `asked`. A comma parts two, unless it belongs to a name in `header`."""
    known = set(map(_loosely, header))
    for names in [asked] if isinstance(asked, str) else asked:
        parts = names.split(",")
        while parts:
            size = next((n for n in range(len(parts), 1, -1) if _loosely(",".join(parts[:n])) in known), 1)
            yield ",".join(parts[:size])
            del parts[:size]


def header_score(cells: Sequence[Any], reading: Reading) -> int:
    """How many of `--text`, `--input`, `--sequence` and `--symbol` find all their columns among `cells`."""
    names = {_loosely(cell_text(cell)) for cell in cells}
    options = filter(None, (reading.text, reading.input, reading.sequence, reading.symbol))
    return sum(names.issuperset(map(_loosely, _columns(asked, names))) for asked in options)


def frame_rows(frame: "DataFrame", source: str) -> Iterator[Row]:
    header = _header(None, [str(name) for name in frame.columns], source)
    for line, cells in enumerate(frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), 1):
        yield Row(zip(header, cells, strict=True), source, line, frame)


def name_cells(lines: Iterator[tuple[int, Sequence[Any]]], reading: Reading, source: str) -> Iterator[Row]:
    """Find the header of a grid of cells, and key the rows below it by column. Blank rows are dropped."""
    rest = ((line, cells) for line, cells in lines if any(cell_text(cell).strip() for cell in cells) or cells == [""])
    top, named = [], sum(map(bool, (reading.text, reading.input, reading.sequence, reading.symbol)))
    for line, cells in islice(rest, HEADER_SEARCH):
        top.append((line, cells))
        if header_score(cells, reading) == named and not _is_fence(cells):
            break
    if not top:
        raise InputError("the table is empty", source)
    start = max(range(len(top)), key=lambda index: (header_score(top[index][1], reading), not _is_fence(top[index][1])))
    header = _header(*top[start], source)
    fenced = any(_is_fence(cells) for _, cells in top[:start])
    for line, cells in chain(top[start + 1 :], rest):
        if len(cells) > len(header) and any(cell_text(cell).strip() for cell in cells[len(header) :]):
            cause = f"{len(cells)} cells, but the header has {len(header)}; is a separator inside a cell unquoted?"
            raise InputError(cause, source, line)
        if not (fenced and _is_fence(cells)):
            yield Row(zip(header, chain(cells, repeat("")), strict=False), source, line)


def _is_fence(cells: Sequence[Any]) -> bool:
    return len(cells) == 1 and bool(FENCE.fullmatch(cell_text(cells[0])))


def _header(line: int | None, cells: Sequence[Any], source: str) -> list[str]:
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
    if (first := next(rest := iter(rows), None)) is None:
        raise InputError("the table has no rows below its header", source)
    rows, heeding = chain([first], rest), reading.tokens in ("whitespace", "words")
    for record in _by_group(list(rows), reading, source) if reading.symbol else map(_of_row, rows, repeat(reading)):
        # CSV has no lists, and to read brackets as one would be a guess: they are symbols in many a language.
        if heeding and (spelled := _SPELLED_LIST.match("".join(record.symbols))):
            cause = f"{spelled[0][:40]} is read as text, brackets and all; JSON Lines and Parquet keep a list as a list"
            warn(cause, record.source, record.row)
            heeding = False
        yield record


def cell(row: Row, column: str) -> Any:
    return plain(row[column if column in row else find_column(column, row, row.source, row.line)])


def filled(row: Row, column: str, required: bool = True) -> str:
    text = compose(cell_text(cell(row, column)).replace("\xa0", " ").strip())
    if len(text) > LONGEST_SYMBOL or (required and not text):
        fault = f"over {LONGEST_SYMBOL:,} characters long" if text else "empty"
        raise InputError(f"the cell in column {column!r} is {fault}", row.source, row.line)
    return text


def shared(rows: Sequence[Row], column: str, spelling: Callable[[str], str] = str) -> str:
    """The one value that all the rows of a sequence have in `column`."""
    value = spelling(filled(rows[0], column))
    for row in rows[1:]:
        if spelling(filled(row, column)) != value:
            raise InputError(f"column {column!r} changes within a sequence", row.source, row.line)
    return value


def _label(rows: Sequence[Row], reading: Reading) -> str | None:
    return None if reading.label is None else Label.of(shared(rows, reading.label), cell(rows[0], reading.label))


def as_symbols(sequence: Any, reading: Reading, source: object = None, line: int | None = None) -> list[str]:
    """Text is tokenised; the items of anything else are the symbols."""
    sequence = plain(sequence)
    if isinstance(sequence, str) or not isinstance(sequence, Iterable):
        return reading.split(cell_text(sequence), source, line)
    if isinstance(sequence, Mapping):
        raise InputError("a sequence must be text or a list of symbols, not a dictionary", source, line)
    symbols = [compose(cell_text(symbol)) for symbol in sequence]
    check_symbols(symbols, source, line)
    return reading.split(" ".join(symbols), source, line) if reading.tokens == "pitch" else symbols


def input_columns(row: Row, reading: Reading) -> list[str]:
    """The columns of `--input`, as the table of `row` spells them."""
    return [find_column(name, row, row.source) for name in _columns(reading.input or (), row)]


def _of_row(row: Row, reading: Reading) -> Record:
    if reading.input:
        return Record([], row.source, row.line, row.line, cells=[row])
    if reading.text is None and len(row) != 1:
        choices = "name the text with --text COLUMN, or the events with --sequence COLUMN --symbol COLUMN"
        raise InputError(f"{choices}; the columns are: {', '.join(row)}", row.source)
    symbols = as_symbols(cell(row, reading.text or next(iter(row))), reading, row.source, row.line)
    return Record(symbols, row.source, row.line, row.line, cells=[row], label=_label([row], reading))


def _events(row: Row, columns: list[str], reading: Reading) -> list[str]:
    """The symbols of a row: most often one, which for several columns is their cells with `+` between them."""
    if len(columns) > 1:
        parts = [re.sub(r"[+\\]", r"\\\g<0>", filled(row, column, required=False)) for column in columns]
        return ["+".join(parts) if any(parts) else filled(row, columns[0])]
    if isinstance(value := cell(row, columns[0]), list):
        return as_symbols(value, reading, row.source, row.line)
    text = filled(row, columns[0], required=not reading.split_cells)
    if reading.split_cells or reading.tokens == "pitch":
        return reading.split(text, row.source, row.line) or [text] * bool(text)
    return [text]


def _by_group(rows: list[Row], reading: Reading, source: str) -> Iterator[Record]:
    options = reading.sequence, reading.symbol, reading.sort_by
    naming, spelling, sorting = (list(_columns(asked or (), rows[0])) for asked in options)
    groups: dict[tuple[str, ...], list[int]] = {}
    for index, row in enumerate(rows):
        groups.setdefault(tuple(filled(row, column).translate(_NARROW) for column in naming), []).append(index)
    for column in reversed(sorting):
        values = [filled(row, column) for row in rows]
        is_count = len(sorting) > 1 and all(value.isdecimal() and len(value) < 6 for value in values)  # a tie-break
        layout = None if is_count else reading.date_format
        keys = sort_keys(values, [row.line for row in rows], source, layout, reading.time_zone)
        for indices in groups.values():
            indices.sort(key=keys.__getitem__)
    for indices in groups.values():
        members = [rows[index] for index in indices]
        name = ", ".join(filled(members[0], column) for column in naming)
        record = Record([], members[0].source, name, members[0].line, label=_label(members, reading))
        for row in members:
            symbols = _events(row, spelling, reading)
            record.symbols += symbols
            record.cells += [row] * len(symbols)
            record.silent += () if symbols else (row,)
        record.rows = [row.line for row in record.cells]
        yield record
