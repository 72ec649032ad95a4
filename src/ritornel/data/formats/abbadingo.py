"""The files of the Abbadingo and PAutomaC competitions, which FlexFringe reads too.

The first line counts the strings and the symbols. Each other line has a label (not in PAutomaC), a length and symbols.
"""

import re
from collections.abc import Iterator, Sequence

from ritornel.data import tables
from ritornel.data.decoding import read_lines
from ritornel.data.faults import warn
from ritornel.data.reading import Reading, Record, Row
from ritornel.errors import InputError

HEADER = re.compile(r"\s*(\d{1,12})(?::\S+)?[ \t]+(\d{1,12})(:\S+)?[ \t]*$", re.MULTILINE)


def fitting(rows: Sequence[Sequence[str]], lead: int) -> list[bool]:
    """Whether each row's length is the last of its `lead` first fields. FlexFringe puts attributes after a colon."""
    return [len(row) >= lead and row[lead - 1].partition(":")[0] == str(len(row) - lead) for row in rows]


def read(path: str, reading: Reading) -> Iterator[Record]:
    lines = {number: line for number, line in enumerate(read_lines(path, reading.encoding), 1) if line.strip()}
    if not (header := HEADER.match(lines.pop(min(lines, default=0), "").strip())):
        raise InputError("the first line must count the strings and the symbols", path)
    rows = [line.split() for line in lines.values()]
    lead = max(2, 1, key=lambda lead: sum(fitting(rows, lead)))
    if wrong := [number for number, fits in zip(lines, fitting(rows, lead), strict=True) if not fits]:
        cause = "the length that the line states is not its number of symbols, as in an Abbadingo or PAutomaC file"
        raise InputError(f"{cause}; mend it, or give --as-text if this is plain text", path, wrong[0])
    if len(rows) != int(header[1]):
        counts = f"the first line counts {int(header[1]):,} strings, and there are {len(rows):,}"
        warn(f"read as an Abbadingo or PAutomaC file, though {counts}; --as-text reads it as plain lines", path)
    labels = [row[0].partition(":")[0] for row in rows] if lead == 2 else []
    if reading.label and not labels:
        raise InputError("a PAutomaC file has no labels", path)
    if reading.label and "-1" in labels and set(labels) != {"-1", "1"}:
        raise InputError("the label is -1, which stands for unknown", path, list(lines)[labels.index("-1")])
    accepts = "1" in labels and set(labels) <= {"1", "0", "-1"}  # other labels name kinds of example
    if len(set(labels)) > 1 and not accepts and not reading.label:
        warn("its strings are read alike, whatever their labels; to learn those, train with --label label", path)
    for index, (number, row) in enumerate(zip(lines, rows, strict=True)):
        words = [word.partition(":")[0] for word in row[lead:]] if header[3] else row[lead:]
        cells = ({reading.label or "label": labels[index]} if labels else {}) | {"text": " ".join(words)}
        symbols, label = tables.as_symbols(words, reading, path, number), labels[index] if reading.label else None
        record = Record(symbols, path, number, number, cells=[Row(cells.items(), path, number)], label=label)
        record.counterexample = accepts and labels[index] != "1"
        yield record
