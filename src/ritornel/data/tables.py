"""Rows of any table become sequences: one for each row, or one for each group of rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ritornel.data import stray_rows, xes_columns
from ritornel.data.attributes import loosely
from ritornel.data.cells import (
    as_symbols,
    as_text,
    cell,
    cell_text,
    column_names,
    filled,
    find_column,
    is_single_precision,
    label_of,
    plain,
    shared,
)
from ritornel.data.faults import warn
from ritornel.data.grid import Grid
from ritornel.data.limits import MOST_COLUMNS
from ritornel.data.logs import cases_of, features_of
from ritornel.data.reading import Columns, Reading, Record, Row
from ritornel.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

# The rest of the package reads tables through this module.
__all__ = [
    "as_symbols",
    "as_text",
    "cell",
    "cell_text",
    "column_names",
    "features_of",
    "filled",
    "find_column",
    "plain",
    "shared",
]

# As Python, NumPy, JSON, R and Spark write one.
_SPELLED_LIST = re.compile(
    r"""(\[|c?\()(np\.\w+\(.*|(['"]).*['"],?)[])]|\[ *-?\d[\d.]*([, ]+-?\d[\d.]*)+ *\]|\[\w+(, \w+)+\]""", re.DOTALL
)
_NAMES_OF_TEXT = ("text", "texts", "sentence", "sentences", "sequence", "sequences", "tokens", "symbols")
_MOST_REMEMBERED = 10_000  # labels
HEADER_SEARCH = 30  # rows; titles and notes may stand above the header
FENCE = re.compile(r"\s*(```|~~~)[`~]* ?\w*\s*")  # Markdown's, round a table that was copied from a page or a chat


def places_of(asked: Iterable[Columns | None], header: list[str]) -> set[int]:
    """Where the columns that some options name stand in `header`."""
    names = {loosely(name) for columns in asked for name in column_names(columns or (), header)}
    return {place for place, name in enumerate(header) if loosely(name) in names}


def header_score(cells: Sequence[Any], reading: Reading) -> int:
    """How many of `--text`, `--input`, `--sequence` and `--symbol` find all their columns among `cells`."""
    names = {loosely(cell_text(cell)) for cell in cells}
    options = filter(None, (reading.text, reading.input, reading.sequence, reading.symbol))
    return sum(names.issuperset(map(loosely, column_names(asked, names))) for asked in options)


def frame_rows(frame: "DataFrame", source: str) -> Grid:
    header = _header(None, [str(name) for name in frame.columns], source)
    cells = frame.astype(object).where(frame.notna(), None).to_numpy(copy=True)
    for place, dtype in enumerate(frame.dtypes):
        if is_single_precision(numeric := getattr(dtype, "numpy_dtype", dtype)):
            filled = frame.iloc[:, place].notna().to_numpy()
            cells[filled, place] = plain(cells[filled, place].astype(numeric))
    return Grid(header, enumerate(map(np.ndarray.tolist, cells), 1), source, frame)


def name_cells(lines: Iterator[tuple[int, Sequence[Any]]], reading: Reading, source: str) -> Iterable[Row]:
    """Find the header of a grid of cells, and key the rows below it by column. Blank rows are dropped."""
    rest = ((line, cells) for line, cells in lines if _holds_text(cells) or cells == [""])
    top, named = [], sum(map(bool, (reading.text, reading.input, reading.sequence, reading.symbol)))
    for line, cells in islice(rest, HEADER_SEARCH):
        top.append((line, cells))
        if header_score(cells, reading) == named and not _is_fence(cells):
            break
    if not top:
        raise InputError("the table is empty", source)
    start = max(range(len(top)), key=lambda index: (header_score(top[index][1], reading), not _is_fence(top[index][1])))
    header = _header(*top[start], source)
    reading = xes_columns.for_table(reading, header)
    fenced = any(_is_fence(cells) for _, cells in top[:start])
    if not named and len(header) == 1:
        if reading.as_text:
            header = ["text"]
            start -= 1
        elif loosely(header[0]) not in _NAMES_OF_TEXT:
            cause = f"cannot tell whether {header[0][:40]!r} names the column or is its first row"
            raise InputError(f"{cause}; give that name to --text, or else --as-text", source, top[start][0])
    if sum(len(cells) == len(header) > 1 and all(cells) for _, cells in top[: max(start, 0)]) > 1:
        warn("the rows above this header are not read", source, top[start][0])

    def body() -> Iterator[tuple[int, Sequence[Any]]]:
        width = len(header)
        for line, cells in chain(top[start + 1 :], rest):
            if len(cells) > width and _holds_text(cells[width:]):
                cause = f"{len(cells)} cells, but the header has {width}; is a separator inside a cell unquoted?"
                raise InputError(cause, source, line)
            if not (fenced and _is_fence(cells)):
                yield line, cells

    rows = body()
    if not (reading.input or reading.as_text):  # a program is applied to every row, whatever it holds
        rows = stray_rows.data_rows(rows, header, places_of([reading.text, reading.symbol], header), source)
    if reading.symbol:
        return Grid(header, rows, source, None)
    return _keyed(rows, header, source)


def _keyed(rows: Iterable[stray_rows.Line], header: list[str], source: str) -> Iterator[Row]:
    width = len(header)
    for line, cells in rows:
        if len(cells) < width:
            cells = [*cells, *[""] * (width - len(cells))]
        yield Row(zip(header, cells), source, line)  # noqa: B905 - blank cells may follow, and a keyword is slow


def _holds_text(cells: Sequence[Any]) -> bool:
    for value in cells:  # noqa: SIM110 - quicker, and it runs for every row
        if (value if type(value) is str else cell_text(value)).strip():
            return True
    return False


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
        if reading.arriving:
            return
        raise InputError("the table has no rows below its header", source)
    reading = xes_columns.for_table(reading, first)
    if reading.symbol:
        records = cases_of(rows if isinstance(rows, Grid) else [first, *rest], reading, source)
    else:
        records = _of_rows(chain([first], rest), reading)
    for record in islice(records, HEADER_SEARCH):  # a column of lists shows in its first rows
        if text := _spelled_list(record, reading):
            _object_to_list(text, record, reading)
            yield record
            break
        yield record
    yield from records


def _spelled_list(record: Record, reading: Reading) -> str | None:
    """The text of the record's first cell, if that looks like a list whose brackets would become symbols."""
    if not record.symbols or reading.tokens not in ("whitespace", "words"):
        return None
    if record.symbols[0] in reading.spelling.known:  # the model has learned such brackets
        return None
    text = record.text
    if reading.symbol:
        text = cell(record.cells[0], next(column_names(reading.symbol, record.cells[0])))
    return text if isinstance(text, str) and _SPELLED_LIST.fullmatch(text.strip()) else None


def _object_to_list(text: str, record: Record, reading: Reading) -> None:
    """CSV has no lists, and to read brackets as one would be a guess: they are symbols in many a language."""
    typed = "JSON Lines and Parquet keep a list as a list"
    if reading.symbol and not reading.split_cells:
        warn(f"{text[:40]} is one symbol, as each cell of --symbol is; {typed}", record.source, record.row)
    else:
        remedy = '--tokens "regex:[\\w.-]+" reads its items, and --tokens chars all that it holds'
        raise InputError(f"{text[:40]} may be a list or a text; {remedy}; {typed}", record.source, record.row)


def input_columns(row: Row, reading: Reading) -> list[str]:
    """The columns of `--input`, as the table of `row` spells them."""
    return [find_column(name, row, row.source) for name in column_names(reading.input or (), row)]


def _is_header_again(row: Row, text: object) -> bool:
    return isinstance(text, str) and text in row and stray_rows.is_header(list(row.values()), list(row))


def _of_rows(rows: Iterable[Row], reading: Reading) -> Iterator[Record]:
    """A sequence for each row. A table may have millions, so columns and labels are looked into only once."""
    if reading.input:
        pairs = _traces(rows, reading) if reading.sequence else rows
        yield from (Record([], row.source, row.line, row.line, cells=[row]) for row in pairs)
        return
    split = reading.split
    is_named = reading.text is not None
    label_of_row = _label_reader(reading)
    column: str | None = None
    for row in rows:
        source = row.source
        line = row.line
        if column is None or column not in row or not (is_named or len(row) == 1):
            column = _text_column(row, reading)
        value = row[column]
        if row.frame is not None and len(row) > 1 and _is_header_again(row, value):
            raise InputError("this row is the header again; leave it out", source, line)
        if type(value) is str:
            record = Record(split(value, source, line), source, line, line)
            record.text = value
        else:
            record = Record(as_symbols(value, reading, source, line), source, line, line)
            record.text = as_text(plain(value))
        record.cells = [row]
        record.label = label_of_row(row)
        yield record


def _traces(steps: Iterable[Row], reading: Reading) -> Iterable[Row]:
    """A row for each `--sequence`, with the inputs and the targets of its steps as lists. It stands at the first."""
    traces: dict[tuple[str, ...], Row] = {}
    for step in steps:
        columns = (find_column(name, step, step.source) for name in column_names(reading.sequence or (), step))
        ids = {column: step[column] for column in columns}
        key = tuple(cell_text(cell).strip() for cell in ids.values())
        if key not in traces:
            traces[key] = Row(ids.items(), step.source, step.line)
        targets = [column for column in step if loosely(column) == loosely(reading.target or "")]  # `apply` needs none
        for column in *input_columns(step, reading), *targets:
            traces[key].setdefault(column, []).append(cell_text(step[column]).strip())
    return traces.values()


def _text_column(row: Row, reading: Reading) -> str:
    if reading.text is None and len(row) != 1:
        choices = "name the text with --text COLUMN, or the events with --sequence COLUMN --symbol COLUMN"
        raise InputError(f"{choices}; the columns are: {', '.join(row)}", row.source)
    return find_column(reading.text or next(iter(row)), row, row.source, row.line)


def _label_reader(reading: Reading) -> Callable[[Row], str | None]:
    """`label_of` for single rows, which remembers what it has made of each text."""
    named = reading.label
    if named is None:
        return lambda _: None
    column = named
    known: dict[str, str | None] = {}

    def label_of_row(row: Row) -> str | None:
        nonlocal column
        if column not in row:
            column = find_column(named, row, row.source, row.line)
        written = row[column]
        if type(written) is not str or len(known) > _MOST_REMEMBERED:
            return label_of([row], reading)
        if written not in known:
            known[written] = label_of([row], reading)
        return known[written]

    return label_of_row
