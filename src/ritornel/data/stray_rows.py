"""Rows below a table's header that are no data: the header again, where exports were joined, and totals."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ritornel.data.attributes import loosely
from ritornel.data.faults import warn
from ritornel.errors import InputError

Line = tuple[int, Sequence[Any]]  # a row's number and cells

_TOTALS = (
    *("total", "totals", "grand total", "subtotal", "sub-total", "sum", "average", "mean", "count"),
    *("summe", "gesamt", "gesamtergebnis", "total général", "total general", "totale", "totaal", "summa", "suma"),
    *("razem", "итого", "всего", "合计", "总计", "合計", "総計", "합계"),
)
TOTAL_LABELS = {
    spell(word) + end for word in _TOTALS for spell in (str, str.capitalize, str.upper) for end in ("", ":")
}
TOTAL_LABELS |= {label.title() for label in TOTAL_LABELS}
_FIGURE = re.compile(r"[^\w]{0,3}(\d[\d.,: ]*)?[^\w]{0,3}")  # a number with its signs, a duration, or nothing


def is_header(cells: Sequence[Any], header: Sequence[str]) -> bool:
    return _names(cells) == _names(header)


def is_totals(cells: Sequence[Any]) -> bool:
    """Whether the first filled cell is a word such as Total, and the others are numbers."""
    filled = [text for cell in cells if cell is not None and (text := str(cell).strip())]
    return len(filled) > 1 and filled[0] in TOTAL_LABELS and all(map(_FIGURE.fullmatch, filled[1:]))


def data_rows(lines: Iterable[Line], header: list[str], words: Collection[int], source: str) -> Iterator[Line]:
    """`lines` without the strays. In the columns numbered in `words`, Total may be a word, unless it is the last."""
    # Nearly every row is cleared by its first cell alone.
    names = {spell(name) for name in header for spell in (str, str.lower, str.upper, str.title)}
    suspects = {"", None, *TOTAL_LABELS, *names, *(f"\ufeff{name}" for name in names), f'\ufeff"{header[0]}"'}
    pending: Line | None = None
    for line, cells in lines:
        if pending:
            yield pending
            pending = None
        if cells[0] not in suspects:
            yield line, cells
        elif sorted(_names(cells)) == sorted(_names(header)) and len(header) > 1:
            if not is_header(cells, header):
                raise InputError("the header comes again, in another order; give each table a file", source, line)
        elif not is_totals(cells):
            if is_header(cells, header):
                warn("this row is read as data; if it is the header of a second table, delete it", source, line)
            yield line, cells
        elif (label := next(at for at, cell in enumerate(cells) if cell not in ("", None))) not in words:
            warn("left out a row of totals", source, line)
        elif str(cells[label]).islower():
            yield line, cells
        else:
            pending = line, cells
    if pending:
        warn("left out a row of totals", source, pending[0])


def _names(cells: Sequence[Any]) -> list[str]:
    names = (loosely(str(cell).lstrip("\ufeff").strip('"')) for cell in cells if cell is not None)
    return [name for name in names if name]
