"""Matrix products for training, which on x86 round their operands to 16-bit integers and are twice as fast for it.

Two terms of a sum then share a 32-bit word, and one instruction multiplies both. Each row of the left operand and
each column of the right has its own unit, in which its Euclidean length is just under 2^15. By the Cauchy-Schwarz
inequality no sum can then overflow, and a product's error is about 1e-5 of the two lengths multiplied.

Other processors, and results that are narrower than a vector, get the product in float32.
"""

from typing import Any

import numpy as np

from ritornel.jit.arithmetic import Array, f32
from ritornel.jit.compile import in_place_of, inline, is_interpreted, kernel
from ritornel.jit.product import (
    FLOAT,
    has_pairs,
    lanes,
    multiply,
    narrow_pair_tile,
    pair,
    pair_rows,
    place_of,
    store_pairs,
    wide_pair_tile,
)

_LENGTH = 32_700  # in units; the rest of 2^15 is for the error of the length itself
_LEAST_SQUARE = 1e-24  # of a length, so that zeros have a unit too
_LINE = 16  # words in a cache line
_ROW_BLOCK = 48  # rows of the left operand that stay in the cache while the right one passes
_TERM_BLOCK = 256  # terms that a transposed product rounds at a time

# A right operand: the matrix itself, its words in panels of two vectors [panels, words, columns], and the units.
Packed = tuple[Array, Array, Array]


@inline
def _rounds(columns: int) -> bool:
    return has_pairs() != 0 and columns >= lanes()


