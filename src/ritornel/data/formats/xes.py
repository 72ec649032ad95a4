"""XES event logs (IEEE 1849), read as a table with a row per event and pm4py's names for the columns."""

import re
from collections.abc import Collection, Iterator
from xml.etree.ElementTree import Element

from ritornel.data import tables
from ritornel.data.decoding import open_binary
from ritornel.data.faults import warn
from ritornel.data.markup import elements, line_of
from ritornel.data.reading import Reading, Record, Row
from ritornel.data.xes_columns import ACTIVITY, CASE, STANDARD, TIME, with_standard_attributes
from ritornel.errors import InputError


def read(path: str, reading: Reading) -> Iterator[Record]:
    """A trace is a sequence of its events' activities, in the file's order, unless `reading` names other columns."""
    rows: list[Row] = []
    names: set[str] = set()
    with open_binary(path) as stream:
        for number, element in enumerate(elements(stream, path, "trace"), 1):
            if element.tag == "trace":
                case = Row({CASE: str(number)} | _attributes(element, "case:"), path, line_of(element))
                if (name := tables.filled(case, CASE, required=False)) in names:  # their events would run together
                    raise InputError(f"two traces are named {name!r}", path, case.line)
                names.add(name)
                for event in element.findall("event"):  # what an event says of its case counts for less than the trace
                    rows.append(Row(case | _attributes(event) | case, path, line_of(event)))
                element.clear()
    if not rows:
        raise InputError("there is no <trace> with an <event>", path)
    if empty := len(names) - len({row[CASE] for row in rows}):
        warn(f"left out {empty:,} trace(s) without events", path)
    blank = dict.fromkeys((column for row in rows for column in row), "")
    tables.check_columns(len(blank), path)
    # A model that was trained on a table remembers that table's columns, which this log need not have.
    if not reading.symbol or not (reading.columns_named or tables.header_score(list(blank), reading) == 2):
        own = {name: TIME for name in ("sort_by", "time") if reading.symbol and getattr(reading, name)}
        reading = reading.model_copy(update={"text": None, "sequence": CASE, "symbol": ACTIVITY, **own})
        declared = [list(_classifier_keys(one.get("keys", ""), blank)) for one in element.findall("classifier")]
        _check_classifiers(declared, blank, reading, path)
    rows = [Row(blank | row, path, row.line) for row in rows]
    yield from tables.sequences(rows, with_standard_attributes(reading, blank), path)


def _check_classifiers(declared: list[list[str]], known: Collection[str], reading: Reading, path: str) -> None:
    """A log's first classifier says what its events are. Training must be told if that is not what it would read."""
    if not declared or declared[0] in ([], [ACTIVITY]):
        return
    keys = declared[0]
    remedy = f"for the log's classifier, give --sequence {CASE} --symbol '{','.join(keys)}'"
    is_read_anyway = ACTIVITY in keys and set(keys) <= {ACTIVITY, *STANDARD}  # as the symbol and its attributes
    is_settled = reading.spelling.known or [ACTIVITY] in declared  # by a model that is trained, or by the log
    if is_read_anyway or is_settled or not set(keys) <= set(known):
        warn(f"the symbol is {ACTIVITY}; {remedy}", path)
    else:
        raise InputError(f"cannot tell which attribute is the symbol; {remedy}, or else --symbol {ACTIVITY}", path)


def _classifier_keys(keys: str, known: Collection[str]) -> Iterator[str]:
    """A key with spaces is in quotes, or else is told by the log's having an attribute of that name."""
    words = [word.strip("'") for word in re.findall(r"'.*?'|\S+", keys)]
    while words:
        size = next((size for size in range(1, len(words) + 1) if " ".join(words[:size]) in known), 1)
        yield " ".join(words[:size])
        del words[:size]


def _attributes(element: Element, prefix: str = "") -> dict[str, str]:
    return {prefix + child.attrib["key"]: child.get("value", "") for child in element if "key" in child.attrib}
