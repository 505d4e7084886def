"""Cutting a text into tokens.

`read_any` takes one token of any sort. Most English is plain ASCII, though, and `ascii_path.py` takes that
many times faster, with the same result.
"""

from typing import NamedTuple

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import LANES
from tenor._utils.arrays import Array
from tenor.text import characters as chars
from tenor.text import kinds
from tenor.text.characters import character_entry, class_of
from tenor.text.cues import KIND, find_cue
from tenor.text.tokenizer import utf8
from tenor.text.tokenizer.ascii_path import find_ascii_tokens, hash_ascii_tokens
from tenor.text.tokenizer.markup import LINK_HASH, read_link, read_tag
from tenor.text.tokenizer.symbols import read_emoji, read_emoticon, read_number, read_punctuation
from tenor.text.tokenizer.words import read_word

# Empty tokens come first, so that n-grams can look back without a test.
FIRST_TOKEN = 2


class Tokens(NamedTuple):
    """Buffers for one text's tokens, from FIRST_TOKEN on."""

    hashes: Array  # int64
    kinds: Array  # uint8
    negated: Array  # uint8
    starts: Array  # int32 byte offsets
    ends: Array
    spelling: Array  # uint8 scratch space for one word


@inlined
def _link_start(text: Array, at: int, tokens: Tokens, count: int) -> tuple[int, int]:
    """Take back the tokens that began a link before its sign at `at`. Returns its start and the count."""
    start, sign = at, text[at]
    while count > FIRST_TOKEN and tokens.ends[count - 1] == start:
        byte = text[start - 1]
        joiner = byte == utf8.HYPHEN or byte == utf8.UNDERSCORE or byte == utf8.DOT
        if joiner and (sign == utf8.COLON or start == at or tokens.starts[count - 1] != start - 1):
            break
        if not joiner and not utf8.is_alphanumeric(byte):
            break
        count -= 1
        start = tokens.starts[count]
    return start, count


@inlined
def read_any(
    text: Array, at: int, size: int, characters: Array, cues: Array, tokens: Tokens, count: int, hashtag: bool
) -> tuple[int, int, int]:
    """Read the token at `at`, whatever it is. Returns its end, the count and its kind."""
    point, after = utf8.read_character(text, at, cues)
    character_class = class_of(character_entry(characters, point))
    token_hash, kind, end = 0, kinds.SKIP, 0
    if character_class == chars.LETTER or character_class == chars.UNSPACED:
        token_hash, end = read_word(text, at, characters, cues, tokens.spelling, hashtag)
        kind = find_cue(cues, token_hash) & KIND
    elif character_class == chars.DIGIT:
        token_hash, kind, end = read_number(text, at, characters, cues)
    elif character_class == chars.EMOJI:
        token_hash, kind, end = read_emoji(text, at, characters, cues)
    elif character_class != chars.PUNCTUATION:
        kind, end = (kinds.BREAK if character_class == chars.NEWLINE else kinds.SKIP), after
    else:
        if point == utf8.LESS or point == utf8.OPEN_SQUARE:
            kind, end = read_tag(text, after, size, point + 2, cues)  # each closer is two past its opener
        elif point == utf8.DOT or point == utf8.COLON or point == utf8.AT:
            touches = (
                count > FIRST_TOKEN and tokens.ends[count - 1] == at and utf8.is_alphanumeric(text[at - 1])
            )
            token_hash, kind = LINK_HASH, kinds.LINK
            end = read_link(text, at, tokens.starts[count - 1] if touches else -1, cues)
            if end:
                at, count = _link_start(text, at, tokens, count)
        if end == 0 and (
            utf8.COLON <= point <= utf8.CARET or point == utf8.HYPHEN or point == utf8.OPEN_ROUND
        ):
            token_hash, end = read_emoticon(text, at, cues)
            kind = kinds.EMOJI
        if end == 0:
            token_hash, kind, end = read_punctuation(text, at, characters, cues)
    if kind != kinds.SKIP:
        tokens.hashes[count], tokens.kinds[count] = token_hash, kind
        tokens.starts[count], tokens.ends[count] = at, min(end, size)
        count += 1
    return end, count, kind


@inlined
def tokenize(
    text: Array, size: int, characters: Array, cues: Array, tokens: Tokens, use_ascii_path: bool
) -> int:
    """Fill `tokens` from `text[:size]`, which PADDING blanks follow. Returns where they end."""
    at, count, hashtag = 0, FIRST_TOKEN, False
    while at < size:
        may_be_plain = not hashtag and text[at] < 0x80 and text[at] != utf8.LESS
        if use_ascii_path and may_be_plain:
            at, count, more = find_ascii_tokens(text, at, tokens.kinds, tokens.starts, tokens.ends, count)
            if more or at >= size:
                continue
        sign = text[at]
        at, count, kind = read_any(text, at, size, characters, cues, tokens, count, hashtag)
        # "#NeverAgain" is two words.
        hashtag = (sign == utf8.HASH or (hashtag and kind != kinds.SKIP)) and utf8.is_letter(text[at])
    for at in range(FIRST_TOKEN, count, LANES):
        hash_ascii_tokens(text, cues, tokens.hashes, tokens.kinds, tokens.starts, tokens.ends, at, count)
    return count
