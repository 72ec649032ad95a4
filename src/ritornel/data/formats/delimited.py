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

_LONG_LINE = 1 << 20  # characters; no title or header is longer


def read(path: str, reading: Reading) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = read_lines(path, reading.encoding)
    top = []
    for line in islice(lines, tables.HEADER_SEARCH):
        top.append(line)
        if len(line) > _LONG_LINE:
            break
    if declared := re.fullmatch(r"sep=(.)\s*", top[0]):  # Excel's hint
        separator, top[0] = declared[1], "\n"
    else:
        separators = ",\t;|" if plain_suffix(path) == ".csv" else "\t,;|"
        separator = max(separators, key=lambda candidate: _fit(top, candidate, reading))
    lines = _not_too_wide(chain(top, lines), separator, path)
    grid = _tab_separated(lines) if separator == "\t" else _quoted(lines, separator, path)
    yield from tables.sequences(tables.name_cells(grid, reading, path), reading, path)


def _fit(top: list[str], separator: str, reading: Reading) -> tuple[int, int]:
    rows = []
    with suppress(csv.Error):
        starts = (line[:_LONG_LINE] for line in top)
        rows = [cells for cells in csv.reader(starts, delimiter=separator, skipinitialspace=True) if cells]
    header = max(rows, key=lambda cells: tables.header_score(cells, reading), default=[])
    return tables.header_score(header, reading), len(header)


def _not_too_wide(lines: Iterable[str], separator: str, path: str) -> Iterator[str]:
    """Counts before splitting, since a list of cells takes many times the memory of its line."""
    quoted = False  # whether a cell may have been left open by an earlier line
    for number, line in enumerate(lines, 1):
        quoted = quoted or '"' in line
        if len(line) > _LONG_LINE and not quoted:
            tables.check_columns(line.count(separator) + 1, path, number)
        yield line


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

    while ahead or any(upcoming()):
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
