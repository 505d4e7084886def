"""Eight int64 lanes that kernels compute with at once.

Arithmetic and bit operators work on each lane, wrap around, and take an integer on either side. `>>` shifts
zeros in.
"""

from typing import Any

from llvmlite import ir
from numba import types

from tenor._jit.compiler import cgutils
from tenor._jit.simd import intrinsic, pointer
from tenor._jit.vectors import VectorType

LANES = 8
Int64x8 = Any

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_VALUES = ir.VectorType(_I64, LANES)
_vector = VectorType("Int64x8", types.int64, _VALUES)
_vector.define_operators(
    add="add", sub="sub", mul="mul", xor="xor", and_="and_", or_="or_", rshift="lshr", lshift="shl"
)


@intrinsic
def zero_vector(_: Any) -> Any:
    return _vector(), lambda *_: _VALUES(None)


@intrinsic
def load_vector(_: Any, values: Any, at: Any) -> Any:
    """`values[at : at + 8]` of a flat array of integers, which if narrow must not be negative."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(ir.IntType(values.dtype.bitwidth), LANES)
        loaded = builder.load(pointer(context, builder, values, args[0], args[1], LANES, stored), align=1)
        return builder.zext(loaded, _VALUES)

    return _vector(values, types.int64), build


@intrinsic
def store_vector(_: Any, values: Any, at: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(ir.IntType(values.dtype.bitwidth), LANES)
        builder.store(
            builder.trunc(args[2], stored),
            pointer(context, builder, values, args[0], args[1], LANES, stored),
            align=1,
        )

    return types.none(values, types.int64, _vector), build


@intrinsic
def gather(_: Any, values: Any, indices: Any) -> Any:
    """`values[indices]`; from an array of bytes, the eight that start at each index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _VALUES(None)
        for lane in map(_I32, range(LANES)):
            at = builder.extract_element(args[1], lane)
            address = pointer(context, builder, values, args[0], at, 64 // values.dtype.bitwidth, _I64)
            vector = builder.insert_element(vector, builder.load(address, align=1), lane)
        return vector

    return _vector(values, _vector), build


@intrinsic
def where_zero(_: Any, test: Any, if_zero: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = builder.icmp_signed("==", args[0], _VALUES(None))
        return builder.select(zero, _vector.broadcast(builder, args[1]), _vector.broadcast(builder, args[2]))

    return _vector(_vector, _vector.or_lane(if_zero), _vector.or_lane(otherwise)), build


@intrinsic
def first_bytes(_: Any, counts: Any) -> Any:
    """Masks that keep the first `counts` bytes: none below 1, all from 8."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ones, bits = _VALUES([-1] * LANES), builder.shl(args[0], _VALUES([3] * LANES))
        some = builder.select(builder.icmp_signed(">", args[0], _VALUES(None)), ones, _VALUES(None))
        partial = builder.icmp_unsigned("<", bits, _VALUES([64] * LANES))
        return builder.select(partial, builder.xor(builder.shl(ones, bits), ones), some)

    return _vector(_vector), build


@intrinsic
def splice(_: Any, count: Any, front: Any, back: Any) -> Any:
    """The first `count` values of `front`, then the rest of `back`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        early = builder.icmp_signed("<", _VALUES(list(range(LANES))), _vector.broadcast(builder, args[0]))
        return builder.select(early, _vector.broadcast(builder, args[1]), _vector.broadcast(builder, args[2]))

    return _vector(types.int64, _vector.or_lane(front), _vector.or_lane(back)), build


@intrinsic
def sum_bytes(_: Any, vectors: Any) -> Any:
    """Over all the values in a tuple of vectors, the sum of each of their eight signed bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = 8 * LANES
        sums = ir.VectorType(ir.IntType(16), size)(None)
        for vector in cgutils.unpack_tuple(builder, args[0]):
            sums = builder.add(
                sums, builder.sext(builder.bitcast(vector, ir.VectorType(ir.IntType(8), size)), sums.type)
            )
        while size > 8:
            size //= 2
            halves = (ir.VectorType(_I32, size)(list(range(start, start + size))) for start in (0, size))
            sums = builder.add(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.sext(sums, _VALUES)

    return _vector(vectors), build


@intrinsic
def first_lane(_: Any, vector: Any) -> Any:
    return types.int64(_vector), lambda _c, builder, _s, args: builder.extract_element(args[0], _I32(0))
