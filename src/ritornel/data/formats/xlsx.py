"""Excel workbooks: every sheet that has the named columns, each as a table of its own."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ritornel.data import layout, tables
from ritornel.data.decoding import open_archive, read_bytes
from ritornel.data.faults import unreadable, warn
from ritornel.data.reading import Reading, Record, Row
from ritornel.errors import InputError, require_extra

MOST_ROWS = 1_048_576  # in a worksheet

# XML cannot hold most control codes, so a workbook spells them out, and likewise an underscore that would mislead.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
# openpyxl gives the same None for a formula without a value as for an empty cell. XlsxWriter saves 0 in its place.
_FORMULA = rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>%b</v>)?</c>'
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')  # openpyxl's quick reader leaves these out
_FORMATTED_ROWS = 200  # from which the number formats of the columns are taken
_TO_BE_CALCULATED = b'fullCalcOnLoad="1"'
_PADDING = r"0(?:\\?[- ]?0)+"  # a number format such as 00000 or 000-0000


def read(path: str, reading: Reading) -> Iterator[Record]:
    openpyxl = require_extra("openpyxl", "tables")
    if (content := read_bytes(path)).startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old .xls workbook, or has a password; save it as plain .xlsx or CSV", path)
    found = []
    with unreadable("xlsx workbook", path), warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles
        archive = open_archive(content, path)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        padded = bool(re.search(f'formatCode="{_PADDING}"'.encode(), _part(archive, "xl/styles.xml")))
        sheets = _sheets_of_data(book.worksheets, reading, path)
        for sheet in sheets:
            source = path if len(sheets) == 1 else f"{path} [{sheet.title}]"
            lines = _filled_down(_grid(sheet, source, padded), _part(archive, sheet._worksheet_path))
            rows = list(tables.name_cells(lines, reading, source))
            if rows:
                _check_formulas(archive, sheet, rows[0], reading)
                _note_number_formats(sheet, rows[0])
                found.append(tables.sequences(rows, reading, source))
    return chain.from_iterable(found) if found else tables.sequences([], reading, path)


def _sheets_of_data(sheets: list[Any], reading: Reading, path: str) -> list[Any]:
    """Those that have the most of the named columns. A hidden one is often an older copy, and yields to one shown."""
    tops = {sheet: [cells for _, cells in islice(_grid(sheet, path), tables.HEADER_SEARCH)] for sheet in sheets}
    filled = [sheet for sheet in sheets if tops[sheet]] or sheets[:1]

    def fit(sheet: Any) -> tuple[int, bool]:
        scores = (tables.header_score(cells, reading) for cells in tops[sheet])
        return max(scores, default=0), sheet.sheet_state == "visible"

    best = max(filled, key=fit)
    chosen = [sheet for sheet in filled if fit(sheet) == fit(best)]
    if not fit(best)[0] and not reading.as_text:  # no column is named, so the first sheet's header stands for them
        chosen = [sheet for sheet in chosen if tops[sheet][:1] == tops[best][:1]]
    if left := [repr(sheet.title) for sheet in filled if sheet not in chosen]:
        warn(f"left out the sheet(s) that are hidden or lack the columns: {', '.join(left)}", path)
    return chosen


def _note_number_formats(sheet: Any, first: Row) -> None:
    formats = layout.current().number_formats
    for row in sheet.iter_rows(min_row=first.line, max_row=first.line + _FORMATTED_ROWS):
        for column, cell in zip(first, row, strict=False):
            if cell.value is not None and not isinstance(cell.value, str):
                formats[column].add(cell.number_format)


def _part(archive: zipfile.ZipFile, name: str) -> bytes:
    return archive.read(name) if name in archive.namelist() else b""


def _check_formulas(archive: zipfile.ZipFile, sheet: Any, first: Row, reading: Reading) -> None:
    """A script writes formulas without their values. Nothing can be made of those in a column that is read."""
    from openpyxl.utils import get_column_letter

    content = _part(archive, sheet._worksheet_path)
    if b"</f>" not in content:
        return
    stand_in = b"0?" if _TO_BE_CALCULATED in _part(archive, "xl/workbook.xml") else b""
    rows = {column.decode(): int(row) for column, row in reversed(re.findall(_FORMULA % stand_in, content))}
    needed = {get_column_letter(place + 1) for place in tables.places_of(reading.columns, list(first))}
    remedy = "open the workbook in a spreadsheet and save it"
    for column in sorted(rows):
        if column in needed or len(first) == 1:
            raise InputError(f"the formula in {column}{rows[column]} has no saved value; {remedy}", first.source)
    if rows:
        warn(f"formulas such as that in {min(rows)}{rows[min(rows)]} have no saved value; {remedy}", first.source)


def _grid(sheet: Any, path: str, padded: bool = False) -> Iterator[tuple[int, list[Any]]]:
    """`padded` says that some numbers may be shown with leading zeros, which it takes longer to look for."""
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    for number, row in enumerate(sheet.iter_rows(values_only=not padded), 1):
        if number > MOST_ROWS:
            raise InputError(f"a row lies beyond the {MOST_ROWS:,} that a worksheet can have", path)
        cells = list(map(_as_shown, row)) if padded else row
        if any(cell is not None for cell in cells):
            yield number, [_unescaped(cell) if isinstance(cell, str) else cell for cell in cells]


def _filled_down(lines: Iterator[tuple[int, list[Any]]], content: bytes) -> Iterator[tuple[int, list[Any]]]:
    """A merged cell has its value in each of its rows. `content` is the sheet's XML."""
    from openpyxl.utils import column_index_from_string

    starting = defaultdict(list)
    for column, top, bottom in _MERGED.findall(content):
        starting[int(top)].append((column_index_from_string(column.decode()) - 1, int(bottom)))
    reaching: list[tuple[int, int, Any]] = []  # the place, last row and value of each merged cell from above
    for number, cells in lines:
        reaching = [(place, bottom, value) for place, bottom, value in reaching if bottom >= number]
        for place, _, value in reaching:
            cells += [None] * (place + 1 - len(cells))
            cells[place] = value
        reaching += [(place, bottom, cells[place]) for place, bottom in starting.get(number, ()) if place < len(cells)]
        yield number, cells


def _as_shown(cell: Any) -> Any:
    """A code such as 02134 is the text that the sheet shows."""
    if type(cell.value) is not int or cell.value < 0 or not re.fullmatch(_PADDING, cell.number_format):
        return cell.value
    shape = cell.number_format.replace("\\", "")
    digits = str(cell.value).zfill(shape.count("0"))
    surplus = len(digits) - shape.count("0")
    return digits[:surplus] + shape.replace("0", "{}").format(*digits[surplus:])


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
