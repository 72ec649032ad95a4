"""Tables that are held whole. A `Row` takes ten times the memory of its cells, so it is made only when asked for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ritornel.data.reading import PLACES, Row

if TYPE_CHECKING:
    from pandas import DataFrame

_CHUNK = 128  # rows, few enough to stay in the cache, and not to wake the garbage collector
_MOST_SHARED = 10_000  # texts that are remembered, to be stored once


class _Lazy(Sequence[Row]):
    def row(self, index: int) -> Row:
        raise NotImplementedError

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        return self.row(chosen) if isinstance(chosen, int) else list(map(self.row, chosen))


class Grid(_Lazy):
    """A table's cells in one array."""

    def __init__(
        self, header: list[str], body: Iterable[tuple[int, Sequence[Any]]], source: str, frame: "DataFrame | None"
    ) -> None:
        self.header, self._source, self._frame, self._place = header, source, frame, next(PLACES)
        self.lines: list[int] = []
        width, known, rest = len(header), dict[str, str](), iter(body)

        def cells() -> Iterator[Iterable[Any]]:
            while chunk := list(islice(rest, _CHUNK)):
                lines, rows = zip(*chunk, strict=True)
                self.lines += lines
                even = (row if len(row) == width else [*row, *[""] * width][:width] for row in rows)
                flat = list(chain.from_iterable(even))
                if len(known) > _MOST_SHARED:
                    known.clear()
                yield map(known.setdefault, flat, flat) if set(map(type, flat)) == {str} else flat

        self._cells = np.fromiter(chain.from_iterable(cells()), object).reshape(len(self.lines), width)

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str) -> list[Any]:
        return self._cells[:, self.header.index(name)].tolist()

    def row(self, index: int) -> Row:
        cells = zip(self.header, self._cells[index].tolist())  # noqa: B905 - they fit, and a keyword is slow
        row = Row(cells, self._source, self.lines[index], self._frame)
        row.place = self._place + index
        return row


class Picked(_Lazy):
    """Some of a table's rows."""

    def __init__(self, rows: Sequence[Row], indices: np.ndarray) -> None:
        self._rows, self._indices = rows, indices

    def __len__(self) -> int:
        return len(self._indices)

    def row(self, index: int) -> Row:
        return self._rows[self._indices[index]]
