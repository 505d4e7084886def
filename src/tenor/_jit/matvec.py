"""Matrix times vector in 16-bit fixed point, as portable LLVM vector operations.

Integer sums do not round, so answers do not depend on the processor. A result beyond ±2,048 would wrap
around, on every processor alike; a trained layer's are far smaller. Inputs go two at a time, which is the
shape of the multiply-add instructions that processors have.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from tenor._jit.compiler import cgutils
from tenor._jit.float32x16 import LANES
from tenor._jit.simd import intrinsic, pointer, splat
from tenor._utils.arrays import Array

# Weights and activations are multiples of 1 / ONE, within ±LARGEST.
ONE, LARGEST = 1024, 31
# How many outputs are summed in registers at once. A wide block is faster; a narrow one needs less padding.
WIDE, NARROW = 128, 32

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_PAIRS, _SUMS = ir.VectorType(ir.IntType(16), 2 * LANES), ir.VectorType(_I32, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def round_up(size: int, multiple: int) -> int:
    return size + -size % multiple


def empty_aligned(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """An empty array that starts a cache line. Loads that straddle two take twice as long."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    array: Array = room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
    return array


def padded(array: Array, *sizes: int) -> Array:
    """With zeros added to its last axes, so that they have these sizes."""
    shape = (*array.shape[: array.ndim - len(sizes)], *sizes)
    if shape == array.shape:
        return array
    return np.pad(array, [(0, size - own) for size, own in zip(shape, array.shape, strict=True)])


def pack(matrices: Array, block: int) -> Array:
    """(..., outputs, inputs) as int16 (..., blocks of outputs, pairs of inputs, 2 * block)."""
    *batch, outputs, inputs = matrices.shape
    fixed = np.rint(padded(matrices, round_up(outputs, block), round_up(inputs, 2)) * ONE)
    blocks = fixed.reshape(*batch, -1, block, (inputs + 1) // 2, 2).swapaxes(-3, -2)
    packed = empty_aligned((*blocks.shape[:-2], 2 * block), np.int16)
    packed[:] = blocks.reshape(packed.shape)
    return packed


def _multiply_add(builder: Any, left: Any, right: Any) -> Any:
    products = builder.mul(*(builder.sext(side, ir.VectorType(_I32, 2 * LANES)) for side in (left, right)))
    halves = (_SUMS(list(range(first, 2 * LANES, 2))) for first in range(2))
    return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))


def _matvec(block: int) -> Any:
    @intrinsic
    def matvec(_: Any, weights: Any, inputs: Any, outputs: Any) -> Any:
        """float32 `outputs` = a packed matrix times int16 `inputs`. Both need room for its padding."""

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            shape = context.make_array(weights)(context, builder, args[0]).shape
            blocks, pairs, _ = cgutils.unpack_tuple(builder, shape)
            totals = [cgutils.alloca_once(builder, _SUMS) for _ in range(0, block, LANES)]

            def add_pair(block_index: Any, pair_index: Any) -> None:
                at = builder.mul(pair_index, _I64(2))
                pair = builder.load(pointer(context, builder, inputs, args[1], at, 2, _I32), align=2)
                repeated = builder.bitcast(splat(builder, pair, _SUMS), _PAIRS)
                row = builder.mul(builder.add(builder.mul(block_index, pairs), pair_index), _I64(2 * block))
                first = pointer(context, builder, weights, args[0], row, 2 * block, _PAIRS)
                for part, total in enumerate(totals):
                    factors = builder.load(builder.gep(first, [_I64(part)]), align=2)
                    builder.store(
                        builder.add(builder.load(total), _multiply_add(builder, factors, repeated)), total
                    )

            with cgutils.for_range(builder, blocks) as block_loop:
                for total in totals:
                    builder.store(_SUMS(None), total)
                with cgutils.for_range(builder, pairs) as pair_loop:
                    add_pair(block_loop.index, pair_loop.index)
                at = builder.mul(block_loop.index, _I64(block))
                first = pointer(context, builder, outputs, args[2], at, block, _FLOATS)
                for part, total in enumerate(totals):
                    value = builder.fmul(
                        builder.sitofp(builder.load(total), _FLOATS), _FLOATS([ONE**-2] * LANES)
                    )
                    builder.store(value, builder.gep(first, [_I64(part)]), align=4)

        return types.none(weights, inputs, outputs), build

    return matvec


matvec_wide, matvec_narrow = _matvec(WIDE), _matvec(NARROW)
