"""A dense layer for many tokens at once, in 8-bit integers.

Inputs are unsigned bytes, and weights are within ±MAX_WEIGHT, so that a sum of two products fits 16 bits.
Then a processor with VNNI, which sums four products in one instruction, and one without it, which takes
three, get the same integers.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from tenor._jit.compiler import cgutils, has_cpu_feature
from tenor._jit.float32x16 import LANES
from tenor._jit.matvec import empty_aligned, padded, round_up
from tenor._jit.simd import call_named, intrinsic, pointer, splat
from tenor._utils.arrays import Array

MAX_WEIGHT, MAX_INPUT, ZERO_POINT = 63, 127, 128
# A tile of this many tokens, by up to this many outputs, is summed in registers.
TILE_TOKENS, TILE_OUTPUTS = 4, 4 * LANES
GROUP = 4  # inputs that go into a lane at once

_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))


class Dense(NamedTuple):
    """scales * (weights @ q) + biases, where q is inputs * input_scale, rounded and kept to ±MAX_INPUT."""

    weights: Array  # int8 (..., outputs, inputs)
    scales: Array  # float32 (..., outputs)
    biases: Array  # float32 (..., outputs)
    input_scale: Array  # float32 (..., 1)


def quantize(weights: Array, biases: Array, largest_input: float) -> Dense:
    steps = np.abs(weights).max(axis=1).clip(1e-12) / MAX_WEIGHT
    input_scale = np.array([MAX_INPUT / largest_input], np.float32)
    return Dense(np.rint(weights / steps[:, None]).astype(np.int8), steps / input_scale, biases, input_scale)


def pack_dense(layer: Dense) -> Dense:
    """For `matmul`, whose inputs have ZERO_POINT added. The outputs are padded to whole tiles."""
    *layers, outputs, inputs = layer.weights.shape
    outputs = round_up(outputs, TILE_OUTPUTS)
    panels = padded(layer.weights, outputs, inputs).reshape(*layers, -1, LANES, inputs // GROUP, GROUP)
    weights = empty_aligned((*panels.shape[:-3], inputs // GROUP, LANES * GROUP), np.int8)
    weights[:] = panels.swapaxes(-3, -2).reshape(weights.shape)
    biases = layer.biases - ZERO_POINT * layer.weights.sum(axis=-1, dtype=np.float32) * layer.scales
    return Dense(weights, padded(layer.scales, outputs), padded(biases, outputs), layer.input_scale)


def _as_bytes(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(_I8, GROUP * vector.type.count))


# Each of these three adds to each lane of `total` the products of the four bytes in that lane.
def _dot_with_vnni(builder: Any, total: Any, inputs: Any, weights: Any) -> Any:
    return call_named(
        builder, f"llvm.x86.avx512.vpdpbusd.{32 * total.type.count}", total.type, total, inputs, weights
    )


def _dot_with_avx2(builder: Any, total: Any, inputs: Any, weights: Any) -> Any:
    pairs = ir.VectorType(_I16, 2 * total.type.count)
    sums = call_named(
        builder, "llvm.x86.avx2.pmadd.ub.sw", pairs, *(_as_bytes(builder, side) for side in (inputs, weights))
    )
    return builder.add(
        total, call_named(builder, "llvm.x86.avx2.pmadd.wd", total.type, sums, pairs([1] * pairs.count))
    )


def _dot_portably(builder: Any, total: Any, inputs: Any, weights: Any) -> Any:
    count = total.type.count
    products = ir.VectorType(_I16, GROUP * count)
    sums = builder.mul(
        builder.zext(_as_bytes(builder, inputs), products),
        builder.sext(_as_bytes(builder, weights), products),
    )
    for halves in (ir.VectorType(_I32, 2 * count), total.type):
        even, odd = (halves(list(range(first, 2 * halves.count, 2))) for first in range(2))
        sums = builder.add(
            *(builder.sext(builder.shuffle_vector(sums, sums, own), halves) for own in (even, odd))
        )
    return builder.add(total, sums)


@intrinsic
def matmul(_: Any, weights: Any, scales: Any, biases: Any, inputs: Any, tokens: Any, outputs: Any) -> Any:
    """Fill the first `tokens` rows of float32 `outputs` from those of uint8 `inputs`, by a packed layer.

    Both need rows to spare, up to a whole tile.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def size(at: int, axis: int) -> Any:
            return builder.extract_value(
                context.make_array(signature.args[at])(context, builder, args[at]).shape, axis
            )

        def address(at: int, row: Any, row_size: Any, column: Any, count: int, item: Any) -> Any:
            first = builder.add(builder.mul(row, row_size), column)
            return pointer(context, builder, signature.args[at], args[at], first, count, item)

        if has_cpu_feature("avx512vnni"):
            dot, lanes, columns = _dot_with_vnni, LANES, range(0, TILE_OUTPUTS, LANES)
        else:  # half as many registers of half the size hold a quarter of the tile
            dot = _dot_with_avx2 if has_cpu_feature("avx2") else _dot_portably
            dot = _dot_with_vnni if has_cpu_feature("avxvnni") else dot
            lanes, columns = LANES // 2, range(0, LANES, LANES // 2)
        sums, floats = ir.VectorType(_I32, lanes), ir.VectorType(ir.FloatType(), lanes)
        totals = {
            (row, column): cgutils.alloca_once(builder, sums)
            for row in range(TILE_TOKENS)
            for column in columns
        }
        groups, zero = size(0, 1), _I64(0)

        def add_group(output: Any, token: Any, group: Any) -> None:
            factors = {}
            for column in columns:
                panel = builder.add(builder.udiv(output, _I64(LANES)), _I64(column // LANES))
                row, first = builder.add(builder.mul(panel, groups), group), _I64(column % LANES * GROUP)
                factors[column] = builder.load(
                    address(0, row, _I64(LANES * GROUP), first, lanes * GROUP, sums), align=1
                )
            for row in range(TILE_TOKENS):
                at = builder.add(token, _I64(row)), size(3, 1), builder.mul(group, _I64(GROUP))
                repeated = splat(builder, builder.load(address(3, *at, GROUP, _I32), align=1), sums)
                for column in columns:
                    total = totals[row, column]
                    builder.store(dot(builder, builder.load(total), repeated, factors[column]), total)

        def write_tile(output: Any, token: Any) -> None:
            for column in columns:
                at = builder.add(output, _I64(column))
                scale, bias = (
                    builder.load(address(own, zero, zero, at, lanes, floats), align=4) for own in (1, 2)
                )
                for row in range(TILE_TOKENS):
                    value = builder.fmul(builder.sitofp(builder.load(totals[row, column]), floats), scale)
                    target = address(5, builder.add(token, _I64(row)), size(5, 1), at, lanes, floats)
                    builder.store(builder.fadd(value, bias), target, align=4)

        with (
            cgutils.for_range_slice(builder, zero, size(1, 0), _I64(columns.stop)) as (output, _),
            cgutils.for_range_slice(builder, zero, args[4], _I64(TILE_TOKENS)) as (token, _),
        ):
            for total in totals.values():
                builder.store(sums(None), total)
            with cgutils.for_range(builder, groups) as loop:
                add_group(output, token, loop.index)
            write_tile(output, token)

    return types.none(weights, scales, biases, inputs, types.int64, outputs), build
