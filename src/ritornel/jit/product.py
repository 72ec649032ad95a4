"""Products of small matrices, for use inside kernels.

BLAS first copies its operands into a layout of its own, which at a hundred rows or columns costs about half as much
as the arithmetic. This reads them where they lie, and keeps a tile of the result in the vector registers.

Where the processor gains by it, the products for training round their operands to bfloat16, the upper half of a
float32, and still add up in float32. Two operands then share a word, and one instruction does the work of two.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ritornel.jit.arithmetic import Array, f32
from ritornel.jit.compile import in_place_of, inline, is_interpreted, kernel


def _features() -> list[str]:
    """Those of the processor that kernels are compiled for."""
    features: Any = numba.config.CPU_FEATURES
    if features is None:
        try:
            features = binding.get_host_cpu_features().flatten()
        except RuntimeError:
            features = ""
    return features.split(",")


def _registers(features: list[str]) -> tuple[int, int]:
    """Floats in a vector, and the rows of a tile that leaves a few registers free."""
    if "+avx512f" in features:
        return 16, 8
    return (8, 4) if "+avx" in features else (4, 4 if "+sse" in features else 8)


LANES, _ROWS = _registers(_features())
# Only AMD's processors have SSE4a. Intel's take as long over the instruction for pairs as over two for float32.
ROUNDS = {"+avx512f", "+avx512bf16", "+sse4a"} <= set(_features())
_WORD = np.uint32 if ROUNDS else np.float32  # of a packed operand
_FLOAT = 4  # bytes
_PANEL = 3 * LANES  # columns
_BLOCK = 192  # rows that are packed at a time, and so stay in the cache

Packed = tuple[Array, int, int]  # panels [panels, words, _PANEL], and the matrix's own rows and columns


def _add_products(builder: Any, total: Any, left: Any, right: Any, of_pairs: bool) -> Any:
    """total + left * right, on vectors."""
    floats = total.type
    if not of_pairs:
        return builder.fadd(total, builder.fmul(left, right, flags=["contract"]), flags=["contract"])
    words = ir.VectorType(ir.IntType(32), floats.count)
    operands = [builder.bitcast(operand, words) for operand in (left, right)]
    if floats.count > 1:
        kind = ir.FunctionType(floats, [floats, words, words])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
        return builder.call(instruction, [total, *operands])
    lower = [builder.bitcast(builder.shl(operand, words([16])), floats) for operand in operands]
    upper = [builder.bitcast(builder.and_(operand, words([-1 << 16])), floats) for operand in operands]
    for first, second in lower, upper:
        total = _add_products(builder, total, first, second, of_pairs=False)
    return total


def _tile(vectors: int, lanes: int = LANES) -> Any:
    """The product for `_ROWS` rows and so many vectors of columns. Matrices are addresses, with strides in bytes.

    A tile at an edge does some work twice in place of masking it: rows beyond `rows` repeat the last, and the
    last vector begins at `last`, so it may overlap its neighbour.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        of_pairs = signature.args[1].dtype == types.uint32
        builder.function.attributes.discard("alwaysinline")  # a copy at every call doubles the time to compile
        builder.function.attributes.add("noinline")
        a, a_row, a_column, b, b_row, c, c_row, rows, depth, last, add = cgutils.unpack_tuple(builder, arguments[0])
        number, vector = a.type, ir.VectorType(ir.FloatType(), lanes)
        zero, first_lane = ir.Constant(vector, None), ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)

        def at(kind: Any, address: Any, offset: Any) -> Any:
            return builder.inttoptr(builder.add(address, offset), kind.as_pointer())

        final = builder.sub(rows, number(1))
        indices = [builder.select(builder.icmp_signed("<", number(i), rows), number(i), final) for i in range(_ROWS)]
        columns = [*(number(j * lanes * _FLOAT) for j in range(vectors - 1)), last]
        places = [[at(vector, builder.add(c, builder.mul(i, c_row)), j) for j in columns] for i in indices]
        sums = [[cgutils.alloca_once_value(builder, zero) for _ in columns] for _ in indices]
        pairs = [pair for row in zip(places, sums, strict=True) for pair in zip(*row, strict=True)]
        with builder.if_then(builder.icmp_signed("!=", add, number(0))):
            for place, total in pairs:
                builder.store(builder.load(place, align=_FLOAT), total)
        offsets = [builder.mul(i, a_row) for i in indices]
        with cgutils.for_range(builder, depth) as loop:
            of_a, of_b = (builder.add(m, builder.mul(loop.index, step)) for m, step in ((a, a_column), (b, b_row)))
            loaded = [builder.load(at(vector, of_b, j), align=_FLOAT) for j in columns]
            for offset, totals in zip(offsets, sums, strict=True):
                factor = builder.insert_element(zero, builder.load(at(ir.FloatType(), of_a, offset)), number(0))
                factor = builder.shuffle_vector(factor, zero, first_lane)
                for values, total in zip(loaded, totals, strict=True):
                    builder.store(_add_products(builder, builder.load(total), factor, values, of_pairs), total)
        for place, total in pairs:
            builder.store(builder.load(total), place, align=_FLOAT)
        return context.get_dummy_value()

    return intrinsic(lambda _context, _arguments, word: (types.void(types.UniTuple(types.intp, 11), word), generate))


_one, _two, _three, _column = _tile(1), _tile(2), _tile(3), _tile(1, lanes=1)


