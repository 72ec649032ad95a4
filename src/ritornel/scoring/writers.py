"""The one place that writes tables. A table arrives as frames, and text formats never hold more than one."""

from __future__ import annotations

import datetime
import io
import json
import logging
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType
from typing import Any, cast

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.core.predictor import Part
from ritornel.data import layout
from ritornel.data.decoding import COMPRESSORS, Source, plain_suffix
from ritornel.data.tables import cell_text, plain
from ritornel.errors import InputError, require_extra
from ritornel.files import check_writable, replacing, write_live
from ritornel.scoring.numerals import DIGITS, figure_rows
from ritornel.scoring.tables import EXACT, Typed, joined, with_columns
from ritornel.terminal import printable

Frames = Iterable[Part]

# Formats that are written whole, by `write(table, path)`, and the module and extra that each needs.
BINARY_WRITERS = {
    ".xlsx": "ritornel.scoring.writers:_write_xlsx",
    ".parquet": "ritornel.scoring.writers:_write_parquet",
    ".mat": "ritornel.scoring.matlab:write",
}
_NEEDS = {".xlsx": "openpyxl", ".parquet": "pyarrow"}
# A cell that only looks guarded is guarded too, because reading takes one apostrophe off.
_FORMULA = re.compile(r"'*(?![-+][\d.,]*([eE][-+]?\d+)?\Z)[-+=@\t\r].", re.DOTALL)
_CONSTANTS = {None: "", True: "true", False: "false"}
_MANY_ROWS = 500  # of a frame. Python formats fewer sooner than NumPy's calls would be made
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CELL = 1_048_576, 16_384, 32_767
_XLSX_WHOLE = 10**15  # a spreadsheet rounds whole numbers from here on, such as long ids
# What XML cannot hold or would change, and an underscore that would be taken for the start of such an escape.
_XLSX_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_output(path: Source | None, raw_cells: bool = False) -> None:
    """Fail before the work, if the table could not be written after it."""
    if raw_cells and plain_suffix(path or "") != ".csv":
        logging.getLogger("ritornel").warning("--raw-cells has no effect: only in a .csv file is a cell ever changed")
    if path is not None and path != "-":
        if (suffix := plain_suffix(path)) in _NEEDS:
            require_extra(_NEEDS[suffix], "tables")
        if suffix in BINARY_WRITERS and Path(path).suffix.lower() != suffix:
            raise InputError(f"a {suffix} file is compressed already; leave out {Path(path).suffix}", path)
        check_writable(path)


def write_table(
    table: Part | Frames, path: Source | None = None, *, raw_cells: bool = False, live: bool = False
) -> None:
    """Write in the format that the suffix names; TSV otherwise, and to standard output without a path.

    In a `.csv` file, a cell that a spreadsheet would run as a formula gets a leading apostrophe unless `raw_cells`.
    A `live` table is written in place, so that others can read each frame as it comes.
    """
    parts = cast(Frames, [table] if isinstance(table, dict) or hasattr(table, "columns") else table)
    frames = _aligned(map(_unrounded, parts))
    if path is None or path == "-":
        for text in _delimited(frames, "\t", printable if sys.stdout.isatty() else None):
            print(text, end="", flush=True)
        return
    suffix = plain_suffix(path)
    encoded = (text.encode(errors="backslashreplace") for text in _as_format(frames, suffix, raw_cells))
    if live:
        if suffix in (*BINARY_WRITERS, ".json") or Path(path).suffix.lower() in COMPRESSORS:
            raise InputError("this format cannot be read while it grows; write .tsv, .csv or .jsonl", path)
        write_live(path, encoded)
        return
    with replacing(path) as draft:
        if suffix in BINARY_WRITERS:
            resolve_name(BINARY_WRITERS[suffix])(joined(parts), draft)
            return
        with COMPRESSORS.get(Path(path).suffix.lower(), open)(draft, "wb") as file:
            for piece in encoded:
                file.write(piece)


