"""Cutting a text into tokens.

Most English is ASCII words and lone punctuation, which `_read_plain` takes 64 bytes at a time with
bit masks. `read_any` takes one token of any sort, and defines what the quick path must agree with.
"""

from typing import NamedTuple

import numpy as np

from tenor.jit import Array, inlined, routine
from tenor.simd import between, bit_length, load8, lowest_bit, repeats, shift_right
from tenor.text import characters as chars
from tenor.text import kinds
from tenor.text import reading as r
from tenor.text.characters import class_of, describe
from tenor.text.cues import kind_of
from tenor.text.keys import FIRST_BYTES, LOWER, short_key
from tenor.text.markup import LINK_KEY, read_link, read_tag
from tenor.text.symbols import read_emoticon, read_number, read_picture, read_punctuation
from tenor.text.words import read_word

# The masks look two bytes ahead, so the last two of a window's 64 are not decided.
_DECIDED = 62


class Tokens(NamedTuple):
    """Buffers for one text's tokens."""

    keys: Array  # int64
    kinds: Array  # uint8
    starts: Array  # int32 byte offsets
    ends: Array
    spelling: Array  # uint8 scratch space for one word


@inlined
def _put(tokens: Tokens, count: int, key: int, kind: int, start: int, end: int) -> int:
    index = np.uint64(count)
    tokens.keys[index] = key
    tokens.kinds[index] = kind
    tokens.starts[index] = start
    tokens.ends[index] = end
    return count + 1


@inlined
def _read_plain(text: Array, at: int, cues: Array, tokens: Tokens, count: int) -> tuple[int, int, bool]:
    """Read the plain tokens in one window. Returns the position, the count, and whether more may follow."""
    letters = between(text, at, r.LOWER_A, r.LOWER_Z) | between(text, at, r.UPPER_A, r.UPPER_Z)
    blanks = between(text, at, r.BLANK, r.BLANK)
    before_letter = shift_right(letters, 1)
    apostrophes = between(text, at, r.APOSTROPHE, r.APOSTROPHE) & letters << 1 & before_letter
    words = letters | apostrophes
    signs = between(text, at, r.BANG, r.SLASH) | between(text, at, r.COLON, r.QUESTION)
    openers = (
        between(text, at, r.QUOTE, r.QUOTE)
        | between(text, at, r.OPEN_ROUND, r.OPEN_ROUND)
        | between(text, at, r.COMMA, r.HYPHEN)
    )
    signs = signs & shift_right(blanks, 1) | openers & before_letter
    doubles = repeats(text, at) & letters
    # "see'ee" is elongated once its apostrophe has gone.
    triples = doubles & shift_right(doubles, 1) | apostrophes & shift_right(doubles, 1)
    hard = ~(words | blanks | signs) | triples | apostrophes & doubles << 2

    stop = lowest_bit(hard | 1 << _DECIDED)
    more = stop == _DECIDED
    byte = text[np.uint64(at + stop)]
    joins = (byte >= 0x80) | (byte == r.AMPERSAND) | (byte == r.APOSTROPHE) | (byte == r.BACKTICK)
    if joins | (words >> stop & 1 == 1):  # the word before may go on, so leave all of it
        stop = bit_length(~words & (1 << stop) - 1)

    firsts = (words & ~(words << 1) | signs) & (1 << stop) - 1
    lasts = words & ~shift_right(words, 1) | signs
    while firsts != 0:
        first, end = lowest_bit(firsts), lowest_bit(lasts) + 1
        start, size = at + first, end - first
        low, high = load8(text, start), load8(text, start + 8)
        if lowest_bit(apostrophes) < end or size > 16:
            place = lowest_bit(apostrophes) - first
            apostrophes &= apostrophes - 1
            if size > 9 or lowest_bit(apostrophes) < end:
                return start, count, False
            keep = FIRST_BYTES[0, place]
            low, size = low & keep | load8(text, start + 1) & ~keep, size - 1
        index = np.uint64(size)
        key = short_key((low | LOWER) & FIRST_BYTES[0, index], (high | LOWER) & FIRST_BYTES[1, index])
        count = _put(tokens, count, key, kind_of(cues, key), start, at + end)
        firsts &= firsts - 1
        lasts &= lasts - 1
    return at + stop, count, more and stop > 0


@routine
def _link_start(text: Array, at: int, tokens: Tokens, count: int) -> tuple[int, int]:
    """Take back the tokens that began a link before its sign at `at`. Returns its start and the count."""
    start, sign = at, text[at]
    while count > 0 and tokens.ends[count - 1] == start:
        byte = text[start - 1]
        joiner = byte == r.HYPHEN or byte == r.UNDERSCORE or byte == r.DOT
        if joiner and (sign == r.COLON or start == at or tokens.starts[count - 1] != start - 1):
            break
        if not joiner and not r.is_alphanumeric(byte):
            break
        count -= 1
        start = tokens.starts[count]
    return start, count


@routine
def read_any(
    text: Array, at: int, size: int, characters: Array, cues: Array, tokens: Tokens, count: int, hashtag: bool
) -> tuple[int, int, int]:
    """Read the token at `at`, whatever it is. Returns its end, the count and its kind."""
    point, after = r.read_character(text, at, cues)
    sort = class_of(describe(characters, point))
    key, kind, end = 0, kinds.SKIP, 0
    if sort == chars.LETTER or sort == chars.UNSPACED:
        key, end = read_word(text, at, characters, cues, tokens.spelling, hashtag)
        kind = kind_of(cues, key)
    elif sort == chars.DIGIT:
        key, kind, end = read_number(text, at, characters, cues)
    elif sort == chars.PICTURE:
        key, kind, end = read_picture(text, at, characters, cues)
    elif sort != chars.PUNCTUATION:
        kind, end = (kinds.BREAK if sort == chars.NEWLINE else kinds.SKIP), after
    else:
        if point == r.LESS or point == r.OPEN_SQUARE:
            kind, end = read_tag(text, after, size, point + 2, cues)  # each closer is two past its opener
        elif point == r.DOT or point == r.COLON or point == r.AT:
            touches = count > 0 and tokens.ends[count - 1] == at and r.is_alphanumeric(text[at - 1])
            key, kind = LINK_KEY, kinds.LINK
            end = read_link(text, at, tokens.starts[count - 1] if touches else -1, cues)
            if end:
                at, count = _link_start(text, at, tokens, count)
        if end == 0 and (r.COLON <= point <= r.CARET or point == r.HYPHEN or point == r.OPEN_ROUND):
            key, end = read_emoticon(text, at, cues)
            kind = kinds.EMOJI
        if end == 0:
            key, kind, end = read_punctuation(text, at, characters, cues)
    if kind != kinds.SKIP:
        count = _put(tokens, count, key, kind, at, min(end, size))
    return end, count, kind


@routine
def tokenize(text: Array, size: int, characters: Array, cues: Array, tokens: Tokens, quick: bool) -> int:
    """Fill `tokens` from `text[:size]`, which PADDING blanks follow. Returns their number."""
    at, count, hashtag = 0, 0, False
    while at < size:
        if quick and not hashtag:
            at, count, more = _read_plain(text, at, cues, tokens, count)
            if more or at >= size:
                continue
        sign = text[at]
        at, count, kind = read_any(text, at, size, characters, cues, tokens, count, hashtag)
        # "#NeverAgain" is two words.
        hashtag = (sign == r.HASH or (hashtag and kind != kinds.SKIP)) and r.is_letter(text[at])
    return count
