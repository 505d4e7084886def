"""Blocks: eight int64 values that kernels compute with at once, as one LLVM vector.

Arithmetic and bit operators work on each value, wrap around, and take an integer on the right. `>>`
shifts zeros in.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from tenor._jit.simd import intrinsic, pointer, splat

LANES = 8
Int64x8 = Any

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_VALUES = ir.VectorType(_I64, LANES)


class _BlockType(types.Type):  # type: ignore[misc]
    pass


_block = _BlockType("Block")
register_model(_BlockType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VALUES))


def _widened(kind: Any) -> Any:
    return _block if kind == _block else types.int64


def _spread(builder: Any, value: Any) -> Any:
    return value if value.type == _VALUES else splat(builder, value, _VALUES)


def _define(sign: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(args[0], _spread(builder, args[1]))

        return _block(_block, _widened(right)), build

    overload(sign)(lambda left, right: (lambda left, right: apply(left, right)) if left == _block else None)


for _sign, _instruction in [
    (operator.add, "add"),
    (operator.mul, "mul"),
    (operator.xor, "xor"),
    (operator.and_, "and_"),
    (operator.or_, "or_"),
    (operator.rshift, "lshr"),
    (operator.lshift, "shl"),
    (operator.sub, "sub"),
]:
    _define(_sign, _instruction)


@intrinsic
def zero_vector(_: Any) -> Any:
    return _block(), lambda *_: _VALUES(None)


@intrinsic
def load_vector(_: Any, values: Any, at: Any) -> Any:
    """`values[at : at + 8]` of a flat array of integers, which if narrow must not be negative."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(ir.IntType(values.dtype.bitwidth), LANES)
        loaded = builder.load(pointer(context, builder, values, args[0], args[1], LANES, kind), align=1)
        return builder.zext(loaded, _VALUES)

    return _block(values, types.int64), build


@intrinsic
def store_vector(_: Any, values: Any, at: Any, block: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(ir.IntType(values.dtype.bitwidth), LANES)
        builder.store(
            builder.trunc(args[2], kind),
            pointer(context, builder, values, args[0], args[1], LANES, kind),
            align=1,
        )

    return types.none(values, types.int64, _block), build


@intrinsic
def gather(_: Any, values: Any, places: Any) -> Any:
    """`values[places]`; from an array of bytes, the eight that start at each place."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = _VALUES(None)
        for place in map(_I32, range(LANES)):
            at = builder.extract_element(args[1], place)
            address = pointer(context, builder, values, args[0], at, 64 // values.dtype.bitwidth, _I64)
            block = builder.insert_element(block, builder.load(address, align=1), place)
        return block

    return _block(values, _block), build


@intrinsic
def where_zero(_: Any, test: Any, if_zero: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = builder.icmp_signed("==", args[0], _VALUES(None))
        return builder.select(zero, _spread(builder, args[1]), _spread(builder, args[2]))

    return _block(_block, _widened(if_zero), _widened(otherwise)), build


@intrinsic
def first_bytes(_: Any, counts: Any) -> Any:
    """Masks that keep the first `counts` bytes: none below 1, all from 8."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ones, bits = _VALUES([-1] * LANES), builder.shl(args[0], _VALUES([3] * LANES))
        some = builder.select(builder.icmp_signed(">", args[0], _VALUES(None)), ones, _VALUES(None))
        partial = builder.icmp_unsigned("<", bits, _VALUES([64] * LANES))
        return builder.select(partial, builder.xor(builder.shl(ones, bits), ones), some)

    return _block(_block), build


@intrinsic
def splice(_: Any, count: Any, front: Any, back: Any) -> Any:
    """The first `count` values of `front`, then the rest of `back`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        early = builder.icmp_signed("<", _VALUES(list(range(LANES))), _spread(builder, args[0]))
        return builder.select(early, _spread(builder, args[1]), _spread(builder, args[2]))

    return _block(types.int64, _widened(front), _widened(back)), build


@intrinsic
def sum_bytes(_: Any, blocks: Any) -> Any:
    """Over all the values in a tuple of blocks, the sum of each of their eight signed bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = 8 * LANES
        sums = ir.VectorType(ir.IntType(16), size)(None)
        for block in cgutils.unpack_tuple(builder, args[0]):
            sums = builder.add(
                sums, builder.sext(builder.bitcast(block, ir.VectorType(ir.IntType(8), size)), sums.type)
            )
        while size > 8:
            size //= 2
            halves = (ir.VectorType(_I32, size)(list(range(start, start + size))) for start in (0, size))
            sums = builder.add(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.sext(sums, _VALUES)

    return _block(blocks), build


@intrinsic
def first_value(_: Any, block: Any) -> Any:
    return types.int64(_block), lambda _c, builder, _s, args: builder.extract_element(args[0], _I32(0))
