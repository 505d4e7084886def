"""The fast path for plain tokens: short ASCII words and lone punctuation.

`find_ascii_tokens` marks them off 64 bytes at a time with bit masks, and `hash_ascii_tokens` gives them
hashes and kinds eight at a time. Neither branches on a token, because a wrong guess costs as much as several
tokens.
"""

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import Int64x8, first_bytes, gather, load_vector, splice, store_vector, where_zero
from tenor._jit.simd import between, bit_length, count_bits, lowest_bit, repeats, shift_right
from tenor._utils.arrays import Array
from tenor.text.cues import kinds_of
from tenor.text.hashing import LOWER, short_hashes
from tenor.text.tokenizer import utf8

# The masks look two bytes ahead, so the last two of a window's 64 are not decided.
_DECIDED = 62
_AT_ONCE = 14
_UNHASHED = 255
# Set in each ASCII letter, and clear in an apostrophe.
_LETTER_BITS = 0x4040404040404040


@inlined
def find_ascii_tokens(
    text: Array, at: int, token_kinds: Array, starts: Array, ends: Array, count: int
) -> tuple[int, int, bool]:
    """Add the plain tokens in one window. Returns the position, the count, and whether more may follow.

    `mask << 1` marks the bytes after those of `mask`, and `shift_right` those before.
    """
    letters = between(text, at, utf8.LOWER_A, utf8.LOWER_Z) | between(text, at, utf8.UPPER_A, utf8.UPPER_Z)
    blanks = between(text, at, utf8.BLANK, utf8.BLANK)
    before_letter = shift_right(letters, 1)
    apostrophes = between(text, at, utf8.APOSTROPHE, utf8.APOSTROPHE) & letters << 1 & before_letter
    words = letters | apostrophes
    signs = between(text, at, utf8.BANG, utf8.SLASH) | between(text, at, utf8.COLON, utf8.QUESTION)
    openers = (
        between(text, at, utf8.QUOTE, utf8.QUOTE)
        | between(text, at, utf8.OPEN_ROUND, utf8.OPEN_ROUND)
        | between(text, at, utf8.COMMA, utf8.HYPHEN)
    )
    # These stand alone before other punctuation too, as in `."` and `.<br>`, unless the two make a run.
    stops = between(text, at, utf8.DOT, utf8.DOT) | between(text, at, utf8.BANG, utf8.BANG)
    closers = (
        stops | between(text, at, utf8.QUOTE, utf8.QUOTE) | between(text, at, utf8.CLOSE_ROUND, utf8.COMMA)
    )
    followers = closers | between(text, at, utf8.LESS, utf8.LESS) | between(text, at, 0, utf8.BLANK)
    doubles = repeats(text, at)
    closers &= shift_right(followers, 1) & ~doubles & ~(stops & shift_right(stops, 1))
    signs = signs & shift_right(blanks, 1) | openers & before_letter | closers

    doubles &= letters
    # "see'e" and "e'ee" are elongated too, once their apostrophes have gone.
    elongated = (doubles | apostrophes) & shift_right(doubles, 1) | apostrophes & doubles << 2
    # Adding carries from a word's first apostrophe to its end, and leaves a second one set.
    second_apostrophes = (words & (1 << _DECIDED) - 1) + (apostrophes & (1 << _DECIDED) - 1) & apostrophes
    too_long = words
    for bits in (1, 2, 4, 8):
        too_long &= too_long << bits
    hard = ~(words | blanks | signs) | elongated | second_apostrophes | too_long

    stop = lowest_bit(hard | 1 << _DECIDED)
    more = stop == _DECIDED
    byte = text[np.uint64(at + stop)]
    joins = (byte >= 0x80) | (byte == utf8.AMPERSAND) | (byte == utf8.APOSTROPHE) | (byte == utf8.BACKTICK)
    # A word that may go on past the stop is left whole.
    stop = bit_length(~(words & -(joins | words >> stop & 1)) & (1 << stop) - 1)

    firsts = (words & ~(words << 1) | signs) & (1 << stop) - 1
    lasts = words & ~shift_right(words, 1) | signs
    total = count + count_bits(firsts)
    while count < total:
        for token in range(_AT_ONCE):  # those past the total are written over later
            index = np.uint64(count + token)
            token_kinds[index] = _UNHASHED
            starts[index], ends[index] = at + lowest_bit(firsts), at + 1 + lowest_bit(lasts)
            firsts &= firsts - 1
            lasts &= lasts - 1
        count += _AT_ONCE
    return at + stop, total, more


@inlined
def _before_apostrophe(apostrophes: Int64x8) -> Int64x8:
    """Masks of the bytes before the one whose letter bit is set here; of all bytes if none is."""
    return (apostrophes >> 6) - 1


@inlined
def hash_ascii_tokens(
    text: Array,
    cues: Array,
    hashes: Array,
    token_kinds: Array,
    starts: Array,
    ends: Array,
    at: int,
    count: int,
) -> None:
    """Give hashes and kinds to those that `find_ascii_tokens` left among the eight tokens from `at`."""
    start = splice(count - at, load_vector(starts, at), 0)
    size = load_vector(ends, at) - start
    low_bytes, high_bytes = first_bytes(size), first_bytes(size - 8)
    low, high = (gather(text, start) | LOWER) & low_bytes, (gather(text, start + 8) | LOWER) & high_bytes

    # Close the gap that an apostrophe leaves. A first byte that is no letter is a sign, and stays.
    in_low = (low ^ low_bytes) & (_LETTER_BITS & ~255)
    low_kept = _before_apostrophe(in_low)
    high_kept = where_zero(in_low, _before_apostrophe((high ^ high_bytes) & _LETTER_BITS), 0)
    low = low & low_kept | (low >> 8 | high << 56) & (low_kept ^ -1)
    high = high & high_kept | high >> 8 & (high_kept ^ -1)

    found, kind = short_hashes(low, high), load_vector(token_kinds, at)
    store_vector(hashes, at, where_zero(kind ^ _UNHASHED, found, load_vector(hashes, at)))
    store_vector(token_kinds, at, where_zero(kind ^ _UNHASHED, kinds_of(cues, found), kind))
