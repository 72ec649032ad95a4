"""The columns of an XES log, as pm4py names them. A table that has them is read as the log itself is."""

from collections.abc import Collection

from ritornel.data.reading import Reading

CASE, ACTIVITY, TIME = "case:concept:name", "concept:name", "time:timestamp"
STANDARD = "lifecycle:transition", "org:resource", "org:role", "org:group", "cost:total"


def with_standard_attributes(reading: Reading, header: Collection[str]) -> Reading:
    """Unless it names attributes of its own."""
    if reading.attributes is not None:
        return reading
    reading = reading.model_copy(update={"attributes": tuple(name for name in STANDARD if name in header)})
    if TIME in header and not reading.time:
        return reading.model_copy(update={"time": TIME, "unasked_time": True})
    return reading


def for_table(reading: Reading, header: Collection[str]) -> Reading:
    """Where no column is named, those of XES are taken, if the table has them."""
    if CASE in header and ACTIVITY in header and not (reading.symbol or reading.text or reading.input):
        reading = reading.model_copy(update={"sequence": CASE, "symbol": ACTIVITY, "as_xes": True})
    return with_standard_attributes(reading, header) if reading.as_xes and reading.symbol else reading
