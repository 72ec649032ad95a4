"""A column that is given by itself: a Series, or a list of strings that are no paths."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ritornel.data import tables
from ritornel.data.decoding import STANDARD_INPUT, plain_suffix
from ritornel.data.formats import BY_SUFFIX
from ritornel.data.reading import IN_MEMORY, Reading, Record, Row
from ritornel.files import PathText

_UNNAMED = "text"


class Column(NamedTuple):
    cells: list[Any]
    name: str = _UNNAMED

    def records(self, reading: Reading) -> Iterator[Record]:
        """Whatever the column was called in training, this is it."""
        name = reading.text or self.name
        rows = (Row([(name, cell)], IN_MEMORY, line) for line, cell in enumerate(self.cells, 1))
        return tables.sequences(rows, reading, IN_MEMORY)


def items_of(data: Iterable[Any]) -> list[Any]:
    """Just one, if they are a column."""
    items = list(data)
    if hasattr(data, "notna") and not any(isinstance(item, os.PathLike) for item in items):  # a Series of pandas
        cells = [item if is_filled else None for item, is_filled in zip(items, data.notna(), strict=True)]
        name = getattr(data, "name", None)
        return [Column(cells, name if isinstance(name, str) else _UNNAMED)] if cells else []
    texts = [item for item in items if isinstance(item, str) and not isinstance(item, PathText)]
    if len(texts) + sum(item is None for item in items) < len(items) or texts == [STANDARD_INPUT]:
        return items
    # One mistyped path does not make values of the rest, nor does one value that happens to name a file make paths.
    return items if 2 * sum(map(_may_be_a_path, texts)) >= len(texts) else [Column(items)]


def _may_be_a_path(text: str) -> bool:
    return os.path.exists(text) or plain_suffix(text) in BY_SUFFIX  # noqa: PTH110 - Path raises on a long name
