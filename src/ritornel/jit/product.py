"""Products of small matrices, for use inside kernels.

BLAS first copies its operands into a layout of its own, which at a hundred rows or columns costs about half as much
as the arithmetic. This reads them where they lie, and keeps a tile of the result in the vector registers.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ritornel.jit.arithmetic import Array
from ritornel.jit.compile import inline, kernel


def _registers() -> tuple[int, int]:
    """Floats in a vector, and the rows of a tile that leaves a few registers free."""
    features: Any = numba.config.CPU_FEATURES
    if features is None:
        try:
            features = binding.get_host_cpu_features().flatten()
        except RuntimeError:
            features = ""
    if "+avx512f" in features:
        return 16, 8
    return (8, 4) if "+avx" in features else (4, 4 if "+sse" in features else 8)


LANES, _ROWS = _registers()
_FLOAT = 4  # bytes
_PANEL = 3 * LANES  # columns


def _tile(vectors: int, lanes: int = LANES) -> Any:
    """The product for `_ROWS` rows and so many vectors of columns. Matrices are addresses, with strides in bytes.

    A tile at an edge does some work twice in place of masking it: rows beyond `rows` repeat the last, and the
    last vector begins at `last`, so it may overlap its neighbour.
    """

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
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
                    term = builder.fmul(factor, values, flags=["contract"])
                    builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for place, total in pairs:
            builder.store(builder.load(total), place, align=_FLOAT)
        return context.get_dummy_value()

    return intrinsic(lambda _context, _arguments: (types.void(types.UniTuple(types.intp, 11)), generate))


_one, _two, _three, _column = _tile(1), _tile(2), _tile(3), _tile(1, lanes=1)


@kernel
def _tiled(a: Any, b: Any, c: Any, rows: int, depth: int, columns: int, add: int) -> None:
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
                _three(given)
            elif vectors == 2:
                _two(given)
            elif lanes > 1:
                _one(given)
            else:
                _column(given)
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
    _tiled(_place(a), _place(b), _place(c), len(c), len(b), c.shape[1], numba.intp(add))


@kernel
def packed(b: Array) -> Array:
    """`b` as panels [panels, depth, columns]. A tile reads one of them in order, and it stays in the nearest cache."""
    panels = np.empty((-(-b.shape[1] // _PANEL), len(b), _PANEL), np.float32)
    for index, panel in enumerate(panels):
        own = b[:, index * _PANEL : (index + 1) * _PANEL]
        for row in range(len(b)):
            for i in range(own.shape[1]):
                panel[row, i] = own[row, i]
    return panels


@inline
def multiply_packed(a: Array, panels: Array, c: Array, add: bool) -> None:
    """As `multiply`, for a wide `b` that is used often enough to repay being `packed`."""
    for index in range(len(panels)):
        multiply(a, panels[index], c[:, index * _PANEL : (index + 1) * _PANEL], add)
