"""The table of cues: the spellings that the scanner treats specially. `build.py` fills it.

It is an open-addressed hash table. A slot is the top 40 bits of a hash over a flag and a 23-bit value. A
word's value is its token kind plus the flags below. The hashes of entities, emoticons and Windows-1252's own
characters are salted, and their value is a code point or a byte.
"""

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import Int64x8, gather, where_zero
from tenor._utils.arrays import Array
from tenor.text import kinds
from tenor.text.hashing import ascii_hash

KIND = 15
TITLE, ABBREVIATION, STARTER, DOMAIN, DOUBLED, TAG, BLOCK_TAG, CONCESSION = (16 << bit for bit in range(8))
# For cues of several tokens: a whole one, and the first tokens of one.
PHRASE, PHRASE_PREFIX = 16 << 8, 16 << 9
ENTITY_SALT, EMOTICON_SALT, GARBLED_SALT = map(ascii_hash, ["<entity>", "<emoticon>", "<garbled>"])
# Set in a slot that some other hash had to probe past, so that most searches need one look.
PASSED = 1 << 23
_LOW = 2 * PASSED - 1
_SLOT_SHIFT = 4  # with these bits of a hash, the smallest table is enough for English
_MIN_SLOTS = 2048


def new_cue_table(values: dict[int, int], unprobed: set[int]) -> Array:
    """The hashes in `unprobed` each get their first slot, which `kinds_of` relies on."""
    size = _MIN_SLOTS
    while size < 2 * len(values) or len({(own >> _SLOT_SHIFT) % size for own in unprobed}) < len(unprobed):
        size *= 2
    table = np.zeros(size, np.int64)
    for cue_hash in sorted(values, key=lambda own: own not in unprobed):
        slot = (cue_hash >> _SLOT_SHIFT) % size
        while table[slot]:
            table[slot] |= PASSED
            slot = (slot + 1) % size
        table[slot] = cue_hash & ~_LOW | values[cue_hash]
    return table


@inlined
def kinds_of(cues: Array, hashes: Int64x8) -> Int64x8:
    entries = gather(cues, hashes >> _SLOT_SHIFT & len(cues) - 1)
    return where_zero((entries ^ hashes) & ~_LOW, entries & KIND, kinds.WORD)


@inlined
def find_cue(cues: Array, cue_hash: int) -> int:
    """The value stored under the hash, or 0."""
    slot = cue_hash >> _SLOT_SHIFT & len(cues) - 1
    while (cues[np.uint64(slot)] & PASSED != 0) & ((cues[np.uint64(slot)] ^ cue_hash) & ~_LOW != 0):
        slot = slot + 1 & len(cues) - 1
    entry = cues[np.uint64(slot)]
    return int(entry & PASSED - 1) if (entry ^ cue_hash) & ~_LOW == 0 else 0