@inline
def _vectors(columns: int) -> int:
    return -(-columns // lanes())


@inline
def _words(terms: int) -> int:
    """Word k holds the terms k and k + words."""
    return (terms + 1) // 2


@inline
def _unit(square: Any) -> Any:
    return np.sqrt(square + f32(_LEAST_SQUARE)) * f32(1 / _LENGTH)


@kernel
def _round_rows(a: Array, terms: int, words: Array, units: Array) -> None:
    for row in range(len(a)):
        square = f32(0)
        for i in range(terms):
            square += a[row, i] * a[row, i]
        units[row] = _unit(square)
    half = np.uint64(words.shape[1])
    whole = np.uint64(terms) - half  # words that have two terms
    for row in range(len(a)):
        factor = f32(1) / units[row]
        for i in range(whole):
            words[row, i] = pair(a[row, i], a[row, half + i], factor)
        for i in range(whole, half):
            words[row, i] = pair(a[row, i], f32(0), factor)


@kernel
def _round_columns(b: Array, columns: int, words: Array, is_in_panels: bool) -> Array:
    """Fills in the `words` of the first `columns` of `b`, and returns their units.

    Columns go a vector at a time. The last vector ends with the last column, so it may overlap its neighbour, and must
    then share a panel with it. Of an odd number of vectors it is therefore the first that has a panel to itself.
    """
    scales = np.zeros((3, columns), np.float32)
    units, factors, zeros = scales[0], scales[1], scales[2]
    for row in range(len(b)):
        for i in range(columns):
            units[i] += b[row, i] * b[row, i]
    for i in range(columns):
        units[i] = _unit(units[i])
        factors[i] = f32(1) / units[i]

    source, source_row, _ = place_of(b)
    _, half, width = words.shape
    vectors = _vectors(columns)
    for vector in range(vectors):
        skip = min(vector * lanes(), columns - lanes()) * FLOAT
        panel, side = divmod(vector + vectors % 2, 2)
        target = place_of(words)[0] + ((panel * half * width + side * lanes()) * FLOAT if is_in_panels else skip)
        for row in range(half):
            first = source + row * source_row
            second = first + half * source_row if row + half < len(b) else place_of(zeros)[0]
            store_pairs((first + skip, second + skip, place_of(factors)[0] + skip, target + row * width * FLOAT))
    return units


@kernel
def _multiply(left: Array, strides: tuple[int, int], units: Array, b: Packed, c: Array, add: bool) -> None:
    """`left` has the words for the rows of `c`, at those `strides` in bytes between rows and within one."""
    matrix, panels, column_units = b
    columns, words = matrix.shape[1], panels.shape[1]
    a_row, a_column = strides
    of_left, of_units, of_column_units = place_of(left)[0], place_of(units)[0], place_of(column_units)[0]
    of_panels, panel_bytes, word_bytes, _ = place_of(panels)
    target, c_row, _ = place_of(c)
    for first in range(0, len(c), _ROW_BLOCK):
        start, of_b = 0, of_panels
        while start < columns:
            is_narrow = _vectors(columns - start) % 2
            last = min(lanes(), columns - start - lanes()) * FLOAT * (1 - is_narrow)
            for row in range(first, min(first + _ROW_BLOCK, len(c)), pair_rows()):
                operands = of_left + row * a_row, a_row, a_column, of_b + is_narrow * lanes() * FLOAT, word_bytes, words
                results = target + row * c_row + start * FLOAT, c_row, len(c) - row, last, np.int64(add)
                scales = of_units + row * FLOAT, of_column_units + start * FLOAT
                if is_narrow:
                    narrow_pair_tile(operands + results + scales)
                else:
                    wide_pair_tile(operands + results + scales)
            start += (2 - is_narrow) * lanes()
            of_b += panel_bytes


@kernel
def pack(b: Array) -> Packed:
    """A right operand, which must be contiguous."""
    columns = b.shape[1] if _rounds(b.shape[1]) else 0
    panels = np.empty(((_vectors(columns) + 1) // 2, _words(len(b)), 2 * lanes()), np.int32)
    return b, panels, _round_columns(b, columns, panels, np.bool_(True))


@in_place_of(pack)
def _as_it_is(b: Array) -> Packed:
    return b, b, b


@kernel
def multiply_packed(a: Array, b: Packed, c: Array, add: bool) -> None:
    """c = a b, or c += a b. `a` and `c` are contiguous, and may have spare columns."""
    terms, columns = b[0].shape
    if not _rounds(columns):
        multiply(a, b[0], c[:, :columns], add)
        return
    left = np.empty((_ROW_BLOCK, _words(terms)), np.int32)
    units = np.empty(_ROW_BLOCK, np.float32)
    for first in range(0, len(c), _ROW_BLOCK):
        last = min(first + _ROW_BLOCK, len(c))
        _round_rows(a[first:last], terms, left, units)
        _multiply(left, left.strides, units, b, c[first:last], add)


@in_place_of(multiply_packed)
def _multiply_arrays(a: Array, b: Packed, c: Array, add: bool) -> None:
    terms, columns = b[0].shape
    if add:
        c[:, :columns] += a[:, :terms] @ b[0]
    else:
        c[:, :columns] = a[:, :terms] @ b[0]


@kernel
def multiply_transposed(a: Array, b: Array, c: Array, add: bool) -> None:
    """c = a' b, or c += a' b, for contiguous matrices. `a` may have spare columns."""
    if not (_rounds(min(c.shape)) and len(a)):
        multiply(a.T, b, c, add)
        return
    width = (len(c) // _LINE + 1 | 1) * _LINE  # with an odd number of cache lines, rows do not crowd the same sets
    for first in range(0, len(a), _TERM_BLOCK):
        block = a[first : first + _TERM_BLOCK]
        left = np.empty((1, _words(len(block)), width), np.int32)
        units = _round_columns(block, len(c), left, np.bool_(False))
        _multiply(left[0], (FLOAT, width * FLOAT), units, pack(b[first : first + _TERM_BLOCK]), c, add or first > 0)


def packed(b: Array) -> Packed:
    return pack(np.ascontiguousarray(b))


def _goes_to_blas() -> bool:
    """Unless the operands are rounded, it is as quick for large matrices."""
    return is_interpreted() or not has_pairs()


def product(a: Array, b: Array) -> Array:
    """a b, outside a kernel."""
    if _goes_to_blas():
        return a @ b
    c = np.empty((len(a), b.shape[1]), np.float32)
    multiply_packed(np.ascontiguousarray(a), packed(b), c, False)
    return c


def add_product(a: Array, b: Array, c: Array) -> None:
    """As `product`, for c += a b."""
    if _goes_to_blas():
        c += a @ b
    else:
        multiply_packed(np.ascontiguousarray(a), packed(b), c, True)


def transposed_product(a: Array, b: Array, rows: int | None = None) -> Array:
    """As `product`, for the transpose of `a`, or for so many of its first `rows`."""
    if _goes_to_blas():
        return a[:, :rows].T @ b
    c = np.empty((rows or a.shape[1], b.shape[1]), np.float32)
    multiply_transposed(np.ascontiguousarray(a), np.ascontiguousarray(b), c, False)
    return c
