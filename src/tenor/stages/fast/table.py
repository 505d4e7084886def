"""The hash table of n-gram weights.

A slot is one int64: a 16-bit fingerprint, then a signed byte for each lane, so one cache line answers
a lookup. An n-gram that is not in the table weighs nothing, where plain hashing would add noise.
Slots 0 and 1 stay empty, so that the hash 0 finds nothing.
"""

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import Int64x8, gather, where_zero
from tenor._utils.arrays import Array

FINGERPRINT_BITS = 16
FINGERPRINT = (1 << FINGERPRINT_BITS) - 1
# The lanes, as byte positions in a slot. The last two are for single words: LANGUAGE is the evidence that a
# word is from the model's language, and KNOWN is 1.
POLARITY, REVERSAL, NEUTRALITY, LANGUAGE, KNOWN = range(2, 7)


@inlined
def home_slot(table: Array, token_hash: Int64x8) -> Int64x8:
    return token_hash >> FINGERPRINT_BITS & len(table) - 1


@inlined
def _match(table: Array, slots: Int64x8, hashes: Int64x8) -> Int64x8:
    entries = gather(table, slots)
    return where_zero((entries ^ hashes) & FINGERPRINT, entries, 0)


@inlined
def find(table: Array, hashes: tuple[Int64x8, Int64x8, Int64x8]) -> tuple[Int64x8, Int64x8, Int64x8]:
    """The slots of a block's words, bigrams and trigrams, or 0.

    Words have a second slot, so that a collision loses no common one.
    """
    words, bigrams, trigrams = hashes
    return (
        _match(table, home_slot(table, words), words) | _match(table, home_slot(table, words) ^ 1, words),
        _match(table, home_slot(table, bigrams), bigrams),
        _match(table, home_slot(table, trigrams), trigrams),
    )
