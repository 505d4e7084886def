"""The 64-bit key of a normalised spelling. Model files store these keys, so the hash is frozen."""

import numpy as np

from tenor._jit.decorators import inlined, routine
from tenor._jit.int64x8 import Block, first_value, zero_block
from tenor._jit.simd import load8
from tenor._utils.typing import Array

LOWER = 0x2020202020202020
_ODD = 0x2545F4914F6CDD1D
_BITS = (1 << 64) - 1

# FIRST_BYTES[n] keeps the first n bytes of a word; the second row does so for bytes 8 to 15.
FIRST_BYTES = np.array(
    [[(1 << 8 * min(max(n - skipped, 0), 8)) - 1 for n in range(17)] for skipped in (0, 8)], np.uint64
).view(np.int64)


@inlined
def short_keys(low: Block, high: Block) -> Block:
    """The keys of up to 16 bytes, given as two zero-padded integers."""
    mixed = high * _ODD
    mixed = (low ^ mixed ^ mixed >> 32) * _ODD
    return mixed ^ mixed >> 32


@inlined
def short_key(low: int, high: int) -> int:
    key: int = first_value(short_keys(zero_block() + low, zero_block() + high))
    return key


@routine
def spelling_key(spelling: Array, size: int) -> int:
    """The key of `spelling[:size]`. The buffer needs 16 spare bytes."""
    key = 0
    for at in range(0, size, 16):
        left = min(size - at, 16)
        low = load8(spelling, at) & FIRST_BYTES[0, left]
        key = short_key(key ^ low, load8(spelling, at + 8) & FIRST_BYTES[1, left])
    return key


def number_key(packed: int) -> int:
    """`short_key` for constants, which are needed before anything is compiled."""
    key = 0
    for half in (packed >> 64, packed & _BITS):
        key = (key ^ half) * _ODD & _BITS
        key ^= key >> 32
    return key - (key >> 63 << 64)


def ascii_key(spelling: str) -> int:
    return number_key(int.from_bytes(spelling.encode("ascii"), "little"))


def places_in(vocabulary: Array, keys: Array) -> Array:
    """Each key's place in a sorted vocabulary, or -1."""
    places = np.searchsorted(vocabulary, keys)
    return np.where((places < len(vocabulary)) & (np.append(vocabulary, 0)[places] == keys), places, -1)
