"""CSV and TSV. The separator is whichever of comma, tab, semicolon and bar reveals the columns."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from ritornel.data import tables
from ritornel.data.decoding import plain_suffix, read_lines
from ritornel.data.limits import LONGEST_LINE
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError


def read(path: str, reading: Reading) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = read_lines(path, reading.encoding)
    top = list(islice(lines, tables.HEADER_SEARCH))
    if declared := re.fullmatch(r"sep=(.)\s*", top[0]):  # Excel's hint
        separator, top[0] = declared[1], "\n"
    else:
        separators = ",\t;|" if plain_suffix(path) == ".csv" else "\t,;|"
        separator = max(separators, key=lambda candidate: _fit(top, candidate, reading))
    lines = chain(top, lines)
    grid = _tab_separated(lines) if separator == "\t" else _quoted(lines, separator, path)
    yield from tables.sequences(tables.name_cells(grid, reading, path), reading, path)


def _fit(top: list[str], separator: str, reading: Reading) -> tuple[int, int]:
    """Sniffers go by the rows alone, and so split a single column of sentences at its commas."""
    rows = filter(None, csv.reader((line[: 1 << 20] for line in top), delimiter=separator, skipinitialspace=True))
    header = max(rows, key=lambda cells: tables.header_score(cells, reading), default=[])
    return tables.header_score(header, reading), len(header)


def _quoted(lines: Iterable[str], separator: str, path: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"a quotation mark is unmatched or stray ({error})", path, start) from None


def _tab_separated(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """TSV comes both with CSV's quoting and with none, where a sentence may well open with a quotation mark.

    A row is read as quoted if that is well formed and is no wider than the rows before it; otherwise as it stands.
    """
    source, ahead = iter(lines), list[str]()
    number, width = 1, 0

    def upcoming() -> Iterator[str]:
        yield from list(ahead)
        for line in islice(source, 1000):
            ahead.append(line)
            yield line

    while ahead := ahead or list(islice(source, 1)):
        plain = ahead[0].rstrip("\r\n")
        cells, used = plain.split("\t") if plain else [], 1
        if '"' in plain:
            reader = csv.reader(upcoming(), delimiter="\t", strict=True)
            with suppress(csv.Error):
                quoted = next(reader)
                swallows_rows = reader.line_num > 1 and all(line.count("\t") + 1 == width > 1 for line in ahead[:2])
                if not swallows_rows:
                    cells, used = quoted, reader.line_num
        yield number, cells
        del ahead[:used]
        number, width = number + used, max(width, len(cells))
