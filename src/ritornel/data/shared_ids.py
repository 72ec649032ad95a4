"""An id that stands in several files or sheets: one case that goes on, or several that are numbered alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from ritornel.data import tables
from ritornel.data.decoding import plain_suffix
from ritornel.data.faults import warn
from ritornel.data.reading import Reading, Record, Row
from ritornel.errors import InputError

_FIRST_NUMBER = re.compile(r"\D*0*[01](, .*)?")  # 1, 001, item1; or the first of several columns


def across_tables(records: Iterable[Record], reading: Reading, source: str) -> Iterator[Record]:
    """`records` have each been read from one table alone."""
    held = []
    by_id: dict[str | int, list[Record]] = defaultdict(list)
    for record in records:
        if not record.cells or record.rows is None or plain_suffix(record.source) == ".xes":
            yield record  # a line, a melody or a trace is whole
        else:
            held.append(record)
            by_id[record.name].append(record)
    shared = [parts for parts in by_id.values() if len(parts) > 1]
    if shared and (reading.shared_ids or _evident(shared, reading)) == "join":
        rows = {row.place: row for record in held for row in _rows(record)}
        yield from tables.sequences((rows[place] for place in sorted(rows)), reading, source)
    else:
        yield from held


def _evident(shared: list[list[Record]], reading: Reading) -> str:
    """What the ids and the times leave no doubt of."""
    first, second, *_ = shared[0]
    found = f"the id {first.name!r} is in {first.source} too"
    counted_anew = any(_FIRST_NUMBER.fullmatch(str(parts[0].name)) for parts in shared)
    ordered = bool(reading.sort_by or reading.time)
    starts = {_moments(part, reading)[0] for parts in shared for part in parts}
    starts_alike = ordered and starts in ({("0",)}, {("1",)})  # as positions do
    opens_alike = counted_anew and all(_all_equal(part.symbols[:1] for part in parts) for parts in shared)
    if starts_alike or opens_alike:
        warn(f"{found}; such cases begin anew, and are kept apart unless --shared-ids join", second.source, second.row)
        return "apart"
    if ordered and not counted_anew and not any(_overlap(parts, reading) for parts in shared):
        return "join"
    remedy = "give --shared-ids join if such a case goes on, or --shared-ids apart if each table has cases of its own"
    raise InputError(f"{found}; {remedy}", second.source, second.row)


def _rows(record: Record) -> list[Row]:
    return [*record.cells, *record.silent]


def _moments(record: Record, reading: Reading) -> list[tuple[str, ...]]:
    """The cells by which each row is sorted."""
    rows = _rows(record)
    columns = list(tables.column_names(reading.sort_by or reading.time or (), rows[0]))
    return [tuple(tables.filled(row, column) for column in columns) for row in rows]


def _overlap(parts: list[Record], reading: Reading) -> bool:
    """Whether two parts have a moment in common, as positions in two lists do, or two exports of one week."""
    moments = [set(_moments(part, reading)) for part in parts]
    return len(set().union(*moments)) < sum(map(len, moments))


def _all_equal(values: Iterable[object]) -> bool:
    return len(list(groupby(values))) == 1
