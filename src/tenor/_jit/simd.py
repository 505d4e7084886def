"""Wide loads, byte masks and bit tricks for kernels, as portable LLVM vector operations.

A mask is an int64 whose bit i describes byte `at + i`. Loads are unaligned and little-endian, and
they obey NUMBA_BOUNDSCHECK like ordinary indexing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from tenor._jit.compiler import cgutils

WINDOW = 64

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(_I8, WINDOW)

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
# Numba keeps an array item's narrow type, even through `int()`, and compiles a helper again for each type.
to_int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def pointer(
    context: Any, builder: Any, array_type: Any, array: Any, at: Any, count: int, vector_type: Any
) -> Any:
    """The address of `count` items from `array[at]`, as a pointer to `vector_type`."""
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, _I64(count - 1))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    return builder.bitcast(builder.gep(view.data, [at]), vector_type.as_pointer())


def call_named(builder: Any, name: str, result_type: Any, *values: Any) -> Any:
    """Emit a call to an LLVM intrinsic or a C function."""
    function_type = ir.FunctionType(result_type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), values)


def _window(context: Any, builder: Any, signature: Any, array: Any, at: Any) -> Any:
    return builder.load(pointer(context, builder, signature.args[0], array, at, WINDOW, _BYTES), align=1)


def splat(builder: Any, value: Any, vector_type: Any = _BYTES) -> Any:
    item = builder.trunc(value, vector_type.element) if isinstance(vector_type.element, ir.IntType) else value
    first = builder.insert_element(vector_type(None), item, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, vector_type.count)(None))


@intrinsic
def load8(_: Any, data: Any, at: Any) -> Any:
    """Bytes `at` to `at + 7` as one integer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(pointer(context, builder, data, args[0], args[1], 8, _I64), align=1)

    return types.int64(data, types.int64), build


@intrinsic
def copy_bytes(_: Any, target: Any, to: Any, source: Any, at: Any, count: Any) -> Any:
    """`target[to : to + count] = source[at : at + count]`, for buffers that do not overlap."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ends = []
        for array_type, array, start in ((target, *args[:2]), (source, *args[2:4])):
            view = context.make_array(array_type)(context, builder, array)
            if context.enable_boundscheck:
                stop = builder.add(start, args[4])
                cgutils.do_boundscheck(context, builder, stop, builder.add(view.nitems, _I64(1)))
            ends.append(builder.gep(view.data, [start]))
        cgutils.raw_memcpy(builder, *ends, args[4], 1)

    return types.none(target, types.int64, source, types.int64, types.int64), build


@intrinsic
def prefetch(_: Any, data: Any, at: Any) -> Any:
    """Start bringing `data[at]` into the cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = pointer(context, builder, data, args[0], args[1], 1, _I8)
        hints = _I32(0), _I32(3), _I32(1)  # to read, to keep, as data
        call_named(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.none(data, types.int64), build


@intrinsic
def between(_: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """Mask of the 64 bytes from `at` that lie in `low..high`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.sub(_window(context, builder, signature, *args[:2]), splat(builder, args[2]))
        width = splat(builder, builder.sub(args[3], args[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", above, width), _I64)

    return types.int64(data, types.int64, types.int64, types.int64), build


@intrinsic
def repeats(_: Any, data: Any, at: Any) -> Any:
    """Mask of the 64 bytes from `at` that equal the next byte, ASCII case aside."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lower = splat(builder, _I64(0x20))
        here, after = (
            builder.or_(_window(context, builder, signature, args[0], start), lower)
            for start in (args[1], builder.add(args[1], _I64(1)))
        )
        return builder.bitcast(builder.icmp_unsigned("==", here, after), _I64)

    return types.int64(data, types.int64), build


@intrinsic
def store_mask(_: Any, data: Any, at: Any, mask: Any) -> Any:
    """Set the 64 bytes from `at` to the mask's bits, as 0 and 1."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.zext(builder.bitcast(args[2], ir.VectorType(ir.IntType(1), WINDOW)), _BYTES)
        builder.store(flags, pointer(context, builder, data, args[0], args[1], WINDOW, _BYTES), align=1)

    return types.none(data, types.int64, types.int64), build


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """Position of the lowest set bit; 64 if there is none."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def bit_length(_: Any, mask: Any) -> Any:
    """One more than the position of the highest set bit; 0 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_I64(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), build


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def shift_right(_: Any, value: Any, bits: Any) -> Any:
    """Shift zeros in from the left, where `>>` would copy the sign."""
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.lshr(*args)


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """The product modulo 2**64. Numba's `*` lets LLVM assume that it never overflows."""
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.mul(*args)


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """2.0 ** exponent, for -1022 to 1023."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.shl(builder.add(args[0], _I64(1023)), _I64(52)), ir.DoubleType())

    return types.float64(types.int64), build