@kernel
def _tiled(a: Any, b: Any, c: Any, rows: int, depth: int, columns: int, add: int, word: Any) -> None:
    lanes = LANES if columns >= LANES else 1
    left, done = -(-columns // lanes), 0
    while left:
        # A last vector must share its tile with the one that it overlaps, or `add` would count the overlap twice.
        vectors = 1 if lanes == 1 else 2 if left == 4 else min(left, 3)
        last, skip = min((vectors - 1) * lanes, columns - done - lanes) * _FLOAT, done * _FLOAT
        for row in range(0, rows, _ROWS):
            of_a, of_c = a[0] + row * a[1], c[0] + row * c[1] + skip
            given = of_a, a[1], a[2], b[0] + skip, b[1], of_c, c[1], rows - row, depth, last, add
            if vectors == 3:
                _three(given, word)
            elif vectors == 2:
                _two(given, word)
            elif lanes > 1:
                _one(given, word)
            else:
                _column(given, word)
        left, done = left - vectors, done + vectors * lanes


@intrinsic
def _place(_context: Any, matrix: Any) -> Any:
    """A matrix's address and strides."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(matrix)(context, builder, arguments[0])
        parts = builder.ptrtoint(array.data, cgutils.intp_t), *cgutils.unpack_tuple(builder, array.strides)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.intp, 3)(matrix), generate


@inline
def multiply(a: Array, b: Array, c: Array, add: bool) -> None:
    """c = a b, or c += a b, in float32. `a` may have any strides; `b` and `c` must have contiguous rows."""
    _tiled(_place(a), _place(b), _place(c), len(c), len(b), c.shape[1], numba.intp(add), b.dtype)


@intrinsic
def _bits(_context: Any, _value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(32))

    return types.uint32(types.float32), generate


@inline
def _word(first: Any, second: Any) -> Any:
    """Both as the nearest bfloat16. Without rounding, a word holds the first alone."""
    if not ROUNDS:
        return first
    return np.uint32(_bits(first) + 0x8000) >> 16 | (_bits(second) + 0x8000) & 0xFFFF0000


@inline
def _words(depth: int) -> int:
    """Word k holds the terms k and k + words of a sum."""
    return (depth + 1) // 2 if ROUNDS else depth


@inline
def _edge(panel: int, columns: int) -> int:
    """Where a panel begins. The last is at least a vector wide, since single columns are slow."""
    start = panel * _PANEL
    if start >= columns:
        return columns
    return start - LANES if start and columns - start < LANES else start


@kernel
def _panels(b: Array, columns: int) -> Array:
    words = _words(len(b))
    panels = np.empty((-(-columns // _PANEL), words, _PANEL), _WORD)
    for row in range(words):
        other = min(row + words, len(b) - 1)
        present = f32(row + words < len(b))
        for panel in range(len(panels)):
            start = np.uint64(_edge(panel, columns))
            for i in range(np.uint64(_edge(panel + 1, columns)) - start):
                panels[panel, row, i] = _word(b[row, start + i], present * b[other, start + i])
    return panels


@in_place_of(_panels)
def _as_it_is(b: Array, _columns: int) -> Array:
    return b


def packed(b: Array) -> Packed:
    """A right operand that is used often. A tile reads one panel in order, and it stays in the nearest cache."""
    return _panels(np.ascontiguousarray(b), b.shape[1]), *b.shape


@kernel
def multiply_packed(a: Array, b: Packed, c: Array, add: bool) -> None:
    """c = a b, or c += a b, perhaps with rounded operands. `a` and `c` are contiguous, and may have spare columns."""
    panels, depth, columns = b
    words = _words(depth)
    left = np.empty((min(len(c), _BLOCK), words), _WORD)
    for first in range(0, len(c), _BLOCK):
        rows = min(_BLOCK, len(c) - first)
        for row in range(rows):
            for i in range(np.uint64(depth - words)):
                left[row, i] = _word(a[first + row, i], a[first + row, np.uint64(words) + i])
            for i in range(np.uint64(depth - words), np.uint64(words)):
                left[row, i] = _word(a[first + row, i], f32(0))
        for panel in range(len(panels)):
            multiply(
                left, panels[panel], c[first : first + rows, _edge(panel, columns) : _edge(panel + 1, columns)], add
            )


@in_place_of(multiply_packed)
def _multiply_arrays(a: Array, b: Packed, c: Array, add: bool) -> None:
    matrix, depth, columns = b
    if add:
        c[:, :columns] += a[:, :depth] @ matrix
    else:
        c[:, :columns] = a[:, :depth] @ matrix


@kernel
def _add_transposed_product(a: Array, b: Array, c: Array) -> None:
    rows, columns = c.shape
    for first in range(0, len(a), _BLOCK):
        lefts = _panels(a[first : first + _BLOCK], rows)
        rights = _panels(b[first : first + _BLOCK], columns)
        for i in range(len(lefts)):
            for j in range(len(rights)):
                part = c[_edge(i, rows) : _edge(i + 1, rows), _edge(j, columns) : _edge(j + 1, columns)]
                multiply(lefts[i].T, rights[j], part, True)


def product(a: Array, b: Array) -> Array:
    """a b, for large matrices and outside a kernel. Unless the operands are rounded, BLAS is as quick."""
    if is_interpreted() or not ROUNDS:
        return a @ b
    c = np.empty((len(a), b.shape[1]), np.float32)
    multiply_packed(np.ascontiguousarray(a), packed(b), c, False)
    return c


def transposed_product(a: Array, b: Array, rows: int | None = None) -> Array:
    """As `product`, for the transpose of `a`, or for so many of its first `rows`."""
    if is_interpreted() or not ROUNDS:
        return a[:, :rows].T @ b
    c = np.zeros((rows or a.shape[1], b.shape[1]), np.float32)
    _add_transposed_product(np.ascontiguousarray(a), np.ascontiguousarray(b), c)
    return c
