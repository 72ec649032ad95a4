"""Rows below a table's header that are no data: the header again, where exports were joined, its underline, totals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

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
TOTAL_LABELS |= {label.title() for label in TOTAL_LABELS} | {"All"}  # as pandas names its margins
_RULE = re.compile(r"[-=_+:| ]*")
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"[^\w]{0,3}(\d[\d.,: ]*)?[^\w]{0,3}")  # a number with its signs, a duration, or nothing


def is_header(cells: Sequence[Any], header: Sequence[str]) -> bool:
    return _names(cells) == _names(header)


def is_totals(cells: Sequence[Any]) -> bool:
    """Whether the first filled cell is a word such as Total, and the others are numbers or that word again."""
    filled = _filled(cells)
    if len(filled) < 2 or filled[0] not in TOTAL_LABELS:
        return False
    return all(text == filled[0] or _FIGURE.fullmatch(text) for text in filled)


def unlike_the_others(ids: list[str]) -> np.ndarray:
    """Where most ids are numbered, those that have no digit, or another number of words."""
    if all(map(str.isdecimal, ids)):
        return np.zeros(len(ids), bool)
    shapes = [name.count(" ") + 1 if _DIGIT.search(name) else 0 for name in ids]
    ((usual, _),) = Counter(shapes).most_common(1)
    return np.array(shapes) != usual if usual else np.zeros(len(ids), bool)


def data_rows(lines: Iterable[Line], header: list[str], words: Collection[int], source: str) -> Iterator[Line]:
    """`lines` without the strays. In the columns numbered in `words`, Total may be a word, unless it is the last."""
    # Nearly every row is cleared by its first cell alone.
    names = {spell(name) for name in header for spell in (str, str.lower, str.upper, str.title)}
    suspects = {"", None, *TOTAL_LABELS, *names, *(f"\ufeff{name}" for name in names), f'\ufeff"{header[0]}"'}
    pending: Line | None = None
    is_below_header = True
    for line, cells in lines:
        if pending:
            yield pending
            pending = None
        if is_below_header:
            is_below_header = False
            if _is_underline(cells, header):
                warn("left out the header's underline", source, line)
                continue
        if cells[0] not in suspects:
            yield line, cells
        elif sorted(_names(cells)) == sorted(_names(header)):
            if len(header) == 1:
                cause = "cannot tell whether this row is data or the header again"
                raise InputError(f"{cause}; delete it, or give --text {header[0]!r} --as-text to read it", source, line)
            is_below_header = True
            if not is_header(cells, header):
                raise InputError("the header comes again, in another order; give each table a file", source, line)
        elif not is_totals(cells):
            yield line, cells
        elif (label := next(at for at, cell in enumerate(cells) if cell not in ("", None))) not in words:
            warn("left out a row of totals", source, line)
        elif str(cells[label]).islower():
            yield line, cells
        else:
            pending = line, cells
    if pending:
        warn("left out a row of totals", source, pending[0])


def _is_underline(cells: Sequence[Any], header: list[str]) -> bool:
    """As SQL clients and Markdown draw it. A single cell of dashes may be data, unless it is as long as its name."""
    filled = _filled(cells)
    shortest = max(3, len(header[0])) if len(header) == 1 else 2
    is_whole = len(filled) == len(_filled(header)) or len(cells) == 1
    return is_whole and all(map(_RULE.fullmatch, filled)) and max(map(len, filled), default=0) >= shortest


def _filled(cells: Sequence[Any]) -> list[str]:
    return [text for cell in cells if cell is not None and (text := str(cell).strip())]


def _names(cells: Sequence[Any]) -> list[str]:
    names = (loosely(str(cell).lstrip("\ufeff").strip('"')) for cell in cells if cell is not None)
    return [name for name in names if name]
