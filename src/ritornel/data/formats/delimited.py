"""CSV and TSV. The separator is whichever of comma, tab, semicolon and bar reveals the columns."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from ritornel.data import layout, tables
from ritornel.data.decoding import plain_suffix, read_lines
from ritornel.data.limits import LONGEST_LINE
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

# Ritornel's own CSV has one of these columns, and an apostrophe before each cell that a spreadsheet would run.
_OUR_COLUMN = re.compile(r"(^|[,;])(ritornel_)*(surprisal|predicted|probability|broke_at|hypothesis)([,;]|\s*$)")
_GUARD = re.compile(r"^'(?='*(?![-+][\d.,]*([eE][-+]?\d+)?\Z)[-+=@\t\r].)", re.DOTALL)


def read(path: str, reading: Reading) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = read_lines(path, reading.encoding)
    top = list(islice(lines, tables.HEADER_SEARCH))
    if declared := re.fullmatch(r"sep=(.)\s*", top[0]):  # Excel's hint
        separator, top[0] = declared[1], "\n"
    else:
        separator = separator_of(top, reading, path)
    layout.current().separators.add(separator)
    rows = grid(chain(top, lines), separator, path)
    if plain_suffix(path) == ".csv" and _OUR_COLUMN.search(top[0]):
        rows = ((line, [_GUARD.sub("", cell) for cell in cells]) for line, cells in rows)
    yield from tables.sequences(tables.name_cells(rows, reading, path), reading, path)


def separator_of(top: list[str], reading: Reading, path: str) -> str:
    return max(",\t;|" if plain_suffix(path) == ".csv" else "\t,;|", key=lambda mark: _fit(top, mark, reading))


def _fit(top: list[str], separator: str, reading: Reading) -> tuple[int, int]:
    """Sniffers go by the rows alone, and so split a single column of sentences at its commas."""
    rows = filter(None, csv.reader((line[: 1 << 20] for line in top), delimiter=separator, skipinitialspace=True))
    header = max(rows, key=lambda cells: tables.header_score(cells, reading), default=[])
    return tables.header_score(header, reading), len(header)


def grid(lines: Iterator[str], separator: str, path: str, number: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells.

    TSV comes both with CSV's quoting and with none, where a sentence may well open with a quotation mark. Its row is
    read as quoted if that is well formed and does not swallow rows of the usual width; otherwise as it stands.
    """
    tabs, ahead, width = separator == "\t", list[str](), 0

    def upcoming() -> Iterator[str]:
        yield from list(ahead)
        for line in islice(lines, 1000 if tabs else None):
            ahead.append(line)
            yield line

    while line := ahead.pop(0) if ahead else next(lines, ""):
        plain = line.rstrip("\r\n")
        cells = plain.split(separator) if plain else []
        used = 1
        if '"' in plain:
            ahead.insert(0, line)
            try:
                quoted = next(reader := csv.reader(upcoming(), delimiter=separator, strict=True))
                if reader.line_num == 1 or not all(tabs and line.count("\t") + 1 == width > 1 for line in ahead[:2]):
                    cells = quoted
                    used = reader.line_num
            except csv.Error as error:
                if not tabs:
                    raise InputError(f"a quotation mark is unmatched or stray ({error})", path, number) from None
            del ahead[:used]
        yield number, cells
        number += used
        if len(cells) > width:
            width = len(cells)
