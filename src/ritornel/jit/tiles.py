"""The machine code of matrix products, as LLVM's instructions. `product.py` imports this when a kernel compiles.

Matrices are addresses, with strides in bytes. Each function here is the definition of an intrinsic.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils


def _features() -> list[str]:
    """Those of the processor that kernels are compiled for."""
    features: Any = numba.config.CPU_FEATURES
    if features is None:
        try:
            features = binding.get_host_cpu_features().flatten()
        except RuntimeError:
            features = ""
    return features.split(",")


_FEATURES = _features()
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4  # floats in a vector
HAS_PAIRS = ("+avx512bw" if LANES == 16 else "+avx2") in _FEATURES  # it multiplies pairs of 16-bit integers
_PAIRS_INSTRUCTION = "llvm.x86.avx512.pmaddw.d.512" if LANES == 16 else "llvm.x86.avx2.pmadd.wd"
# A tile's sums fill the vector registers but for a few, of which there are 16 on x86 before AVX-512, and otherwise 32.
FLOAT_ROWS, PAIR_ROWS = (4, 6) if "+sse" in _FEATURES and LANES < 16 else (8, 8)

_FLOAT = 4  # bytes
_ROUNDER = 1.5 * 2**23  # a float of this size has no fraction, and its low bits are those of what was added to it
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)

Definition = tuple[Any, Callable[..., Any]]  # a signature, and what generates the code


def _at(builder: Any, kind: Any, address: Any, offset: Any) -> Any:
    return builder.inttoptr(builder.add(address, offset), kind.as_pointer())


def _broadcast(builder: Any, vector: Any, address: Any, offset: Any) -> Any:
    """A `vector` with the number at that place in every lane."""
    zero = vector(None)
    first = builder.insert_element(zero, builder.load(_at(builder, vector.element, address, offset)), offset.type(0))
    return builder.shuffle_vector(first, zero, ir.VectorType(ir.IntType(32), vector.count)(None))


def _multiply_add(builder: Any, left: Any, right: Any, total: Any) -> Any:
    return builder.fadd(total, builder.fmul(left, right, flags=["contract"]), flags=["contract"])


def _multiply_add_pairs(builder: Any, left: Any, right: Any, total: Any) -> Any:
    halves = ir.VectorType(ir.IntType(16), 2 * LANES)
    kind = ir.FunctionType(total.type, [halves, halves])
    instruction = cgutils.get_or_insert_function(builder.module, kind, _PAIRS_INSTRUCTION)
    return builder.add(total, builder.call(instruction, [builder.bitcast(each, halves) for each in (left, right)]))


class _Tile:
    """A few rows and vectors of columns of a product, which stay in the registers.

    A tile at an edge does some work twice in place of masking it: rows beyond `rows` repeat the last, and the
    last vector begins at `last`, so it may overlap its neighbour.
    """

    def __init__(self, builder: Any, height: int, vectors: int, rows: Any, last: Any) -> None:
        builder.function.attributes.discard("alwaysinline")  # a copy at every call doubles the time to compile
        builder.function.attributes.add("noinline")
        number = rows.type
        final = builder.sub(rows, number(1))
        self.builder = builder
        self.rows = [builder.select(builder.icmp_signed("<", number(i), rows), number(i), final) for i in range(height)]
        self.columns = [*(number(j * LANES * _FLOAT) for j in range(vectors - 1)), last]

    def sums(self, operands: Sequence[Any], in_b: list[Any], vector: Any, step: Callable[..., Any]) -> list[Any]:
        """Row by row. `operands` has a and its two strides, b and that of its rows, and the number of steps.

        `in_b` says where the vectors begin in a row of b.
        """
        builder = self.builder
        a, a_row, a_column, b, b_row, depth = operands
        sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in in_b] for _ in self.rows]
        offsets = [builder.mul(i, a_row) for i in self.rows]
        with cgutils.for_range(builder, depth) as loop:
            of_a = builder.add(a, builder.mul(loop.index, a_column))
            of_b = builder.add(b, builder.mul(loop.index, b_row))
            loaded = [builder.load(_at(builder, vector, of_b, j), align=_FLOAT) for j in in_b]
            for offset, totals in zip(offsets, sums, strict=True):
                factor = _broadcast(builder, vector, of_a, offset)
                for values, total in zip(loaded, totals, strict=True):
                    builder.store(step(builder, factor, values, builder.load(total)), total)
        return [builder.load(total) for totals in sums for total in totals]

    def store(self, results: list[Any], c: Any, c_row: Any, add: Any) -> None:
        builder = self.builder
        starts = [builder.add(c, builder.mul(i, c_row)) for i in self.rows]
        places = [_at(builder, results[0].type, start, j) for start in starts for j in self.columns]
        with builder.if_else(builder.icmp_signed("!=", add, add.type(0))) as (adding, replacing):
            with adding:  # all is read first, since places may repeat
                earlier = [builder.load(place, align=_FLOAT) for place in places]
                for place, result, old in zip(places, results, earlier, strict=True):
                    builder.store(builder.fadd(old, result, flags=["contract"]), place, align=_FLOAT)
            with replacing:
                for place, result in zip(places, results, strict=True):
                    builder.store(result, place, align=_FLOAT)


def _of_numbers(count: int, emit: Callable[..., None]) -> Definition:
    """For an intrinsic that takes a tuple of so many whole numbers, and returns nothing."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        emit(builder, *cgutils.unpack_tuple(builder, arguments[0]))
        return context.get_dummy_value()

    return types.void(types.UniTuple(types.intp, count)), generate


