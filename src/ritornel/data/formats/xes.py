"""XES event logs (IEEE 1849), read as a table with a row per event and pm4py's names for the columns."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ritornel.data import tables
from ritornel.data.decoding import open_binary
from ritornel.data.markup import elements, line_of
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

CASE, ACTIVITY = "case:concept:name", "concept:name"


def read(path: str, reading: Reading) -> Iterator[Record]:
    """A trace is a sequence of its events' activities, in the file's order, unless `reading` names other columns."""
    if not reading.symbol:
        reading = reading.model_copy(update={"text": None, "sequence": CASE, "symbol": ACTIVITY})
    rows: list[tables.Row] = []
    with open_binary(path) as stream:
        for number, element in enumerate(elements(stream, path, "trace"), 1):
            if element.tag == "trace":
                case = {CASE: str(number)} | _attributes(element, "case:")
                rows += [(line_of(event), case | _attributes(event)) for event in element.findall("event")]
                element.clear()
    if not rows:
        raise InputError("there is no <trace> with an <event>", path)
    blank = dict.fromkeys((column for _, cells in rows for column in cells), "")
    yield from tables.sequences(((line, blank | cells) for line, cells in rows), reading, path)


def _attributes(element: Element, prefix: str = "") -> dict[str, str]:
    return {prefix + child.attrib["key"]: child.get("value", "") for child in element if "key" in child.attrib}
