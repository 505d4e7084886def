"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004).

A token's topic is drawn with  P(k) ∝ (n[doc, k] + α) (n[word, k] + β) / (n[k] + Vβ),  its own count left
out. Topics are weighed 16 at a time, in rows padded to a multiple of 16, and no draw branches.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from tenor._jit.decorators import inlined, kernel
from tenor._jit.simd import count_bits, intrinsic, multiply, pointer, prefetch, shift_right, splat
from tenor._utils.typing import Array

LANES = 16
# n[k] is in the thousands, so its reciprocal is refreshed only this often.
_REFRESH_TOKENS = 128
_AHEAD = 12

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_FLOATS, _PLACES = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_I32, LANES)


class Chain(NamedTuple):
    """The sampler's state. Counts are flat float32 rows of `width`."""

    documents: Array  # int32 per token
    words: Array
    seeds: Array  # int64 per token, so that a draw does not depend on which thread makes it
    topics: Array  # int16 per token
    document_counts: Array
    word_counts: Array
    width: int
    alpha: float
    beta: float


def _load(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.load(pointer(context, builder, kind, array, at, LANES, _FLOATS), align=4)


@intrinsic
def _add_weights(_: Any, sums: Any, at: Any, scales: Any, document: Any, word: Any) -> Any:
    """`sums[at + 16 :][:16] = sums[at:][:16] + scales[at:][:16] * document's factor * word's factor`.

    A factor is (counts, row, prior, own): `counts[row + at :][:16] + prior`, less 1 at the topic `own`.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        weights = _load(context, builder, scales, args[2], args[1])
        for kind, factor in ((document, args[3]), (word, args[4])):
            counts, row, prior, own = (builder.extract_value(factor, place) for place in range(4))
            is_own = builder.icmp_signed(
                "==", _PLACES(list(range(LANES))), splat(builder, builder.sub(own, args[1]), _PLACES)
            )
            others = builder.fsub(
                _load(context, builder, kind[0], counts, builder.add(row, args[1])),
                builder.uitofp(is_own, _FLOATS),
            )
            weights = builder.fmul(weights, builder.fadd(others, splat(builder, prior, _FLOATS)))
        after = pointer(context, builder, sums, args[0], builder.add(args[1], _I64(LANES)), LANES, _FLOATS)
        builder.store(builder.fadd(_load(context, builder, sums, args[0], args[1]), weights), after, align=4)

    return types.none(sums, types.int64, scales, document, word), build


@intrinsic
def _pick_lane(_: Any, sums: Any, at: Any, share: Any) -> Any:
    """Lay `sums[at:][:16]` end to end. Returns a mask of the lanes wholly before `share` of their total."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        running = _load(context, builder, sums, args[0], args[1])
        for step in (1, 2, 4, 8):
            shifted = _PLACES([lane - step if lane >= step else LANES for lane in range(LANES)])
            running = builder.fadd(running, builder.shuffle_vector(running, _FLOATS(None), shifted))
        point = builder.fmul(builder.extract_element(running, _I32(LANES - 1)), args[2])
        before = builder.fcmp_ordered("<", running, splat(builder, point, _FLOATS))
        return builder.zext(builder.bitcast(before, ir.IntType(LANES)), _I64)

    return types.int64(sums, types.int64, types.float32), build


@inlined
def _scramble(value: int) -> int:
    value = multiply(value ^ shift_right(value, 32), 0x2545F4914F6CDD1D)
    scrambled: int = multiply(value ^ shift_right(value, 29), 0x1E3779B97F4A7C15)
    return scrambled


@inlined
def _share(bits: int) -> float:
    """Strictly between 0 and 1, so that a topic of no weight is never drawn."""
    return np.float32((bits & (1 << 22) - 1) + 0.5) * np.float32(1 / (1 << 22))  # type: ignore[return-value]


@inlined
def _draw(chain: Chain, token: int, salt: int, topics: int, learning: bool, scratch: Array) -> int:
    index, width = np.uint64(token), chain.width
    scales, sums, old = scratch[:width], scratch[width:], chain.topics[index] + 0
    document = chain.document_counts, chain.documents[index] * width, np.float32(chain.alpha), old
    word = chain.word_counts, chain.words[index] * width, np.float32(chain.beta), old if learning else -1
    at = 0
    while at < width:
        _add_weights(sums, at, scales, document, word)
        at += LANES
    # First the lane, by its sum over all rows of 16; then the row.
    bits = _scramble(chain.seeds[index] ^ salt)
    lane: int = min(count_bits(_pick_lane(sums, width, _share(bits >> 42))), topics - 1)
    point, new, at = sums[np.uint64(width + lane)] * _share(bits >> 20), lane, LANES
    while at < width:
        new, at = new + LANES * (sums[np.uint64(at + lane)] < point), at + LANES
    return new


@inlined
def _move(counts: Array, row: int, old: int, new: int) -> None:
    counts[np.uint64(row + old)] -= 1
    counts[np.uint64(row + new)] += 1


@kernel
def sweep(
    chain: Chain, start: int, end: int, turn: int, totals: Array, learning: bool, scratch: Array, drawn: Array
) -> None:
    """Draw the tokens `start` to `end - 1` again.

    `totals` is n[k] + Vβ for each real topic. Unless `learning`, it and the word counts are frozen.
    `scratch` is zeroed float32 of 2 * width + 16, and `drawn` holds a round: a run of tokens from texts
    in rising order. A round is drawn before any of it is counted, so the CPU can overlap its draws.
    """
    salt, refreshed = _scramble(turn + 1), start - _REFRESH_TOKENS
    while start < end:
        if start - refreshed >= _REFRESH_TOKENS:
            refreshed = start
            for topic in range(len(totals)):
                scratch[topic] = 1 / totals[topic]
        size = 1
        while (
            size < min(len(drawn), end - start)
            and chain.documents[start + size] > chain.documents[start + size - 1]
        ):
            size += 1
        for place in range(size):
            ahead = chain.words[np.uint64(min(start + place + _AHEAD, end - 1))] * chain.width
            for line in range(4):
                prefetch(chain.word_counts, ahead + min(LANES * line, chain.width - 1))
            drawn[place] = _draw(chain, start + place, salt, len(totals), learning, scratch)
        for place in range(size):
            token = np.uint64(start + place)
            old, new = chain.topics[token], drawn[place]
            chain.topics[token] = new
            _move(chain.document_counts, chain.documents[token] * chain.width, old, new)
            if learning:
                _move(chain.word_counts, chain.words[token] * chain.width, old, new)
                _move(totals, 0, old, new)
        start += size
