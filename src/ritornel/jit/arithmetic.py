"""Single-precision functions without branches or library calls, so that loops over them vectorise.

Write constants as `f32(0.5)` in kernels: a bare Python float turns the whole expression into float64.
"""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ritornel.jit.compile import in_place_of, inline, is_interpreted, kernel
from ritornel.jit.intrinsics import intrinsic

Array = np.ndarray
f32: Any = np.float32


@intrinsic()
def _float_from_bits(_context: Any, _bits: Any) -> Any:
    from numba import types

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float32))

    return types.float32(types.int32), generate


@inline
def exp(x: Any) -> Any:
    """e^x as 2^n * e^r with |r| <= ln(2)/2, for x clamped to [-87, 87]. Relative error 1e-6; NaN stays NaN."""
    x = f32(-87.0) if x < f32(-87.0) else x
    x = f32(87.0) if x > f32(87.0) else x
    n = np.floor(x * f32(1.4426950408889634) + f32(0.5))
    r = x - n * f32(0.6931471805599453)
    series = f32(1 / 120) + r * f32(1 / 720)
    series = f32(1 / 24) + r * series
    series = f32(1 / 6) + r * series
    series = f32(1 / 2) + r * series
    series = f32(1.0) + r * (f32(1.0) + r * series)
    return series * _float_from_bits(np.int32((np.int32(n) + np.int32(127)) << np.int32(23)))


@inline
def sigmoid(x: Any) -> Any:
    return f32(1.0) / (f32(1.0) + exp(-x))


@inline
def tanh(x: Any) -> Any:
    return f32(2.0) / (f32(1.0) + exp(f32(-2.0) * x)) - f32(1.0)


in_place_of(exp)(np.exp)
in_place_of(tanh)(np.tanh)


@in_place_of(sigmoid)
def _sigmoid_of_array(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)  # exp would overflow


@inline
def each(start: int, stop: int) -> Any:
    """The indices of a loop whose turns do not depend on each other.

    Interpreted, there is one turn, whose index is a slice: the same loop then works on whole arrays.
    """
    return range(np.uint64(start), np.uint64(stop))  # a signed index would be checked for counting from the end


@in_place_of(each)
def _all_at_once(start: int, stop: int) -> tuple[slice, ...]:
    return (slice(start, stop),) if start < stop else ()


@intrinsic()
def _float_control(_context: Any, _keep: Any, _add: Any) -> Any:
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        cell = cgutils.alloca_once(builder, arguments[0].type)
        kind = ir.FunctionType(ir.VoidType(), [cell.type])
        read, write = (
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{n}mxcsr") for n in ("st", "ld")
        )
        builder.call(read, [cell])
        before = builder.load(cell)
        builder.store(builder.or_(builder.and_(before, arguments[0]), arguments[1]), cell)
        builder.call(write, [cell])
        return before

    return types.int32(types.int32, types.int32), generate


@kernel
def _set_float_control(keep: int, add: int) -> Any:
    return _float_control(np.int32(keep), np.int32(add))


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """In this thread. Decaying gradients become denormal numbers, on which x86 processors are many times slower."""
    flushes = platform.machine() in ("x86_64", "AMD64") and not is_interpreted()
    before = _set_float_control(-1, 0x8040) if flushes else None
    try:
        yield
    finally:
        if before is not None:
            _set_float_control(0, before)
