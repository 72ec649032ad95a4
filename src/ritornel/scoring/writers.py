"""The one place that writes tables. A table arrives as frames, and text formats never hold more than one."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

import numpy as np
import pandas as pd

from ritornel.data.decoding import COMPRESSORS, Source, plain_suffix
from ritornel.data.tables import cell_text, find_column
from ritornel.errors import InputError, require_extra
from ritornel.files import check_writable, replacing
from ritornel.terminal import printable

Frames = Iterable[pd.DataFrame]

# Formats that are written whole, by `write(frames, path)`, and the module and extra that each needs.
BINARY_WRITERS = {
    ".xlsx": "ritornel.scoring.writers:_write_xlsx",
    ".parquet": "ritornel.scoring.writers:_write_parquet",
    ".mat": "ritornel.scoring.matlab:write",
}
_NEEDS = {".xlsx": "openpyxl", ".parquet": "pyarrow"}
_FORMULA = re.compile(r"(?![-+][\d.,]*([eE][-+]?\d+)?\Z)[-+=@\t\r].", re.DOTALL)
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CELL = 1_048_576, 16_384, 32_767
_XLSX_WHOLE = 10**15  # a spreadsheet rounds whole numbers from here on, such as long ids
# What XML cannot hold or would change, and an underscore that would be taken for the start of such an escape.
_XLSX_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_output(path: Source | None) -> None:
    """Fail before the work, if the table could not be written after it."""
    if path is not None and path != "-":
        if (suffix := plain_suffix(path)) in _NEEDS:
            require_extra(_NEEDS[suffix], "tables")
        check_writable(path)


def write_table(table: pd.DataFrame | Frames, path: Source | None = None, *, raw_cells: bool = False) -> None:
    """Write in the format that the suffix names; TSV otherwise, and to standard output without a path.

    In a `.csv` file, a cell that a spreadsheet would run as a formula gets a leading apostrophe unless `raw_cells`.
    """
    frames = _aligned([table] if isinstance(table, pd.DataFrame) else table)
    if path is None or path == "-":
        _write_delimited(frames, sys.stdout, "\t", printable if sys.stdout.isatty() else None)
        return
    suffix = plain_suffix(path)
    with replacing(path) as draft:
        if suffix in BINARY_WRITERS:
            resolve_name(BINARY_WRITERS[suffix])(frames, draft)
            return
        opener = COMPRESSORS.get(Path(path).suffix.lower(), open)
        with opener(draft, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if suffix in (".jsonl", ".ndjson"):
                file.writelines(f"{row}\n" for row in _json_rows(frames))
            elif suffix == ".json":
                file.write("[\n" + ",\n".join(_json_rows(frames)) + "\n]\n")
            elif suffix == ".csv":
                _write_delimited(frames, file, ",", None if raw_cells else _neutralised)
            else:
                _write_delimited(frames, file, "\t", None)


def ranked(frames: Frames, column: str) -> pd.DataFrame:
    """The whole table, with the highest values of `column` first."""
    table = pd.concat(frames, ignore_index=True)
    return table.sort_values(find_column(column, table.columns, "--sort"), ascending=False, kind="stable")


def _aligned(frames: Frames) -> Iterator[pd.DataFrame]:
    columns = None
    for frame in frames:
        columns = frame.columns if columns is None else columns
        if extra := [name for name in frame.columns if name not in columns]:
            raise InputError(f"the column {extra[0]!r} is missing from the first rows; score unlike tables separately")
        yield frame.reindex(columns=columns)


def _neutralised(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _values(column: pd.Series) -> list[Any]:
    return (column.astype(object).where(column.notna(), None) if column.hasnans else column).tolist()


def _texts(column: pd.Series) -> list[str]:
    if column.dtype.kind == "f":
        return ["" if value is None else f"{value:.8g}" for value in _values(column)]
    return [value if type(value) is str else _text(value) for value in _values(column)]


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if type(value) is list else cell_text(value)


def _write_delimited(frames: Frames, file: IO[str], separator: str, guard: Callable[[str], str] | None) -> None:
    # Before Python 3.13, the csv module leaves a lone carriage return unquoted, and such a cell does not read back.
    special = re.compile(f'["\r\n{separator}]')

    def quoted(cells: list[str]) -> list[str]:
        cells = list(map(guard, cells)) if guard else cells
        if not special.search("".join(cells)):
            return cells
        return ['"' + cell.replace('"', '""') + '"' if special.search(cell) else cell for cell in cells]

    for index, frame in enumerate(frames):
        if index == 0:
            file.write(separator.join(quoted([str(name) for name in frame.columns])) + "\n")
        columns = [quoted(_texts(column)) for _, column in frame.items()]
        file.write("".join(separator.join(row) + "\n" for row in zip(*columns, strict=True)))


def _rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    return zip(*(_values(column) for _, column in frame.items()), strict=True)


def _json_rows(frames: Frames) -> Iterator[str]:
    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)

    for frame in frames:
        for row in _rows(frame):
            text = json.dumps(dict(zip(frame.columns, row, strict=True)), ensure_ascii=False, default=plain)
            # Some readers end a line at these.
            yield re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


def _write_xlsx(frames: Frames, path: Path) -> None:
    openpyxl = require_extra("openpyxl", "tables")
    table = pd.concat(frames)
    if len(table) >= _XLSX_ROWS:
        raise InputError(f"{len(table):,} rows do not fit a worksheet; write .csv or .tsv")
    if len(table.columns) > _XLSX_COLUMNS:
        raise InputError(f"{len(table.columns):,} columns do not fit a worksheet; write .csv or .tsv")
    book = openpyxl.Workbook()
    for number, row in enumerate([tuple(table.columns), *_rows(table)], 1):
        for place, value in enumerate(row, 1):
            if not isinstance(value, str | list | dict) and not (type(value) is int and abs(value) >= _XLSX_WHOLE):
                book.active.cell(number, place, value)
                continue
            if len(text := _text(value)) > _XLSX_CELL:
                raise InputError(f"a cell of {len(text):,} characters does not fit a worksheet; write .csv or .tsv")
            text = _XLSX_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
            book.active.cell(number, place, text).data_type = "s"  # text stays text, even if it opens with "="
    content = io.BytesIO()  # on a full disk, a half-written archive would complain again when it is collected
    book.save(content)
    path.write_bytes(content.getbuffer())


def _write_parquet(frames: Frames, path: Path) -> None:
    require_extra("pyarrow", "tables")
    table = pd.concat(frames, ignore_index=True).infer_objects()
    mixed = {name: _texts(column) for name, column in table.items() if column.dtype == object}
    table.assign(**mixed).to_parquet(path, index=False)  # type: ignore[arg-type]
