"""Sixteen float32 lanes that kernels compute with at once.

`+`, `-`, `*` and `/` work on each lane, and take a number on either side. Each rounds as IEEE 754 says, and
none is fused with another, so results do not depend on the processor.
"""

from typing import Any

from llvmlite import ir
from numba import types

from tenor._jit.simd import call_named, intrinsic, pointer, splat
from tenor._jit.vectors import VectorType

LANES = 16
Float32x16 = Any

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_I32, LANES)
_vector = VectorType("Float32x16", types.float32, _FLOATS)
_vector.define_operators(add="fadd", sub="fsub", mul="fmul", truediv="fdiv")


def _address(context: Any, builder: Any, array_type: Any, args: Any) -> tuple[Any, bool]:
    """Where the lanes lie, and whether they are stored as integers."""
    stored = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    return pointer(context, builder, array_type, args[0], args[1], LANES, stored), stored != _FLOATS


@intrinsic
def load(_: Any, values: Any, at: Any) -> Any:
    """`values.flat[at : at + 16]`, of float32 or of signed integers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, are_integers = _address(context, builder, values, args)
        loaded = builder.load(address, align=1)
        return builder.sitofp(loaded, _FLOATS) if are_integers else loaded

    return _vector(values, types.int64), build


@intrinsic
def store(_: Any, values: Any, at: Any, vector: Any) -> Any:
    """The reverse of `load`. For an array of integers, each lane is rounded to the nearest."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, are_integers = _address(context, builder, values, args)
        lanes = _vector.broadcast(builder, args[2])
        if are_integers:
            lanes = call_named(builder, "llvm.rint.v16f32", _FLOATS, lanes)
            lanes = builder.trunc(builder.fptosi(lanes, _INTEGERS), address.type.pointee)
        builder.store(lanes, address, align=1)

    return types.none(values, types.int64, _vector.or_lane(vector)), build


@intrinsic
def full(_: Any, value: Any) -> Any:
    return _vector(types.float32), lambda _c, builder, _s, args: _vector.broadcast(builder, args[0])


def _selector(comparison: str) -> Any:
    @intrinsic
    def select(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            other = _vector.broadcast(builder, args[1])
            return builder.select(builder.fcmp_ordered(comparison, args[0], other), args[0], other)

        return _vector(_vector, _vector.or_lane(right)), build

    return select


minimum, maximum = _selector("<"), _selector(">")


@intrinsic
def equal(_: Any, left: Any, right: Any) -> Any:
    """1 in the lanes that are equal, and 0 in the others."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered("==", *args), _FLOATS)

    return _vector(_vector, _vector), build


@intrinsic
def one_hot(_: Any, lane: Any) -> Any:
    """1 in that lane, if there is such a lane, and 0 in the others."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_lane = builder.icmp_signed("==", _INTEGERS(list(range(LANES))), splat(builder, args[0], _INTEGERS))
        return builder.uitofp(is_lane, _FLOATS)

    return _vector(types.int64), build


def _scanner(combine: Any) -> Any:
    @intrinsic
    def scan(_: Any, vector: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            running = args[0]
            for step in (1, 2, 4, 8):
                earlier = _INTEGERS([lane - step if lane >= step else LANES for lane in range(LANES)])
                running = combine(builder, running, builder.shuffle_vector(running, _FLOATS(None), earlier))
            return running

        return _vector(_vector), build

    return scan


# Both start from 0.
cumulative_sum = _scanner(lambda builder, left, right: builder.fadd(left, right))
cumulative_max = _scanner(
    lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right)
)


@intrinsic
def last_lane(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _I32(LANES - 1))

    return types.float32(_vector), build


@intrinsic
def count_below(_: Any, vector: Any, limit: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        below = builder.fcmp_ordered("<", args[0], _vector.broadcast(builder, args[1]))
        return builder.ctpop(builder.zext(builder.bitcast(below, ir.IntType(LANES)), _I64))

    return types.int64(_vector, types.float32), build
