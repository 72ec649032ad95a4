"""Products of small matrices, for use inside kernels, and the intrinsics that such products are made of.

BLAS first copies its operands into a layout of its own, which at a hundred rows or columns costs about half as much
as the arithmetic. This reads them where they lie, and keeps a tile of the result in the vector registers.
"""

import importlib
from typing import Any

import numpy as np

from ritornel.jit.arithmetic import Array
from ritornel.jit.compile import inline, kernel
from ritornel.jit.intrinsics import intrinsic

FLOAT = 4  # bytes


def _tiles() -> Any:
    return importlib.import_module("ritornel.jit.tiles")


def _of_processor(name: str) -> Any:
    """A function that gives that constant of `tiles`, in a kernel or outside one."""

    def value() -> int:
        return int(getattr(_tiles(), name))

    return intrinsic(value)(lambda _context: _tiles().constant(value()))


lanes, has_pairs, _float_rows, pair_rows = map(_of_processor, ("LANES", "HAS_PAIRS", "FLOAT_ROWS", "PAIR_ROWS"))


def _float_tile(vectors: int, is_one_column: bool = False) -> Any:
    return intrinsic()(lambda _context, _numbers: _tiles().float_tile(vectors, is_one_column))


def _pair_tile(vectors: int) -> Any:
    return intrinsic()(lambda _context, _numbers: _tiles().pair_tile(vectors))


_one, _two, _three, _column = _float_tile(1), _float_tile(2), _float_tile(3), _float_tile(1, is_one_column=True)
narrow_pair_tile, wide_pair_tile = _pair_tile(1), _pair_tile(2)


@intrinsic()
def pair(_context: Any, _first: Any, _second: Any, _factor: Any) -> Any:
    """A word with both floats, times the factor, as the nearest 16-bit integers."""
    return _tiles().pair()


@intrinsic()
def store_pairs(_context: Any, _addresses: Any) -> Any:
    """As `pair`, for the vectors at three addresses. A fourth gets the result."""
    return _tiles().store_pairs()


@intrinsic()
def place_of(_context: Any, array: Any) -> Any:
    """An array's address and strides."""
    return _tiles().place_of(array)


@kernel
def _tiled(a: Any, b: Any, c: Any, rows: int, depth: int, columns: int, add: int) -> None:
    width = lanes() if columns >= lanes() else 1  # of a vector
    left, done = -(-columns // width), 0
    while left:
        # A last vector must share its tile with the one that it overlaps, or `add` would count the overlap twice.
        vectors = 1 if width == 1 else 2 if left == 4 else min(left, 3)
        last, skip = min((vectors - 1) * width, columns - done - width) * FLOAT, done * FLOAT
        for row in range(0, rows, _float_rows()):
            of_a, of_c = a[0] + row * a[1], c[0] + row * c[1] + skip
            given = of_a, a[1], a[2], b[0] + skip, b[1], depth, of_c, c[1], rows - row, last, add
            if vectors == 3:
                _three(given)
            elif vectors == 2:
                _two(given)
            elif width > 1:
                _one(given)
            else:
                _column(given)
        left, done = left - vectors, done + vectors * width


@inline
def multiply(a: Array, b: Array, c: Array, add: bool) -> None:
    """c = a b, or c += a b, in float32. `a` may have any strides; `b` and `c` must have contiguous rows."""
    _tiled(place_of(a), place_of(b), place_of(c), len(c), len(b), c.shape[1], np.int64(add))
