"""The hash table of n-gram weights.

A slot is one int64: a 16-bit fingerprint, then a signed byte for each lane, so one cache line answers
a lookup. An n-gram that is not in the table weighs nothing, where plain hashing would add noise.
"""

import numpy as np

from tenor.jit import Array, inlined
from tenor.simd import keep_if

FINGERPRINT_BITS = 16
FINGERPRINT = (1 << FINGERPRINT_BITS) - 1
# Byte positions in a slot.
POLARITY, REVERSAL, NEUTRALITY, FAMILIARITY = range(2, 6)


@inlined
def home(table: Array, key: int) -> int:
    return key >> FINGERPRINT_BITS & len(table) - 1


@inlined
def _match(table: Array, slot: int, key: int) -> int:
    entry = table[np.uint64(slot)]
    found: int = keep_if((entry ^ key) & FINGERPRINT == 0, entry)
    return found


@inlined
def find_phrase(table: Array, key: int) -> int:
    """The slot of a bigram or trigram, or 0."""
    return _match(table, home(table, key), key)


@inlined
def find_word(table: Array, key: int) -> int:
    """The slot of a word, or 0. Words have a second place, so that a collision loses no common one."""
    return find_phrase(table, key) | _match(table, home(table, key) ^ 1, key)
