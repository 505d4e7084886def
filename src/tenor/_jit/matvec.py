"""Matrix times vector in 16-bit fixed point, as portable LLVM vector operations.

Integer sums are exact, so answers do not depend on the processor. Inputs go two at a time, which is the
shape of the multiply-add instructions that processors have.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tenor._jit.simd import intrinsic, pointer, splat
from tenor._utils.typing import Array

# Weights and activations are multiples of 1 / ONE, within ±LARGEST.
ONE, LARGEST = 1024, 31
WIDE, NARROW = 128, 16

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_PAIRS, _SUMS = ir.VectorType(ir.IntType(16), 2 * NARROW), ir.VectorType(_I32, NARROW)
_FLOATS = ir.VectorType(ir.FloatType(), NARROW)


def aligned(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """An empty array that starts a cache line. Loads that straddle two take twice as long."""
    size = math.prod(np.atleast_1d(shape)) * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    array: Array = room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
    return array


def pack(matrix: Array, lanes: int) -> Array:
    """An (outputs, inputs) matrix as flat blocks of `lanes` outputs, in the order that they are read."""
    padded = np.pad(matrix, ((0, -len(matrix) % lanes), (0, 0)))
    blocks = np.rint(padded * ONE).reshape(-1, lanes, matrix.shape[1] // 2, 2).swapaxes(1, 2)
    packed = aligned(blocks.size, np.int16)
    packed[:] = blocks.ravel()
    return packed


def _multiply_add(builder: Any, left: Any, right: Any) -> Any:
    products = builder.mul(*(builder.sext(side, ir.VectorType(_I32, 2 * NARROW)) for side in (left, right)))
    halves = (_SUMS(list(range(first, 2 * NARROW, 2))) for first in range(2))
    return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))


def multiplier(lanes: int) -> Callable[..., Any]:
    """`lanes` is a multiple of NARROW."""

    @intrinsic
    def multiply(_: Any, weights: Any, block: Any, inputs: Any, sums: Any, to: Any) -> Any:
        """`sums[to : to + lanes]`, in float32, becomes one block of packed `weights` times `inputs`."""

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            size = context.make_array(inputs)(context, builder, args[2]).nitems
            totals = [cgutils.alloca_once(builder, _SUMS) for _ in range(0, lanes, NARROW)]
            for total in totals:
                builder.store(_SUMS(None), total)
            with cgutils.for_range_slice(builder, _I64(0), size, _I64(2)) as (at, _):
                pair = builder.load(pointer(context, builder, inputs, args[2], at, 2, _I32), align=2)
                pairs = builder.bitcast(splat(builder, pair, _SUMS), _PAIRS)
                row = builder.mul(builder.add(builder.mul(args[1], size), at), _I64(lanes))
                first = pointer(context, builder, weights, args[0], row, 2 * lanes, _PAIRS)
                for part, total in enumerate(totals):
                    factors = builder.load(builder.gep(first, [_I64(part)]), align=2)
                    builder.store(
                        builder.add(builder.load(total), _multiply_add(builder, factors, pairs)), total
                    )
            first = pointer(context, builder, sums, args[3], args[4], lanes, _FLOATS)
            for part, total in enumerate(totals):
                value = builder.fmul(
                    builder.sitofp(builder.load(total), _FLOATS), _FLOATS([ONE**-2] * NARROW)
                )
                builder.store(value, builder.gep(first, [_I64(part)]), align=4)

        return types.none(weights, types.int64, inputs, sums, types.int64), build

    return multiply


multiply_wide, multiply_narrow = multiplier(WIDE), multiplier(NARROW)
