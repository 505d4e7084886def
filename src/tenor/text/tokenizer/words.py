"""Reading one word of any script, and normalising its case, apostrophes and elongation."""

from tenor._jit.decorators import inlined, jit_internal
from tenor._jit.simd import shift_right
from tenor._utils.arrays import Array
from tenor.text import characters as chars
from tenor.text.characters import character_entry, class_of, first_of
from tenor.text.cues import DOUBLED, find_cue
from tenor.text.hashing import spelling_hash
from tenor.text.tokenizer.utf8 import APOSTROPHE, is_letter, is_lower, is_upper, read_character

# Letters past this many bytes do not change a word's hash.
_LONGEST = 96
_SHRUNK = 128
SPELLING_SIZE = 2 * _SHRUNK


@inlined
def _spell(spelling: Array, size: int, entry: int) -> int:
    """Append a character: ASCII as itself, anything else as three bytes with the top bit set."""
    points = shift_right(entry, 4)
    while points != 0 and size < _LONGEST:
        point = points & chars.POINT_MASK
        if point < 0x80:
            spelling[size] = point
            size += 1
        else:
            spelling[size] = 0x80 | point & 0x7F
            spelling[size + 1] = 0x80 | point >> 7 & 0x7F
            spelling[size + 2] = 0x80 | point >> 14
            size += 3
        points >>= chars.POINT_BITS
    return size


@jit_internal
def _shrunk_hash(spelling: Array, size: int, cues: Array) -> int:
    """The hash of a word whose elongated letters have been cut to three, with each cut to two or one."""
    token_hash = 0
    for keep in range(2, 0, -1):
        at, length = 0, 0
        while at < size:
            letter, copies, step = spelling[at], 1, 1
            if at + 2 < size and is_letter(letter) and letter == spelling[at + 1] == spelling[at + 2]:
                copies, step = keep, 3
            for _ in range(copies):
                spelling[_SHRUNK + length] = letter
                length += 1
            at += step
        token_hash = spelling_hash(spelling[_SHRUNK:], length)
        if find_cue(cues, token_hash) & DOUBLED:
            break
    return token_hash


@inlined
def read_word(
    text: Array, at: int, characters: Array, cues: Array, spelling: Array, in_hashtag: bool
) -> tuple[int, int]:
    """The hash and the end of the word at `at`. In a script without spaces, a word is one character."""
    size, end, run, previous = 0, at, 0, 0
    elongated, unspaced = False, False
    while True:
        point, after = read_character(text, end, cues)
        entry = character_entry(characters, point)
        kind = class_of(entry)
        if size == 0:
            unspaced = kind == chars.UNSPACED
        elif kind == chars.LETTER and not unspaced:
            if in_hashtag and is_upper(point) and is_lower(text[end - 1]):
                break
        elif kind == chars.PUNCTUATION and first_of(entry) == APOSTROPHE and not unspaced:
            # Dropping it makes "don't", "don’t" and "dont" one word.
            if class_of(character_entry(characters, read_character(text, after, cues)[0])) != chars.LETTER:
                break
            end = after
            continue
        elif kind != chars.MARK and kind != chars.IGNORED:
            break
        run = run + 1 if entry == previous else 1
        elongated |= run == 3
        if run <= 3:
            size = _spell(spelling, size, entry)
        previous, end = entry, after
        if size == 0:  # only a foreign table can spell a letter as nothing
            break
    # "AAA" and "III" are not elongations.
    return (
        _shrunk_hash(spelling, size, cues) if elongated and size > 3 else spelling_hash(spelling, size)
    ), end
