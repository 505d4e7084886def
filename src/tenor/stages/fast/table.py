"""The hash table of n-gram weights.

A slot is one int64: a 16-bit fingerprint, then a signed byte for each lane, so one cache line answers
a lookup. An n-gram that is not in the table weighs nothing, where plain hashing would add noise.
Slots 0 and 1 stay empty, so that the key 0 finds nothing.
"""

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import Block, gather, where_zero
from tenor._utils.typing import Array

FINGERPRINT_BITS = 16
FINGERPRINT = (1 << FINGERPRINT_BITS) - 1
# Byte positions in a slot. The last two are for single words, and KNOWN is 1 for each.
POLARITY, REVERSAL, NEUTRALITY, FAMILIARITY, KNOWN = range(2, 7)


@inlined
def home(table: Array, key: Block) -> Block:
    return key >> FINGERPRINT_BITS & len(table) - 1


@inlined
def _match(table: Array, slots: Block, keys: Block) -> Block:
    entries = gather(table, slots)
    return where_zero((entries ^ keys) & FINGERPRINT, entries, 0)


@inlined
def find(table: Array, keys: tuple[Block, Block, Block]) -> tuple[Block, Block, Block]:
    """The slots of a block's words, bigrams and trigrams, or 0.

    Words have a second place, so that a collision loses no common one.
    """
    words, bigrams, trigrams = keys
    return (
        _match(table, home(table, words), words) | _match(table, home(table, words) ^ 1, words),
        _match(table, home(table, bigrams), bigrams),
        _match(table, home(table, trigrams), trigrams),
    )