def _as_format(frames: Frames, suffix: str, raw_cells: bool) -> Iterator[str]:
    """The text of a table, in pieces of whole rows."""
    if suffix in (".jsonl", ".ndjson"):
        for frame in frames:
            yield "".join(f"{row}\n" for row in _json_rows([frame]))
    elif suffix == ".json":
        yield "[\n" + ",\n".join(_json_rows(frames)) + "\n]\n"
    elif suffix == ".csv":
        rest = iter(frames)
        first = list(islice(rest, 1))
        yield from _delimited(chain(first, rest), _csv_separator(first), None if raw_cells else _neutralised)
    else:
        yield from _delimited(frames, "\t", None)


def _csv_separator(frames: list[Part]) -> str:
    """Semicolons, if the data had them. But a spreadsheet that expects those would misread our decimal points."""
    columns = (column for frame in frames for _, column in frame.items() if not isinstance(column, list))
    has_decimals = any(column.dtype.kind == "f" for column in columns)
    return ";" if layout.current().separators == {";"} and not has_decimals else ","


def _unrounded(frame: Part) -> Part:
    """The user's floats as objects, which are written in full. By way of text, a float32 gains no false digits."""
    if isinstance(frame, dict):
        return frame
    exact, frame = set(frame.attrs.get(EXACT, ())), frame.copy(deep=False)
    frame.attrs = {}
    for name in [name for name, kind in frame.dtypes.items() if name in exact and kind.kind == "f"]:
        frame[name] = frame[name].astype(str).where(frame[name].notna(), "nan").map(float).astype(object)
    return frame


def _aligned(frames: Frames) -> Iterator[Part]:
    columns: list[Any] = []
    for frame in frames:
        known = set(columns := columns or list(frame))
        if extra := [name for name in frame if name not in known]:
            raise InputError(f"the column {extra[0]!r} is missing from the first rows; score unlike tables separately")
        yield with_columns(frame, columns)


def _neutralised(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _values(column: pd.Series | np.ndarray | list[Any]) -> list[Any]:
    if isinstance(column, Typed) and float in set(map(type, column)):
        return [None if isinstance(value, float) and math.isnan(value) else value for value in column]
    if isinstance(column, list):
        return column
    if isinstance(column, np.ndarray):
        return (np.where(gaps, np.array(None), column) if (gaps := column != column).any() else column).tolist()
    return (column.astype(object).where(column.notna(), None) if column.hasnans else column).tolist()


def column_texts(column: pd.Series | np.ndarray | list[Any]) -> list[str]:
    kind = "O" if isinstance(column, list) else column.dtype.kind
    values = _values(column)
    if kind == "f":
        return ["" if value is None else f"{value:.{DIGITS}g}" for value in values]
    with suppress(TypeError):
        "".join(values)  # the quickest test that all are texts
        return values
    types = set(map(type, values))
    if types <= {bool, NoneType}:
        return list(map(_CONSTANTS.__getitem__, values))
    if types <= {int, str, NoneType}:
        return ["" if value is None else str(value) for value in values]
    return list(map(as_text, values))


def as_text(value: Any) -> str:
    if isinstance(value := plain(value), list | dict):
        return _json(value)
    return repr(value) if isinstance(value, float) else cell_text(value)


def _json(value: Any) -> str:
    def simpler(item: Any) -> Any:
        return str(item) if plain(item) is item else plain(item)

    return json.dumps(value, ensure_ascii=False, default=simpler)


def _delimited(frames: Frames, separator: str, guard: Callable[[str], str] | None) -> Iterator[str]:
    # Before Python 3.13, the csv module leaves a lone carriage return unquoted, and such a cell does not read back.
    marks = f'"\r\n{separator}'
    special = re.compile(f"[{marks}]")

    def quoted(cells: list[str]) -> list[str]:
        cells = list(map(guard, cells)) if guard else cells
        whole = "".join(cells)
        if not any(mark in whole for mark in marks):  # many times quicker than a search
            return cells
        return ['"' + cell.replace('"', '""') + '"' if special.search(cell) else cell for cell in cells]

    for index, frame in enumerate(frames):
        header = separator.join(quoted([str(name) for name in frame])) + "\n" if index == 0 else ""
        pieces = []
        for are_figures, run in groupby((column for _, column in frame.items()), _are_many_figures):
            if are_figures:
                pieces.append(figure_rows(list(map(np.asarray, run)), separator))
            else:
                pieces += (quoted(column_texts(column)) for column in run)
        yield header + _interleaved(pieces, separator)


def _interleaved(columns: list[list[str]], separator: str) -> str:
    """The rows' lines. One join for them all is much quicker than one for each."""
    if not columns:
        return ""
    line = ["", separator] * len(columns)
    line[-1] = "\n"
    texts = line * len(columns[0])
    for place, column in enumerate(columns):
        texts[2 * place :: len(line)] = column
    return "".join(texts)


def _are_many_figures(column: Any) -> bool:
    """Whole numbers, and floats without an infinity, need no guard and no quotes."""
    dtype = getattr(column, "dtype", None)
    is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "iuf" and not isinstance(column, list)
    return is_numeric and len(column) >= _MANY_ROWS and not np.isinf(column).any()


def _rows(frame: Part) -> Iterator[tuple[Any, ...]]:
    return zip(*(_values(column) for _, column in frame.items()), strict=True)


def _json_rows(frames: Frames) -> Iterator[str]:
    for frame in frames:
        for row in _rows(frame):
            text = _json(dict(zip(frame, row, strict=True)))
            # Some readers end a line at these.
            yield re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


def _fits_worksheet(value: Any) -> bool:
    """Whether a cell can hold it as it is, and not as text."""
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return getattr(value, "tzinfo", None) is None
    return value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < _XLSX_WHOLE)


