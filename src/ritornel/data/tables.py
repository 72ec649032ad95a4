"""Rows of any table become sequences: one for each row, or one for each group of rows."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count, islice, pairwise, repeat, starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from ritornel.data import stray_rows
from ritornel.data.attributes import TIME, as_numbers, feature_name, loosely
from ritornel.data.dates import readable
from ritornel.data.faults import warn
from ritornel.data.grid import Grid, Picked
from ritornel.data.limits import LONGEST_SYMBOL, MOST_COLUMNS, check_symbols
from ritornel.data.ordering import NO_DATES, as_seconds, ranks, sort_keys
from ritornel.data.reading import Columns, Label, Reading, Record, Row
from ritornel.data.row_order import RowOrder
from ritornel.data.spelling import without_end_marks
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError, unknown_name

if TYPE_CHECKING:
    from pandas import DataFrame

# As Python, NumPy, JSON, R and Spark write one.
_SPELLED_LIST = re.compile(
    r"""(\[|c?\()(np\.\w+\(.*|(['"]).*['"],?)[])]|\[ *-?\d[\d.]*([, ]+-?\d[\d.]*)+ *\]|\[\w+(, \w+)+\]""", re.DOTALL
)
_NAMES_OF_TEXT = ("text", "texts", "sentence", "sentences", "sequence", "sequences", "tokens", "symbols")
_NARROW = str.maketrans("０１２３４５６７８９", "0123456789")  # a case is the same, whichever keyboard typed its number
HEADER_SEARCH = 30  # rows; titles and notes may stand above the header
FENCE = re.compile(r"\s*(```|~~~)[`~]* ?\w*\s*")  # Markdown's, round a table that was copied from a page or a chat


def plain(value: Any) -> Any:
    """An array, a tensor or an element of one as the list or number that it holds."""
    if not hasattr(value, "tolist") or getattr(getattr(value, "dtype", None), "kind", "") == "M":
        return value  # NumPy would make a number of a time
    if _is_single_precision(getattr(value, "dtype", None)):
        return np.array(value.tolist(), str(value.dtype)[-7:].lower()).astype(str).astype(float).tolist()
    return value.tolist()


def _is_single_precision(dtype: object) -> bool:
    """Or half. Such a number is the decimal that it is shown as: 0.1, and not 0.10000000149."""
    return str(dtype).lower().endswith(("float32", "float16"))


def cell_text(value: Any) -> str:
    """A cell as text. Typed sources (JSON, spreadsheets, data frames) have numbers and missing values."""
    if isinstance(value, str):
        return value
    if (value := plain(value)) is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, default=cell_text) if isinstance(value, bool | dict) else str(value)


def find_column(name: str, columns: Iterable[str], source: str, line: int | None = None) -> str:
    """The table's own spelling of a column, whatever its letter case and stray spaces."""
    known = list(columns)
    matches = [name] if name in known else [column for column in known if loosely(column) == loosely(name)]
    if len(matches) != 1:
        raise InputError(str(unknown_name("column", name, known)), source, line)
    return matches[0]


def column_names(asked: Columns, header: Iterable[str]) -> Iterator[str]:
    """The names in `asked`. A comma parts two, unless it belongs to a name in `header`."""
    known = set(map(loosely, header))
    for names in [asked] if isinstance(asked, str) else asked:
        parts = names.split(",")
        while parts:
            size = next((n for n in range(len(parts), 1, -1) if loosely(",".join(parts[:n])) in known), 1)
            yield ",".join(parts[:size])
            del parts[:size]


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
        if _is_single_precision(numeric := getattr(dtype, "numpy_dtype", dtype)):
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
        for line, cells in chain(top[start + 1 :], rest):
            if len(cells) > len(header) and _holds_text(cells[len(header) :]):
                cause = f"{len(cells)} cells, but the header has {len(header)}; is a separator inside a cell unquoted?"
                raise InputError(cause, source, line)
            if not (fenced and _is_fence(cells)):
                yield line, cells

    rows = body()
    if not (reading.input or reading.as_text):  # a program is applied to every row, whatever it holds
        rows = stray_rows.data_rows(rows, header, places_of([reading.text, reading.symbol], header), source)
    if reading.symbol:
        return Grid(header, rows, source, None)
    return (Row(zip(header, chain(cells, repeat("")), strict=False), source, line) for line, cells in rows)


def _holds_text(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 - quicker, and it runs for every row
        if (cell if type(cell) is str else cell_text(cell)).strip():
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
    if reading.symbol:
        records = _by_group(rows if isinstance(rows, Grid) else [first, *rest], reading, source)
    else:
        records = map(_of_row, chain([first], rest), repeat(reading))
    for record in islice(records, HEADER_SEARCH):  # a column of lists shows in its first rows
        _check_not_a_list(record, reading)
        yield record
    yield from records


def _check_not_a_list(record: Record, reading: Reading) -> None:
    """CSV has no lists, and to read brackets as one would be a guess: they are symbols in many a language."""
    if reading.symbol and not reading.split_cells:  # the cell is one symbol, as it was written
        return
    if not record.symbols or reading.tokens not in ("whitespace", "words"):
        return
    if record.symbols[0] in reading.spelling.known:  # the model has learned such brackets
        return
    text = record.text
    if reading.symbol:
        text = cell(record.cells[0], next(column_names(reading.symbol, record.cells[0])))
    if isinstance(text, str) and _SPELLED_LIST.fullmatch(text.strip()):
        items = """--tokens "regex:[\\w.-]+" reads its items, and --tokens chars all that it holds"""
        cause = f"{text[:40]} may be a list or a text; {items}; JSON Lines and Parquet keep a list as a list"
        raise InputError(cause, record.source, record.row)


def cell(row: Row, column: str) -> Any:
    return plain(row[column if column in row else find_column(column, row, row.source, row.line)])


def _clean(text: str) -> str:
    return compose(text.replace("\xa0", " ").strip())


def filled(row: Row, column: str, required: bool = True) -> str:
    text = _clean(cell_text(cell(row, column)))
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


def as_text(sequence: Any) -> str | None:
    """The text that is to be cut into symbols, or None for a list of symbols."""
    return cell_text(sequence) if isinstance(sequence, str) or not isinstance(sequence, Iterable) else None


def as_symbols(sequence: Any, reading: Reading, source: object = None, line: int | None = None) -> list[str]:
    """Text is tokenised; the items of anything else are the symbols."""
    sequence = plain(sequence)
    if (text := as_text(sequence)) is not None:
        return reading.split(text, source, line)
    if isinstance(sequence, Mapping):
        raise InputError("a sequence must be text or a list of symbols, not a dictionary", source, line)
    symbols = [compose(cell_text(symbol)) for symbol in sequence]
    check_symbols(symbols, source, line)
    if reading.trim:
        symbols = without_end_marks(symbols)
    return reading.split(" ".join(symbols), source, line) if reading.tokens == "pitch" else symbols


def input_columns(row: Row, reading: Reading) -> list[str]:
    """The columns of `--input`, as the table of `row` spells them."""
    return [find_column(name, row, row.source) for name in column_names(reading.input or (), row)]


def _of_row(row: Row, reading: Reading) -> Record:
    if reading.input:
        return Record([], row.source, row.line, row.line, cells=[row])
    if reading.text is None and len(row) != 1:
        choices = "name the text with --text COLUMN, or the events with --sequence COLUMN --symbol COLUMN"
        raise InputError(f"{choices}; the columns are: {', '.join(row)}", row.source)
    value = cell(row, reading.text or next(iter(row)))
    symbols = as_symbols(value, reading, row.source, row.line)
    label = _label([row], reading)
    return Record(symbols, row.source, row.line, row.line, cells=[row], label=label, text=as_text(value))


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


def _cells(rows: Sequence[Row], column: str, required: bool = True) -> list[Any]:
    if isinstance(rows, Grid):
        return rows.column(find_column(column, rows.header, rows[0].source, rows[0].line))
    if required:
        return [cell(row, column) for row in rows]
    name = find_column(column, dict.fromkeys(chain.from_iterable(rows)), rows[0].source)
    return [plain(row.get(name)) for row in rows]  # JSON leaves out what is not known


def _texts(rows: Sequence[Row], column: str, required: bool = True) -> list[str]:
    """`filled`, for a whole column."""
    cells = _cells(rows, column, required)
    texts = cells if set(map(type, cells)) == {str} else list(map(cell_text, cells))
    texts = list(map(str.strip, texts) if all(map(str.isascii, texts)) else map(_clean, texts))
    if (required and not all(texts)) or max(map(len, texts)) > LONGEST_SYMBOL:
        return [filled(row, column, required) for row in rows]  # which names the faulty one
    return texts


def _numbered(keys: Iterable[Hashable]) -> tuple[np.ndarray, np.ndarray]:
    """A number for each, in order of appearance, and where each number first stands."""
    numbers = np.fromiter(map(defaultdict[Hashable, int](count().__next__).__getitem__, keys), np.int64)
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def features_of(
    rows: Sequence[Row], lines: list[int], reading: Reading, source: str, order: RowOrder | None = None
) -> dict[str, np.ndarray]:
    """Each row's time and attributes. `order` is that of a whole log."""

    def seconds(texts: list[str], places: Sequence[int]) -> np.ndarray:
        layout = None if reading.date_format == NO_DATES else reading.date_format
        return as_seconds(texts, [lines[at] for at in places], source, layout, reading.time_zone)

    def numbers(texts: list[str]) -> np.ndarray:
        kinds, firsts = _numbered(texts)
        distinct = [texts[first] for first in firsts]

        def dates(places: list[int]) -> np.ndarray:
            return seconds([distinct[at] for at in places], firsts[places].tolist())

        return as_numbers(distinct, dates, reading.currency)[kinds]

    header = rows.header if isinstance(rows, Grid) else dict.fromkeys(chain.from_iterable(rows))
    attributes = column_names(reading.attribute_names * (reading.tokens != "pitch"), header)  # or they are viewpoints
    if reading.arriving:  # a few lines of JSON may all lack one
        attributes = (column for column in attributes if loosely(column) in map(loosely, header))
    found = {feature_name(column): numbers(_texts(rows, column, required=False)) for column in attributes}
    if reading.time and reading.unasked_time:
        found |= _readable_times(rows, lines, reading, source)
    elif reading.time:
        parts = zip(*(_texts(rows, column) for column in column_names(reading.time, rows[0])), strict=True)
        times = list(map(" ".join, parts))
        found[TIME] = as_seconds(times, lines, source, reading.date_format, reading.time_zone, order, reading.time_unit)
    return found


def _readable_times(rows: Sequence[Row], lines: list[int], reading: Reading, source: str) -> dict[str, np.ndarray]:
    """Nobody asked for these times, so one that cannot be read is a gap and no error."""
    texts = _texts(rows, str(reading.time), required=False)
    with suppress(InputError):
        return {TIME: as_seconds(texts, lines, source, reading.date_format, reading.time_zone)}
    usable = readable(texts, reading.time_zone)
    seconds = np.full(len(texts), np.nan)
    if usable.any():
        kept = np.flatnonzero(usable)
        seconds[kept] = as_seconds(
            [texts[at] for at in kept], [lines[at] for at in kept], source, None, reading.time_zone
        )
    if not usable.all():
        cause = f"{reading.time} is missing, unreadable or in doubt in {(~usable).sum():,} of {len(texts):,} events"
        remedy = "--time-zone gives the zone of times without an offset"
        warn(f"{cause}, whose times count as unknown; {remedy}", source, lines[usable.argmin()])
    return {TIME: seconds} if usable.any() else {}


def _sort_ranks(rows: Sequence[Row], lines: list[int], reading: Reading, source: str, order: RowOrder) -> np.ndarray:
    """Each row's place under `--sort-by`. Rows that tie in all its columns share one."""
    columns = list(column_names(reading.sort_by or (), rows[0]))
    places = np.zeros(len(rows), np.int64)
    for column in columns:
        values = _texts(rows, column)
        is_count = len(columns) > 1 and all(value.isdecimal() and len(value) < 6 for value in values)  # a tie-break
        is_typed = all(isinstance(value, float) for value in _cells(rows, column))
        layout = NO_DATES if is_count or is_typed else reading.date_format
        is_first = column == columns[0]  # a time of day that follows a date does not run on into the next
        own = ranks(sort_keys(values, lines, source, layout, reading.time_zone, order if is_first else None))
        places = own if is_first else ranks(places * len(rows) + own)
    return places


def _in_order(
    rows: Sequence[Row], lines: list[int], cases: np.ndarray, reading: Reading, source: str
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows' numbers, case by case in the order of the events, and the rows' features."""
    in_file = RowOrder(cases)
    if reading.arriving:
        return in_file.rows, features_of(rows, lines, reading, source)
    if reading.sort_by:
        order = in_file.sorted_by(_sort_ranks(rows, lines, reading, source, in_file))
        return order, features_of(rows, lines, reading, source, RowOrder(cases, np.argsort(order)))
    features = features_of(rows, lines, reading, source, in_file)
    if reading.time and not reading.unasked_time:
        return in_file.sorted_by(features[TIME]), features
    return in_file.rows, features


def _check_lone_rows(
    rows: Sequence[Row], cases: np.ndarray, first_rows: np.ndarray, ids: list[str], symbol: str
) -> None:
    """Refuse a header or totals among the cases. A data frame has no `name_cells`, and totals go by many names."""
    header = set(rows[0])
    for first in first_rows.tolist():
        if (
            ids[first] in header
            and len(header) > 1
            and stray_rows.is_header(list(rows[first].values()), list(rows[first]))
        ):
            raise InputError("this row is the header again; leave it out", rows[first].source, rows[first].line)
    if len(first_rows) < 3 or first_rows[-1] < len(cases) - 1:
        return
    last = rows[-1]
    odd_id = not ids[-1][-1].isdigit() and all(ids[first][-1].isdigit() for first in first_rows[:-1])
    if odd_id and (stray_rows.is_totals(list(last.values())) or _is_only_number(_texts(rows, symbol, required=False))):
        raise InputError("this row holds totals, and no event; leave it out", last.source, last.line)


def _is_only_number(texts: list[str]) -> bool:
    """Whether the last is a whole number, and none of the others."""
    return texts[-1].isdecimal() and not any(map(str.isdecimal, texts[:-1]))


def _by_group(rows: Sequence[Row], reading: Reading, source: str) -> Iterator[Record]:
    """It works a column at a time, and reads each distinct symbol once, since a log may have millions of rows."""
    naming, spelling = (list(column_names(asked or (), rows[0])) for asked in (reading.sequence, reading.symbol))
    lines = rows.lines if isinstance(rows, Grid) else [row.line for row in rows]
    names = [_texts(rows, column) for column in naming]
    narrow = (texts if all(map(str.isascii, texts)) else [text.translate(_NARROW) for text in texts] for texts in names)
    cases, first_rows = _numbered(zip(*narrow, strict=True))
    _check_lone_rows(rows, cases, first_rows, names[0], spelling[0])
    order, features = _in_order(rows, lines, cases, reading, source)
    spelled = (_cells(rows, column) for column in spelling)
    kinds, firsts = _numbered(zip(*(c if set(map(type, c)) == {str} else map(repr, c) for c in spelled), strict=True))
    events = [_events(rows[first], spelling, reading) for first in firsts]
    sizes = np.array(list(map(len, events)))[kinds[order]]
    sounding, bounds = order.repeat(sizes), np.append(0, np.cumsum(np.bincount(cases)))
    symbols = list(chain.from_iterable(map(events.__getitem__, kinds[order].tolist())))
    places, features = list(map(lines.__getitem__, sounding)), {name: own[sounding] for name, own in features.items()}
    spans, all_sound = np.append(0, np.cumsum(sizes))[bounds].tolist(), sizes.all()
    for (begin, end), own in zip(pairwise(bounds.tolist()), starmap(slice, pairwise(spans)), strict=True):
        first = order[begin]
        name = ", ".join([texts[first] for texts in names])
        where = source if isinstance(rows, Grid) else rows[first].source
        record = Record(symbols[own], where, name, lines[first], places[own], cells=Picked(rows, sounding[own]))
        record.features = {name: values[own] for name, values in features.items()}
        record.label = None if reading.label is None else _label(Picked(rows, order[begin:end]), reading)
        record.silent = () if all_sound else tuple(Picked(rows, order[begin:end][sizes[begin:end] == 0]))
        yield record
