"""A table's cells as text and as symbols, and its columns by name."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ritornel.data.attributes import loosely
from ritornel.data.limits import LONGEST_SYMBOL, check_symbols
from ritornel.data.reading import Columns, Label, Reading, Row
from ritornel.data.spelling import without_end_marks
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError, unknown_name


def plain(value: Any) -> Any:
    """An array, a tensor or an element of one as the list or number that it holds."""
    if not hasattr(value, "tolist") or getattr(getattr(value, "dtype", None), "kind", "") == "M":
        return value  # NumPy would make a number of a time
    if is_single_precision(getattr(value, "dtype", None)):
        return np.array(value.tolist(), str(value.dtype)[-7:].lower()).astype(str).astype(float).tolist()
    return value.tolist()


def is_single_precision(dtype: object) -> bool:
    """Or half. Such a number is the decimal that it is shown as: 0.1, and not 0.10000000149."""
    return str(dtype).lower().endswith(("float32", "float16"))


def cell_text(value: Any) -> str:
    """A cell as text. Typed sources (JSON, spreadsheets, data frames) have numbers and missing values."""
    if isinstance(value, str):
        return value
    if (value := plain(value)) is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, default=cell_text) if isinstance(value, bool | dict) else str(value)


def find_column(name: str, columns: Iterable[str], source: str, line: int | None = None) -> str:
    """The table's own spelling of a column, whatever its letter case and stray spaces."""
    known = list(columns)
    matches = [name] if name in known else [column for column in known if loosely(column) == loosely(name)]
    if len(matches) != 1:
        raise InputError(str(unknown_name("column", name, known)), source, line)
    return matches[0]


def column_names(asked: Columns, header: Iterable[str]) -> Iterator[str]:
    """The names in `asked`. A comma parts two, unless it belongs to a name in `header`."""
    known = set(map(loosely, header))
    for names in [asked] if isinstance(asked, str) else asked:
        parts = names.split(",")
        while parts:
            size = next((n for n in range(len(parts), 1, -1) if loosely(",".join(parts[:n])) in known), 1)
            yield ",".join(parts[:size])
            del parts[:size]


def cell(row: Row, column: str) -> Any:
    return plain(row[column if column in row else find_column(column, row, row.source, row.line)])


def clean(text: str) -> str:
    return compose(text.replace("\xa0", " ").strip())


def filled(row: Row, column: str, required: bool = True) -> str:
    text = clean(cell_text(cell(row, column)))
    if len(text) > LONGEST_SYMBOL or (required and not text):
        fault = f"over {LONGEST_SYMBOL:,} characters long" if text else "empty"
        raise InputError(f"the cell in column {column!r} is {fault}", row.source, row.line)
    return text


def shared(rows: Sequence[Row], column: str, spelling: Callable[[str], str] = str) -> str:
    """The one value that all the rows of a sequence have in `column`."""
    value = spelling(filled(rows[0], column))
    for row in rows[1:]:
        if spelling(filled(row, column)) != value:
            raise InputError(f"column {column!r} changes within a sequence", row.source, row.line)
    return value


def label_of(rows: Sequence[Row], reading: Reading) -> str | None:
    return None if reading.label is None else Label.of(shared(rows, reading.label), cell(rows[0], reading.label))


def as_text(sequence: Any) -> str | None:
    """The text that is to be cut into symbols, or None for a list of symbols."""
    return cell_text(sequence) if isinstance(sequence, str) or not isinstance(sequence, Iterable) else None


def as_symbols(sequence: Any, reading: Reading, source: object = None, line: int | None = None) -> list[str]:
    """Text is tokenised; the items of anything else are the symbols."""
    sequence = plain(sequence)
    if (text := as_text(sequence)) is not None:
        return reading.split(text, source, line)
    if isinstance(sequence, Mapping):
        raise InputError("a sequence must be text or a list of symbols, not a dictionary", source, line)
    symbols = [compose(cell_text(symbol)) for symbol in sequence]
    check_symbols(symbols, source, line)
    if reading.trim:
        symbols = without_end_marks(symbols)
    return reading.split(" ".join(symbols), source, line) if reading.cuts_symbols else symbols
