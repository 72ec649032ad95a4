"""Excel workbooks: the first sheet that has the named columns."""

import io
import warnings
from collections.abc import Iterator

from ritornel.data import tables
from ritornel.data.decoding import open_binary
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError, require_extra


def read(path: str, reading: Reading) -> Iterator[Record]:
    openpyxl = require_extra("openpyxl", "tables")
    with open_binary(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles, which do not matter here
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
            sheets = [list(sheet.iter_rows(values_only=True)) for sheet in book.worksheets]
    except Exception as error:  # a damaged workbook fails in the zip, XML or cell layer, each in its own way
        raise InputError(f"not a readable xlsx workbook ({error})", path) from None

    def fit(rows: list[tuple]) -> int:
        return max((tables.header_score(cells, reading) for cells in rows[: tables.HEADER_SEARCH]), default=-1)

    grid = enumerate(max(sheets, key=fit, default=[]), 1)
    yield from tables.sequences(tables.name_cells(grid, reading, path), reading, path)