def float_tile(vectors: int, is_one_column: bool) -> Definition:
    def emit(builder: Any, *numbers: Any) -> None:
        *operands, c, c_row, rows, last, add = numbers
        tile = _Tile(builder, FLOAT_ROWS, vectors, rows, last)
        floats = ir.VectorType(ir.FloatType(), 1) if is_one_column else _FLOATS
        tile.store(tile.sums(operands, tile.columns, floats, _multiply_add), c, c_row, add)

    return _of_numbers(11, emit)


def pair_tile(vectors: int) -> Definition:
    """As `float_tile`, on words of two integers each, and then with the addresses of the rows' and columns' units."""

    def emit(builder: Any, *numbers: Any) -> None:
        if not HAS_PAIRS:  # it is compiled, but never run
            return
        *operands, c, c_row, rows, last, add, row_units, column_units = numbers
        tile = _Tile(builder, PAIR_ROWS, vectors, rows, last)
        in_panel = [rows.type(j * LANES * _FLOAT) for j in range(vectors)]
        sums = iter(tile.sums(operands, in_panel, _WORDS, _multiply_add_pairs))
        results = []
        for i in tile.rows:
            of_row = _broadcast(builder, _FLOATS, row_units, builder.mul(i, i.type(_FLOAT)))
            for j in tile.columns:
                of_columns = builder.load(_at(builder, _FLOATS, column_units, j), align=_FLOAT)
                results.append(builder.fmul(builder.fmul(builder.sitofp(next(sums), _FLOATS), of_row), of_columns))
        tile.store(results, c, c_row, add)

    return _of_numbers(13, emit)


def _paired(builder: Any, first: Any, second: Any, factor: Any, bits: Any) -> Any:
    rounder = first.type(_ROUNDER)
    low, high = (builder.bitcast(_multiply_add(builder, own, factor, rounder), bits) for own in (first, second))
    return builder.or_(builder.and_(low, bits(0xFFFF)), builder.shl(high, bits(16)))


def pair() -> Definition:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first, second, factor = arguments
        return _paired(builder, first, second, factor, ir.IntType(32))

    return types.int32(types.float32, types.float32, types.float32), generate


def store_pairs() -> Definition:
    def emit(builder: Any, *addresses: Any) -> None:
        *sources, target = addresses
        zero = target.type(0)
        first, second, factors = (builder.load(_at(builder, _FLOATS, own, zero), align=_FLOAT) for own in sources)
        words = _paired(builder, first, second, factors, _WORDS)
        builder.store(words, _at(builder, _WORDS, target, zero), align=_FLOAT)

    return _of_numbers(4, emit)


def place_of(matrix: Any) -> Definition:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(matrix)(context, builder, arguments[0])
        parts = builder.ptrtoint(array.data, cgutils.intp_t), *cgutils.unpack_tuple(builder, array.strides)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.intp, 1 + matrix.ndim)(matrix), generate


def constant(value: int) -> Definition:
    return types.intp(), lambda context, *_: context.get_constant(types.intp, value)
