"""Excel workbooks: the first sheet that has the named columns."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ritornel.data import tables
from ritornel.data.archives import open_archive
from ritornel.data.decoding import open_binary
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError, require_extra

MOST_ROWS = 1_048_576  # in a worksheet

# XML cannot hold most control codes, so a workbook spells them out, and likewise an underscore that would mislead.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
# openpyxl gives the same None for this as for an empty cell.
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read(path: str, reading: Reading) -> Iterator[Record]:
    openpyxl = require_extra("openpyxl", "tables")
    with open_binary(path) as stream:
        content = stream.read()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old .xls workbook, or has a password; save it as plain .xlsx or CSV", path)
    try:
        # openpyxl warns of styles, which do not matter here.
        with open_archive(content, path) as archive, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheet = max(book.worksheets, key=lambda sheet: _fit(sheet, reading))
            rows = list(tables.name_cells(_grid(sheet, path), reading, path))
            _warn_of_formulas(archive, path)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or cell layer, each in its own way
        raise InputError(f"not a readable xlsx workbook ({' '.join(str(error).split())[:160]})", path) from None
    yield from tables.sequences(rows, reading, path)


def _values(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    return iter(sheet.iter_rows(values_only=True))


def _fit(sheet: Any, reading: Reading) -> tuple[int, bool]:
    """Among equals, a sheet that is shown comes before a hidden one, which is often an older copy."""
    filled = (cells for cells in islice(_values(sheet), MOST_ROWS) if any(cell is not None for cell in cells))
    scores = (tables.header_score(cells, reading) for cells in islice(filled, tables.HEADER_SEARCH))
    return max(scores, default=-1), sheet.sheet_state == "visible"


def _grid(sheet: Any, path: str) -> Iterator[tuple[int, list[Any]]]:
    for number, cells in enumerate(_values(sheet), 1):
        if number > MOST_ROWS:
            raise InputError(f"a row lies beyond the {MOST_ROWS:,} that a worksheet can have", path)
        if cells:
            yield number, [_unescaped(cell) if isinstance(cell, str) else cell for cell in cells]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def _warn_of_formulas(archive: zipfile.ZipFile, path: str) -> None:
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (cell := _UNCALCULATED.search(archive.read(name))):
            logging.getLogger("ritornel").warning(
                f"{path}: formulas such as that in {cell[1].decode()} have no saved value, and are read as empty; "
                "open the workbook in a spreadsheet and save it"
            )
            return
