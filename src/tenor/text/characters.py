"""What each Unicode character is, and how it is spelled once case and composition are folded away.

An entry is `class | first << 4 | second << 24 | third << 44`: up to three code points. A model file
carries the table it was trained with, so its answers do not depend on Python's Unicode version.
"""

import unicodedata

import numpy as np

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array

SPACE, NEWLINE, IGNORED, LETTER, MARK, UNSPACED, DIGIT, EMOJI, PUNCTUATION = range(9)

# Everything past the first two planes is an ideograph or an invisible tag.
TABLE_SIZE = 0x20000
POINT_BITS = 20
POINT_MASK = (1 << POINT_BITS) - 1

_LOOK_ALIKES = {
    "'": "‘’‚‛ʼ′`´＇\x91\x92",
    '"': "“”„‟«»″「」『』\x93\x94",
    "-": "‐‑‒–—―−\x96\x97",
    ".": "。｡।॥۔።։။។",
    "?": "؟",
    ",": "、،､",
    "...": "\x85",
    "i": "İı",
}
_SPELLED_AS = {char: plain for plain, chars in _LOOK_ALIKES.items() for char in chars}
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "THAI", "LAO", "KHMER",
             "MYANMAR", "TIBETAN")  # fmt: skip


def _classify(char: str) -> tuple[int, str]:
    category = unicodedata.category(char)
    if char in "\n\r\v\f\u2028\u2029":
        return NEWLINE, ""
    if char in _SPELLED_AS:
        return (LETTER if _SPELLED_AS[char].isalpha() else PUNCTUATION), _SPELLED_AS[char]
    if category[0] == "Z" or category in ("Cc", "Cs", "Co") or char in "\u200b\ufffd":
        return SPACE, ""
    if category == "Cf" or "\ufe00" <= char <= "\ufe0f" or "\U0001f3fb" <= char <= "\U0001f3ff":
        return IGNORED, ""  # joiners, variation selectors and skin tones
    if category == "Nd":
        return DIGIT, str(unicodedata.digit(char))
    if category == "So" or (category == "Cn" and "\U0001f000" <= char <= "\U0001faff"):
        return EMOJI, char
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
    if len(folded) > 3 or " " in folded:
        folded = char
    if category[0] == "L":
        return (UNSPACED if unicodedata.name(char, "").startswith(_UNSPACED) else LETTER), folded
    return (MARK if category[0] == "M" else PUNCTUATION), folded


def build_characters() -> Array:
    entries = []
    for point in range(TABLE_SIZE):
        entry, folded = _classify(chr(point))
        for index, char in enumerate(folded):
            entry |= ord(char) << 4 + POINT_BITS * index
        entries.append(entry)
    return np.array(entries, np.uint64).view(np.int64)


@inlined
def character_entry(characters: Array, point: int) -> int:
    if point < TABLE_SIZE:
        return int(characters[point])
    return UNSPACED | point << 4 if point < 0x40000 else IGNORED


@inlined
def class_of(entry: int) -> int:
    return entry & 15


@inlined
def first_of(entry: int) -> int:
    return entry >> 4 & POINT_MASK
