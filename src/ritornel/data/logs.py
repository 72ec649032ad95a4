"""A table with a row for each event becomes a sequence for each case, with its times and attributes."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, pairwise, starmap
from typing import Any

import numpy as np

from ritornel import progress
from ritornel.data import stray_rows
from ritornel.data.attributes import TIME, as_numbers, doubtful_thousand, feature_name, loosely
from ritornel.data.cells import as_symbols, cell, cell_text, clean, column_names, filled, find_column, label_of, plain
from ritornel.data.dates import readable
from ritornel.data.faults import warn
from ritornel.data.grid import Grid, Picked
from ritornel.data.limits import LONGEST_SYMBOL
from ritornel.data.ordering import NO_DATES, OR_DECIMALS, as_seconds, ranks, sort_keys
from ritornel.data.reading import Reading, Record, Row
from ritornel.data.row_order import RowOrder
from ritornel.errors import InputError

_NARROW = str.maketrans("０１２３４５６７８９", "0123456789")  # a case is the same, whichever keyboard typed its number
_DATE = re.compile(r"(\d+[-/.]\d+[-/.]\d+|[^:]*[A-Za-z]{3}[^:]*)( 00:00:00)?")  # a workbook's has that time
_CLOCK = re.compile(r"\d\d?:\d\d")


def _events(row: Row, columns: list[str], reading: Reading) -> list[str]:
    """The symbols of a row: most often one, which for several columns is their cells with `+` between them."""
    if len(columns) > 1:
        parts = [re.sub(r"[+\\]", r"\\\g<0>", filled(row, column, required=False)) for column in columns]
        return ["+".join(parts) if any(parts) else filled(row, columns[0])]
    if isinstance(value := cell(row, columns[0]), list):
        return as_symbols(value, reading, row.source, row.line)
    text = filled(row, columns[0], required=not reading.split_cells)
    if reading.split_cells or reading.cuts_symbols:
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
    texts = list(map(str.strip, texts) if all(map(str.isascii, texts)) else map(clean, texts))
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

        if reading.currency and reading.date_format != NO_DATES and (odd := doubtful_thousand(distinct)) is not None:
            cause = f"cannot tell whether the point in {distinct[odd]!r} marks thousands or decimals"
            raise InputError(f"{cause}; {OR_DECIMALS}", source, lines[firsts[odd]])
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
    keys = [_texts(rows, column) for column in columns]
    if len(keys) > 1 and _DATE.fullmatch(keys[0][0]) and _CLOCK.match(keys[1][0]):  # only together do they show a fall
        keys[:2] = [[f"{day.removesuffix(' 00:00:00')} {clock}" for day, clock in zip(*keys[:2], strict=True)]]
        del columns[1]
    places = np.zeros(len(rows), np.int64)
    for column, values in zip(columns, keys, strict=True):
        is_count = len(columns) > 1 and all(value.isdecimal() and len(value) < 6 for value in values)  # a tie-break
        is_typed = all(isinstance(value, float) for value in _cells(rows, column))
        layout = NO_DATES if is_count or is_typed else reading.date_format
        is_first = column == columns[0]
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
    rows: Sequence[Row], cases: np.ndarray, first_rows: np.ndarray, ids: list[str], symbol: str, reading: Reading
) -> None:
    """Refuse a header, totals or a footer among the cases. A data frame has no `name_cells`, and footers vary."""
    header = set(rows[0])
    for first in first_rows.tolist():
        if ids[first] in header or ids[first] in stray_rows.TOTAL_LABELS:
            row = rows[first]
            if len(header) > 1 and stray_rows.is_header(list(row.values()), list(row)):
                raise InputError("this row is the header again; leave it out", row.source, row.line)
            if ids[first] not in header and stray_rows.is_totals(list(row.values())):
                raise InputError("this row holds totals, and no event; leave it out", row.source, row.line)
    if reading.arriving:  # a few rows show too little of what is usual
        return
    odd = stray_rows.unlike_the_others([ids[first] for first in first_rows.tolist()])[cases]
    stands_alone = not (odd[1:] & (np.diff(cases) == 0)).any()
    if not odd.any() or not stands_alone or 2 * odd.sum() >= len(odd):
        return
    symbols = np.array(_texts(rows, symbol, required=False), object)
    if set(symbols[odd]).isdisjoint(chain(symbols[~odd], reading.spelling.known)):
        row = rows[int(odd.argmax())]
        cause = "this row may be a footer or totals, as neither its case nor its symbol is like any other"
        remedy = "leave it out, or give --as-text to read every row"
        raise InputError(f"{cause}; {remedy}", row.source, row.line)


def cases_of(rows: Sequence[Row], reading: Reading, source: str) -> Iterator[Record]:
    """It works a column at a time, and reads each distinct symbol once, since a log may have millions of rows."""
    naming, spelling = (list(column_names(asked or (), rows[0])) for asked in (reading.sequence, reading.symbol))
    lines = rows.lines if isinstance(rows, Grid) else [row.line for row in rows]
    names = [_texts(rows, column) for column in naming]
    narrow = (texts if all(map(str.isascii, texts)) else [text.translate(_NARROW) for text in texts] for texts in names)
    cases, first_rows = _numbered(zip(*narrow, strict=True))
    if not reading.as_text:
        _check_lone_rows(rows, cases, first_rows, names[0], spelling[0], reading)
    order, features = _in_order(rows, lines, cases, reading, source)
    spelled = (_cells(rows, column) for column in spelling)
    kinds, firsts = _numbered(zip(*(c if set(map(type, c)) == {str} else map(repr, c) for c in spelled), strict=True))
    events = [_events(rows[first], spelling, reading) for first in firsts]
    sizes = np.array(list(map(len, events)))[kinds[order]]
    sounding, bounds = order.repeat(sizes), np.append(0, np.cumsum(np.bincount(cases)))
    symbols = list(chain.from_iterable(map(events.__getitem__, kinds[order].tolist())))
    places, features = list(map(lines.__getitem__, sounding)), {name: own[sounding] for name, own in features.items()}
    spans, all_sound = np.append(0, np.cumsum(sizes))[bounds].tolist(), sizes.all()
    each_case = zip(pairwise(bounds.tolist()), starmap(slice, pairwise(spans)), strict=True)
    for (begin, end), own in progress.counted(each_case, len(first_rows), "cases"):
        first = order[begin]
        name = ", ".join([texts[first] for texts in names])
        where = source if isinstance(rows, Grid) else rows[first].source
        record = Record(symbols[own], where, name, lines[first], places[own], cells=Picked(rows, sounding[own]))
        record.features = {name: values[own] for name, values in features.items()}
        record.label = None if reading.label is None else label_of(Picked(rows, order[begin:end]), reading)
        record.silent = () if all_sound else tuple(Picked(rows, order[begin:end][sizes[begin:end] == 0]))
        yield record
