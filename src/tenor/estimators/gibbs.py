"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004).

A token's topic is drawn with  P(k) ∝ (n[doc, k] + α) (n[word, k] + β) / (n[k] + Vβ),  its own count left
out. Topics' weights are computed 16 at a time, in rows padded to a multiple of 16, and no draw
branches.
"""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.float32x16 import LANES, count_below, cumulative_sum, last_lane, load, one_hot, store
from tenor._jit.simd import multiply, prefetch, shift_right, to_int64
from tenor._utils.arrays import Array

# n[k] is in the thousands, so its reciprocal is refreshed only this often.
_REFRESH_TOKENS = 128
_PREFETCH_DISTANCE = 12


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


@inlined
def _mix_bits(value: int) -> int:
    value = multiply(value ^ shift_right(value, 32), 0x2545F4914F6CDD1D)
    scrambled: int = multiply(value ^ shift_right(value, 29), 0x1E3779B97F4A7C15)
    return scrambled


@inlined
def _uniform(bits: int) -> float:
    """Strictly between 0 and 1, so that a topic of no weight is never drawn."""
    return np.float32((bits & (1 << 22) - 1) + 0.5) * np.float32(1 / (1 << 22))  # type: ignore[return-value]


@inlined
def _draw(chain: Chain, token: int, salt: int, topics: int, training: bool, scratch: Array) -> int:
    index, width = np.uint64(token), chain.width
    inverse_totals, sums, old = scratch[:width], scratch[width:], to_int64(chain.topics[index])
    document_row, word_row = chain.documents[index] * width, chain.words[index] * width
    for offset in range(0, width, LANES):
        # The token's own count is left out. Frozen word counts never held it.
        in_document = load(chain.document_counts, document_row + offset) - one_hot(old - offset)
        in_word = load(chain.word_counts, word_row + offset) - one_hot(old - offset if training else -1)
        weights = load(inverse_totals, offset) * (in_document + chain.alpha) * (in_word + chain.beta)
        store(sums, offset + LANES, load(sums, offset) + weights)
    # First the lane, by its sum over all rows of 16; then the row.
    bits = _mix_bits(chain.seeds[index] ^ salt)
    cumulative = cumulative_sum(load(sums, width))
    lane: int = min(count_below(cumulative, last_lane(cumulative) * _uniform(bits >> 42)), topics - 1)
    point, new, offset = sums[np.uint64(width + lane)] * _uniform(bits >> 20), lane, LANES
    while offset < width:
        new, offset = new + LANES * (sums[np.uint64(offset + lane)] < point), offset + LANES
    return new


@inlined
def _move(counts: Array, row: int, old: int, new: int) -> None:
    counts[np.uint64(row + old)] -= 1
    counts[np.uint64(row + new)] += 1


@kernel
def sweep(
    chain: Chain,
    start: int,
    end: int,
    iteration: int,
    totals: Array,
    training: bool,
    scratch: Array,
    drawn: Array,
) -> None:
    """Draw the tokens `start` to `end - 1` again.

    `totals` is n[k] + Vβ for each real topic. Unless `training`, it and the word counts are frozen.
    `scratch` is zeroed float32 of 2 * width + 16, and `drawn` holds a round: a run of tokens from texts
    in rising order. A round is drawn before any of it is counted, so the CPU can overlap its draws.
    """
    salt, refreshed = _mix_bits(iteration + 1), start - _REFRESH_TOKENS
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
        for index in range(size):
            ahead = chain.words[np.uint64(min(start + index + _PREFETCH_DISTANCE, end - 1))] * chain.width
            for line in range(4):
                prefetch(chain.word_counts, ahead + min(LANES * line, chain.width - 1))
            drawn[index] = _draw(chain, start + index, salt, len(totals), training, scratch)
        for index in range(size):
            token = np.uint64(start + index)
            old, new = chain.topics[token], drawn[index]
            chain.topics[token] = new
            _move(chain.document_counts, chain.documents[token] * chain.width, old, new)
            if training:
                _move(chain.word_counts, chain.words[token] * chain.width, old, new)
                _move(totals, 0, old, new)
        start += size