def _number_format(name: str, column: pd.Series) -> str | None:
    """That which the column had in the user's worksheet; or for days without times, one that shows none."""
    own = layout.current().number_format(name)
    if own not in (None, "General"):
        return own
    values = [value for value in _values(column) if value is not None and not isinstance(value, str)]
    are_days = all(isinstance(value, datetime.datetime) and value.time() == datetime.time() for value in values)
    return "yyyy-mm-dd" if values and are_days else None


def _write_xlsx(table: pd.DataFrame, path: Path) -> None:
    openpyxl = require_extra("openpyxl", "tables")
    if len(table) >= _XLSX_ROWS:
        raise InputError(f"{len(table):,} rows do not fit a worksheet; write .csv or .tsv")
    if len(table.columns) > _XLSX_COLUMNS:
        raise InputError(f"{len(table.columns):,} columns do not fit a worksheet; write .csv or .tsv")
    book = openpyxl.Workbook()
    formats = [_number_format(str(name), column) for name, column in table.items()]
    for number, row in enumerate([tuple(table.columns), *_rows(_unrounded(table))], 1):
        for place, value in enumerate(row, 1):
            if _fits_worksheet(value):
                cell = book.active.cell(number, place, value)
                cell.number_format = formats[place - 1] or cell.number_format
                continue
            if len(text := as_text(value)) > _XLSX_CELL:
                raise InputError(f"a cell of {len(text):,} characters does not fit a worksheet; write .csv or .tsv")
            text = _XLSX_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
            book.active.cell(number, place, text).data_type = "s"  # text stays text, even if it opens with "="
    content = io.BytesIO()  # on a full disk, a half-written archive would complain again when it is collected
    book.save(content)
    path.write_bytes(content.getbuffer())


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    arrow = require_extra("pyarrow", "tables")
    table.attrs = {}
    for name in table.columns[table.dtypes == np.dtype(object)]:
        try:
            table[[name]].to_parquet(index=False)
        except (arrow.ArrowException, OverflowError):  # no one type holds all its values
            table[name] = [None if value is None else as_text(value) for value in _values(table[name])]
    table.to_parquet(path, index=False)
