"""Wide loads, byte masks and lane sums for kernels, as portable LLVM vector operations.

A mask is an int64 whose bit i describes byte `at + i`. Loads are unaligned and little-endian, and
they obey NUMBA_BOUNDSCHECK like ordinary indexing.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WINDOW = 64
LANES = 8

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(_I8, WINDOW)
_SUMS = ir.VectorType(_I32, LANES)

_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, at: Any, count: int, kind: Any) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, _I64(count - 1))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    return builder.bitcast(builder.gep(view.data, [at]), kind.as_pointer())


def _window(context: Any, builder: Any, signature: Any, array: Any, at: Any) -> Any:
    return builder.load(_pointer(context, builder, signature.args[0], array, at, WINDOW, _BYTES), align=1)


def _splat(builder: Any, byte: Any) -> Any:
    first = builder.insert_element(_BYTES(None), builder.trunc(byte, _I8), _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, WINDOW)(None))


@_operation
def load8(_: Any, data: Any, at: Any) -> Any:
    """Bytes `at` to `at + 7` as one integer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, data, *args, 8, _I64), align=1)

    return types.int64(data, types.int64), build


@_operation
def copy_bytes(_: Any, target: Any, to: Any, source: Any, at: Any, count: Any) -> Any:
    """`target[to : to + count] = source[at : at + count]`, for buffers that do not overlap."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ends = []
        for kind, array, start in ((target, *args[:2]), (source, *args[2:4])):
            view = context.make_array(kind)(context, builder, array)
            if context.enable_boundscheck:
                stop = builder.add(start, args[4])
                cgutils.do_boundscheck(context, builder, stop, builder.add(view.nitems, _I64(1)))
            ends.append(builder.gep(view.data, [start]))
        cgutils.raw_memcpy(builder, *ends, args[4], 1)

    return types.none(target, types.int64, source, types.int64, types.int64), build


@_operation
def prefetch(_: Any, data: Any, at: Any) -> Any:
    """Start bringing `data[at]` into the cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _pointer(context, builder, data, *args, 1, _I8)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])  # to read, to keep, as data

    return types.none(data, types.int64), build


@_operation
def between(_: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """Mask of the 64 bytes from `at` that lie in `low..high`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.sub(_window(context, builder, signature, *args[:2]), _splat(builder, args[2]))
        width = _splat(builder, builder.sub(args[3], args[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", above, width), _I64)

    return types.int64(data, types.int64, types.int64, types.int64), build


@_operation
def repeats(_: Any, data: Any, at: Any) -> Any:
    """Mask of the 64 bytes from `at` that equal the next byte, ASCII case aside."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lower = _splat(builder, _I64(0x20))
        here, after = (
            builder.or_(_window(context, builder, signature, args[0], start), lower)
            for start in (args[1], builder.add(args[1], _I64(1)))
        )
        return builder.bitcast(builder.icmp_unsigned("==", here, after), _I64)

    return types.int64(data, types.int64), build


@_operation
def lowest_bit(_: Any, mask: Any) -> Any:
    """Position of the lowest set bit; 64 if there is none."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.cttz(args[0], cgutils.false_bit)


@_operation
def bit_length(_: Any, mask: Any) -> Any:
    """One more than the position of the highest set bit; 0 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_I64(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), build


@_operation
def shift_right(_: Any, value: Any, bits: Any) -> Any:
    """Shift zeros in from the left, where `>>` would copy the sign."""
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.lshr(*args)


@_operation
def multiply(_: Any, left: Any, right: Any) -> Any:
    """The product modulo 2**64. Numba's `*` lets LLVM assume that it never overflows."""
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.mul(*args)


@_operation
def keep_if(_: Any, condition: Any, value: Any) -> Any:
    """`value if condition else 0` without a branch, for conditions that cannot be predicted."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(args[0], args[1], _I64(0))
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64), build


class _SumsType(types.Type):  # type: ignore[misc]
    """Eight int32 sums held in one vector register."""


_sums = _SumsType("Sums")
register_model(_SumsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _SUMS))


@_operation
def zero_lanes(_: Any) -> Any:
    return _sums(), lambda *_: _SUMS(None)


@_operation
def add_lanes(_: Any, sums: Any, packed: Any) -> Any:
    """Add the eight signed bytes of `packed` to the eight sums."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.add(args[0], builder.sext(builder.bitcast(args[1], ir.VectorType(_I8, LANES)), _SUMS))

    return _sums(_sums, types.int64), build


@_operation
def lane(_: Any, sums: Any, index: Any) -> Any:
    return types.int32(_sums, types.int64), lambda _c, builder, _s, args: builder.extract_element(*args)
