"""The 64-bit hash of a normalised spelling. Model files store these, so the function is frozen."""

import numpy as np

from tenor._jit.decorators import inlined, jit_internal
from tenor._jit.int64x8 import Int64x8, first_lane, zero_vector
from tenor._jit.simd import load8
from tenor._utils.arrays import Array

LOWER = 0x2020202020202020
_ODD = 0x2545F4914F6CDD1D
_LOW_64, _LOW_32 = (1 << 64) - 1, (1 << 32) - 1
_SMALL_ODD = 0x7FEB352D  # times _LOW_32, it still fits in an int64

# FIRST_BYTES[n] keeps the first n bytes of a word; the second row does so for bytes 8 to 15.
FIRST_BYTES = np.array(
    [[(1 << 8 * min(max(n - skipped, 0), 8)) - 1 for n in range(17)] for skipped in (0, 8)], np.uint64
).view(np.int64)


@inlined
def short_hashes(low: Int64x8, high: Int64x8) -> Int64x8:
    """The hashes of up to 16 bytes, given as two zero-padded integers."""
    mixed = high * _ODD
    mixed = (low ^ mixed ^ mixed >> 32) * _ODD
    return mixed ^ mixed >> 32


@inlined
def short_hash(low: int, high: int) -> int:
    token_hash: int = first_lane(short_hashes(zero_vector() + low, zero_vector() + high))
    return token_hash


@jit_internal
def spelling_hash(spelling: Array, size: int) -> int:
    """The hash of `spelling[:size]`. The buffer needs 16 spare bytes."""
    token_hash = 0
    for at in range(0, size, 16):
        left = min(size - at, 16)
        low = load8(spelling, at) & FIRST_BYTES[0, left]
        token_hash = short_hash(token_hash ^ low, load8(spelling, at + 8) & FIRST_BYTES[1, left])
    return token_hash


def packed_hash(packed: int) -> int:
    """`short_hash` for constants, which are needed before anything is compiled."""
    token_hash = 0
    for half in (packed >> 64, packed & _LOW_64):
        token_hash = (token_hash ^ half) * _ODD & _LOW_64
        token_hash ^= token_hash >> 32
    return token_hash - (token_hash >> 63 << 64)


def ascii_hash(spelling: str) -> int:
    return packed_hash(int.from_bytes(spelling.encode("ascii"), "little"))


@inlined
def extend_hash(phrase_hash: int, token_hash: int) -> int:
    """The hash of a cue of several tokens, given that of all but its last. Python gets the same value."""
    return (phrase_hash & _LOW_32) * _SMALL_ODD ^ phrase_hash >> 31 ^ token_hash


def indices_in(vocabulary: Array, hashes: Array) -> Array:
    """Each hash's index in a sorted vocabulary, or -1."""
    indices = np.searchsorted(vocabulary, hashes)
    return np.where((indices < len(vocabulary)) & (np.append(vocabulary, 0)[indices] == hashes), indices, -1)
