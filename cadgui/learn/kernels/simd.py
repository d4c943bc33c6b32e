"""Sixteen float32 lanes as one value in compiled code.

numba leaves loops with a running best, or with many accumulators, scalar. These few operations
state the vectors outright, and LLVM maps them to whatever the processor has. A scalar beside a
vector is repeated across the lanes. Nothing checks bounds: arrays are padded to whole vectors.
"""

import inspect
import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from cadgui.arrays import Array

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)

intrinsic: Any = extending.intrinsic
"""Its function receives a typing context and the arguments' types, and returns how to emit code."""
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
helper: Any = njit(error_model="numpy", **_UNWRAPPED)
"""Compiles a function that only kernels call. It allocates nothing, so counts no references."""
inlined: Any = njit(error_model="numpy", forceinline=True, **_UNWRAPPED)
"""A helper whose arguments would cost more to pass than its work does."""


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, once: the result is kept on disk."""
    # numba watches only the function's own file. A new name makes it notice its helpers' too.
    beside = Path(inspect.getfile(function)).parent.glob("*.py")
    sources = b"".join(path.read_bytes() for path in [Path(__file__), *sorted(beside)])
    function.__qualname__ += f"_{zlib.crc32(sources):08x}"
    return njit(nogil=True, cache=True, error_model="numpy")(function)


def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


dot = helper(_dot)
unordered_dot: Any = njit(fastmath={"reassoc", "contract"}, **_UNWRAPPED)(_dot)
"""Sums in vectors, which is quicker, but rounds in a way that depends on the processor."""


class _Vector(types.Type):
    pass


_floats = _Vector("float32x16")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _floats:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _operation(emit: Callable[..., Any], *kinds: Any, result: Any = _floats) -> Any:
    """Signature and code for `emit(builder, *vectors)`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return emit(builder, *(_as_vector(context, builder, v, kind) for v, kind in pairs))

    return result(*kinds), generate


def _llvm(builder: Any, name: str, result: Any, *values: Any, flags: Any = ()) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, values, fastmath=flags)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The lanes that start `offset` elements into a contiguous float32 array."""
    return _floats(array, types.intp), lambda c, b, s, v: b.load(_address(c, b, s, v), align=4)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, _floats), generate


@intrinsic
def repeat(_: Any, x: Any) -> Any:
    return _operation(lambda b, x: x, x)


@intrinsic
def lane_numbers(_: Any) -> Any:
    return _operation(lambda b: _FLOATS([float(lane) for lane in range(LANES)]))


@intrinsic
def multiply_add(_: Any, x: Any, y: Any, z: Any) -> Any:
    return _operation(lambda b, *v: _llvm(b, f"fmuladd.v{LANES}f32", _FLOATS, *v), x, y, z)


@intrinsic
def if_less(_: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", x, y), then, otherwise)

    return _operation(emit, x, y, then, otherwise)


@intrinsic
def lanes_at_most(_: Any, x: Any, y: Any) -> Any:
    """An integer with one bit set for each lane where x <= y."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", x, y), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return _operation(emit, x, y, result=types.int64)


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda c, b, s, v: b.cttz(v[0], ir.IntType(1)(1))


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.uint64(types.uint64), lambda c, b, s, v: b.ctpop(v[0])


@intrinsic
def largest(_: Any, x: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        return _llvm(builder, f"vector.reduce.fmax.v{LANES}f32", ir.FloatType(), x, flags=["nnan"])

    return _operation(emit, x, result=types.float32)


@intrinsic
def power_of_two(_: Any, x: Any) -> Any:
    """2^x for whole x in -126..127, and zero for -127."""

    def emit(builder: Any, x: Any) -> Any:
        exponent = builder.add(builder.fptosi(x, _INTEGERS), _INTEGERS([127] * LANES))
        return builder.bitcast(builder.shl(exponent, _INTEGERS([23] * LANES)), _FLOATS)

    return _operation(emit, x)


@intrinsic
def _exponent(_: Any, x: Any) -> Any:
    """The whole part of log2 x, for positive x."""

    def emit(builder: Any, x: Any) -> Any:
        biased = builder.lshr(builder.bitcast(x, _INTEGERS), _INTEGERS([23] * LANES))
        return builder.sitofp(builder.sub(biased, _INTEGERS([127] * LANES)), _FLOATS)

    return _operation(emit, x)


@inlined
def logarithm(x: Any) -> Any:
    """ln x for positive x, by the series of 2 artanh t on a mantissa near one."""
    exponent = _exponent(x * 2**0.5)
    scale = power_of_two(exponent)
    t = (x - scale) / (x + scale)
    square = t * t
    series = multiply_add(
        multiply_add(multiply_add(square, 2 / 7, 2 / 5), square, 2 / 3), square, 2
    )
    return multiply_add(exponent, np.log(2), series * t)


def _define(symbol: Any, instruction: str) -> None:
    """Give vectors an arithmetic operator. Unlike `overload`, this compiles no extra function."""

    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        return lambda x, y: _floats if _floats in (x, y) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, code = _operation(lambda b, x, y: getattr(b, instruction)(x, y), *signature.args)
        return code(context, builder, signature, values)

    for kinds in [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]:
        lower_builtin(symbol, *kinds)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
