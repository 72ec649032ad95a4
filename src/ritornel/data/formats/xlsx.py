"""Excel workbooks: the first sheet that has the named columns."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ritornel.data import tables
from ritornel.data.decoding import open_archive, read_bytes
from ritornel.data.faults import unreadable, warn
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError, require_extra

MOST_ROWS = 1_048_576  # in a worksheet

# XML cannot hold most control codes, so a workbook spells them out, and likewise an underscore that would mislead.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
# openpyxl gives the same None for this as for an empty cell.
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read(path: str, reading: Reading) -> Iterator[Record]:
    openpyxl = require_extra("openpyxl", "tables")
    if (content := read_bytes(path)).startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old .xls workbook, or has a password; save it as plain .xlsx or CSV", path)
    with unreadable("xlsx workbook", path), warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles
        archive = open_archive(content, path)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheet = max(book.worksheets, key=lambda sheet: _fit(sheet, reading, path))
        rows = list(tables.name_cells(_grid(sheet, path), reading, path))
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if formula := next(filter(None, map(_UNCALCULATED.search, sheets)), None):
            cause = f"formulas such as that in {formula[1].decode()} have no saved value, and are read as empty"
            warn(f"{cause}; open the workbook in a spreadsheet and save it", path)
    return tables.sequences(rows, reading, path)


def _fit(sheet: Any, reading: Reading, path: str) -> tuple[int, bool]:
    """Among equals, a sheet that is shown comes before a hidden one, which is often an older copy."""
    scores = (tables.header_score(cells, reading) for _, cells in islice(_grid(sheet, path), tables.HEADER_SEARCH))
    return max(scores, default=-1), sheet.sheet_state == "visible"


def _grid(sheet: Any, path: str) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > MOST_ROWS:
            raise InputError(f"a row lies beyond the {MOST_ROWS:,} that a worksheet can have", path)
        if any(cell is not None for cell in cells):
            yield number, [_unescaped(cell) if isinstance(cell, str) else cell for cell in cells]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
