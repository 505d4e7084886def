"""Reading numbers, ratings, emoji, emoticons and runs of punctuation."""

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.simd import load8
from tenor._utils.arrays import Array
from tenor.text import characters as chars
from tenor.text import kinds
from tenor.text.characters import character_entry, class_of, first_of
from tenor.text.cues import EMOTICON_SALT, KIND, find_cue
from tenor.text.hashing import FIRST_BYTES, LOWER, ascii_hash, short_hash
from tenor.text.tokenizer import utf8
from tenor.text.tokenizer.utf8 import exact_hash, is_alphanumeric, is_digit, read_character

_GRADES = np.array([ascii_hash(f"{grade}/10") for grade in range(11)])
# Small counts carry opinion ("1 star", "2 days", "100%"); larger ones only by their size.
_COUNTS = np.array([ascii_hash(str(count)) for count in range(101)])
_FRACTION, _LARGE = ascii_hash("<fraction>"), ascii_hash("<large>")
_BANG, _BANGS, _QUESTION, _QUESTIONS = map(ascii_hash, ["!", "!!", "?", "??"])
_OUT_OF = int.from_bytes(b"out of", "little")
_FULL_STAR, _YELLOW_STAR, _GLOWING_STAR, _EMPTY_STAR = map(ord, "★⭐🌟☆")


@inlined
def _grade_hash(points: float, out_of: int) -> int:
    return int(_GRADES[int(min(points / out_of, 1.0) * 10 + 0.5)])


@inlined
def _read_scale(text: Array, at: int) -> tuple[int, int]:
    """The 10 in "/10" or "out of 10", and its end; 0 unless it is a usual scale and no part of a date."""
    at += text[at] == utf8.BLANK
    if text[at] == utf8.SLASH:
        at += 1
    elif (load8(text, at) | LOWER) & FIRST_BYTES[0, 6] == _OUT_OF:
        at += 6
    else:
        return 0, at
    at += text[at] == utf8.BLANK
    scale = 0
    while is_digit(text[at]) and scale < 1000:
        scale, at = scale * 10 + text[at] - utf8.ZERO, at + 1
    in_date = text[at] == utf8.SLASH and is_digit(text[at + 1])
    return (scale if (scale == 5 or scale == 10 or scale == 100) and not in_date else 0), at


@inlined
def read_number(text: Array, at: int, characters: Array, cues: Array) -> tuple[int, int, int]:
    """The hash, kind and end of the number or rating at `at`."""
    value, unit, end = 0.0, 1.0, at
    while True:
        point, after = read_character(text, end, cues)
        entry = character_entry(characters, point)
        if class_of(entry) == chars.DIGIT:
            digit = first_of(entry) - utf8.ZERO & 15
            if unit < 1:
                value, unit = value + digit * unit, max(unit / 10, 1e-9)
            else:
                value = min(value * 10 + digit, 1e9)
        elif (point == utf8.DOT or point == utf8.COMMA or point == utf8.COLON) and is_digit(text[after]):
            thousands = point == utf8.COMMA and is_digit(text[after + 1]) and is_digit(text[after + 2])
            unit = unit if thousands else min(unit, 0.1)
        else:
            break
        end = after
    scale, scale_end = _read_scale(text, end)
    before = text[at - 1] if at > 0 else utf8.BLANK
    if scale and before != utf8.SLASH:
        below_zero = before == utf8.HYPHEN and (at == 1 or text[at - 2] == utf8.BLANK)
        return _grade_hash(0.0 if below_zero else value, scale), kinds.RATING, scale_end
    if value > 100:
        return _LARGE, kinds.NUMBER, end
    return (_FRACTION if unit < 1 else _COUNTS[int(value)]), kinds.NUMBER, end


@inlined
def _character_hash(point: int) -> int:
    return short_hash(point, 0 if point < 0x80 else 1)


@inlined
def read_emoji(text: Array, at: int, characters: Array, cues: Array) -> tuple[int, int, int]:
    """The hash, kind and end of a run of one emoji, or of a row of stars."""
    first, full, empty, end = read_character(text, at, cues)[0], 0, 0, at
    while True:
        point, after = read_character(text, end, cues)
        is_full = point == _FULL_STAR or point == _YELLOW_STAR or point == _GLOWING_STAR
        if (is_full or point == _EMPTY_STAR) and (end == at or full + empty > 0):
            full, empty = full + is_full, empty + (not is_full)
        elif point != first and class_of(character_entry(characters, point)) != chars.IGNORED:
            break
        end = after
    if full > 0 and full + empty > 1:
        return _grade_hash(float(full), full + empty if empty else 5), kinds.RATING, end
    return _character_hash(first), kinds.EMOJI, end


@inlined
def read_emoticon(text: Array, at: int, cues: Array) -> tuple[int, int]:
    """The hash of the emoji that the emoticon at `at` stands for, and its end; the end is 0 if it is none."""
    for size in range(4, 1, -1):
        point = find_cue(cues, exact_hash(text, at, size) ^ EMOTICON_SALT)
        if point:
            end, mouth = at + size, text[at + size - 1]
            while text[end] == mouth and mouth != utf8.BLANK:
                end += 1
            # "Pros:Design" and "note:(see" have no faces in them.
            if mouth == utf8.CLOSE_ROUND or not is_alphanumeric(text[end]):
                return _character_hash(point), end
    return 0, 0


@inlined
def read_punctuation(text: Array, at: int, characters: Array, cues: Array) -> tuple[int, int, int]:
    """The hash, kind and end of a run of one sign, or of any signs that end a sentence."""
    point, end = read_character(text, at, cues)
    entry = character_entry(characters, point)
    sign = first_of(entry)
    if sign != utf8.DOT and sign != utf8.BANG and sign != utf8.QUESTION:
        while point < 0x80 and point != utf8.BLANK and point != utf8.AMPERSAND and text[end] == point:
            end += 1
        token_hash = _character_hash(sign)
        kind = find_cue(cues, token_hash) & KIND
        return token_hash, (kinds.SIGN if kind == kinds.WORD else kind), end
    dots, bangs, questions, after = 0, 0, 0, end
    while class_of(entry) == chars.PUNCTUATION and (
        sign == utf8.DOT or sign == utf8.BANG or sign == utf8.QUESTION
    ):
        dots += (sign == utf8.DOT) * (1 if entry >> 4 == sign else 3)
        bangs += sign == utf8.BANG
        questions += sign == utf8.QUESTION
        end = after
        point, after = read_character(text, end, cues)
        entry = character_entry(characters, point)
        sign = first_of(entry)
    if questions:
        return (_QUESTION if questions + bangs == 1 else _QUESTIONS), kinds.STOP, end
    if bangs:
        return (_BANG if bangs == 1 else _BANGS), kinds.STOP, end
    return (kinds.DOT_HASH if dots == 1 else kinds.ELLIPSIS_HASH), kinds.STOP, end
