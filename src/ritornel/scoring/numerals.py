"""Columns of numbers as text, several times as fast as Python formats them. The reference is `str` and `%.8g`.

Each number is laid out in cells of four bytes, which are looked up in tables. Places that it does not use hold NUL,
and one pass over the whole text takes those out.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

DIGITS = 8  # significant ones, of a float

_AT_ONCE = 8192  # rows, whose arrays stay in the cache
_GROUP = 10_000  # the numbers that one cell holds
_DECIMALS = 12  # places after the point, enough for all that are laid out here
_SMALLEST = 1e-4  # below this, `%g` writes an exponent
_LARGEST = 1e7  # and so it may from here on, once it has rounded
_TIE = 1e-6  # of the last digit. So near a half, the error of scaling could decide how it is rounded
_WIDEST = 4  # cells, for any float that Python writes
_POWERS = 10 ** np.arange(_DECIMALS + 1)

Cells = list[np.ndarray]  # from left to right, each with an entry for every row


def figure_rows(columns: Sequence[np.ndarray], separator: str) -> list[str]:
    """For each row, its figures with the separator between them. NaN is empty."""
    rows = []
    for start in range(0, len(columns[0]), _AT_ONCE):
        rows += _text([column[start : start + _AT_ONCE] for column in columns], separator).splitlines()
    return rows


def _text(columns: Sequence[np.ndarray], separator: str) -> str:
    cells: Cells = []
    for column in columns:
        cells += _float_cells(column.astype(float)) if column.dtype.kind == "f" else _integer_cells(column)
        cells.append(np.full(len(column), _cell(separator)))
    cells[-1].fill(_cell("\n"))
    return np.stack(cells, axis=1).tobytes().translate(None, b"\0").decode()


def _cell(text: str) -> np.uint32:
    return np.array([text], "S4").view(np.uint32)[0]


@functools.cache
def _groups(strip: Callable[[str, str], str]) -> np.ndarray:
    """The cell of each group of digits: first with its outer zeros stripped, and then in full."""
    full = [f"{group:04}" for group in range(_GROUP)]
    return np.array([strip(text, "0") for text in full] + full, "S4").view(np.uint32)


def _sign_cells(is_negative: np.ndarray) -> Cells:
    return [is_negative * _cell("-")] if is_negative.any() else []


def _integer_cells(values: np.ndarray) -> Cells:
    sizes = np.abs(values).view(f"u{values.itemsize}")  # the lowest value has no opposite of its own type
    return _sign_cells(values < 0) + _whole_cells(sizes.astype(np.uint64))


def _whole_cells(values: np.ndarray) -> Cells:
    cells: Cells = []
    rest = values
    while not cells or rest.any():
        higher = rest // _GROUP
        group = (rest - higher * _GROUP).astype(np.intp)
        cells.append(_groups(str.lstrip)[group + _GROUP * (higher > 0)])
        rest = higher
    cells[0][values == 0] = _cell("0")
    return cells[::-1]


def _fraction_cells(values: np.ndarray) -> Cells:
    """The point and what follows it, for fractions in units of the last of the `_DECIMALS`."""
    cells = [(values > 0) * _cell(".")]
    rest = values
    for unit in _GROUP**2, _GROUP, 1:
        group = rest // unit
        rest = rest - group * unit
        cells.append(_groups(str.rstrip)[group + _GROUP * (rest > 0)])
    return cells


def _float_cells(values: np.ndarray) -> Cells:
    sizes = np.abs(values)
    is_plain = (sizes >= _SMALLEST) & (sizes < _LARGEST)
    sizes[~is_plain] = 0
    exponents = np.floor(np.log10(sizes.clip(min=_SMALLEST))).astype(np.intp)
    decimals = DIGITS - 1 - exponents
    scaled = sizes * _POWERS[decimals]
    digits = np.rint(scaled)
    whole, fraction = np.divmod(digits.astype(np.int64), _POWERS[decimals])
    cells = _sign_cells(np.signbit(values)) + _whole_cells(whole)
    cells += _fraction_cells(fraction * _POWERS[_DECIMALS - decimals])

    left = np.flatnonzero((~is_plain & (values != 0)) | (np.abs(scaled - digits) > 0.5 - _TIE))
    texts = ["" if value != value else f"{value:.{DIGITS}g}" for value in values[left].tolist()]
    written = np.array(texts, f"S{4 * _WIDEST}").view(np.uint32).reshape(-1, _WIDEST)
    for place, cell in enumerate(cells):
        cell[left] = written[:, place] if place < _WIDEST else 0
    return cells
