"""Reading one character, or one run of ASCII, from a text.

Every function here and in the readers built on it may look up to PADDING bytes past the text's end,
where the scanner has put spaces.
"""

from tenor._jit.decorators import inlined, jit_internal
from tenor._jit.simd import WINDOW, between, count_bits, load8, shift_right, to_int64
from tenor._utils.arrays import Array
from tenor.text.cues import ENTITY_SALT, GARBLED_SALT, find_cue
from tenor.text.hashing import FIRST_BYTES, LOWER, short_hash

PADDING = 96

(BLANK, BANG, QUOTE, HASH, AMPERSAND, APOSTROPHE, OPEN_ROUND, CLOSE_ROUND, COMMA, HYPHEN, DOT, SLASH, ZERO,
 NINE, COLON, SEMICOLON, LESS, EQUALS, GREATER, QUESTION, AT, OPEN_SQUARE, CLOSE_SQUARE, CARET, UNDERSCORE,
 BACKTICK) = b" !\"#&'(),-./09:;<=>?@[]^_`"  # fmt: skip
UPPER_A, UPPER_Z, LOWER_A, LOWER_F, LOWER_X, LOWER_Z = b"AZafxz"
_REPLACEMENT = 0xFFFD


@inlined
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= NINE


@inlined
def is_lower(byte: int) -> bool:
    return LOWER_A <= byte <= LOWER_Z


@inlined
def is_upper(byte: int) -> bool:
    return UPPER_A <= byte <= UPPER_Z


@inlined
def is_letter(byte: int) -> bool:
    return is_lower(byte | 0x20)


@inlined
def is_alphanumeric(byte: int) -> bool:
    return is_letter(byte) or is_digit(byte)


@inlined
def count_characters(text: Array, start: int, end: int) -> int:
    """In the bytes from `start` up to `end`: every byte but those that continue a character."""
    count = end - start
    for at in range(start, end, WINDOW):
        count -= count_bits(between(text, at, 0x80, 0xBF) & shift_right(-1, max(at + WINDOW - end, 0)))
    return count


@inlined
def exact_hash(text: Array, at: int, size: int) -> int:
    """The hash of up to 8 bytes as they stand."""
    return short_hash(load8(text, at) & FIRST_BYTES[0, size], 0)


@jit_internal
def read_name(text: Array, at: int) -> tuple[int, int]:
    """The lower-case hash and the end of up to 16 ASCII letters and digits."""
    size = 0
    while size < 16 and is_alphanumeric(text[at + size]):
        size += 1
    low = (load8(text, at) | LOWER) & FIRST_BYTES[0, size]
    return short_hash(low, (load8(text, at + 8) | LOWER) & FIRST_BYTES[1, size]), at + size


@jit_internal
def _read_entity(text: Array, at: int, cues: Array) -> tuple[int, int]:
    """The code point and the end of an entity whose name starts at `at`; 0 if there is none."""
    numeric = text[at] == HASH
    first = at + numeric
    end = first
    while end - first < 8 and is_alphanumeric(text[end]):
        end += 1
    if text[end] != SEMICOLON:
        return 0, at
    if not numeric:
        return find_cue(cues, exact_hash(text, first, end - first) ^ ENTITY_SALT), end + 1
    hexadecimal = text[first] | 0x20 == LOWER_X
    point = 0
    for index in range(first + hexadecimal, end):
        byte = text[index] | 0x20
        if is_digit(byte):
            point = point * (16 if hexadecimal else 10) + byte - ZERO
        elif hexadecimal and byte <= LOWER_F:
            point = point * 16 + byte - LOWER_A + 10
        else:
            return 0, at
    return point, end + 1


@inlined
def _following(lead: int) -> int:
    return 1 + (lead >= 0xE0) + (lead >= 0xF0)


@inlined
def _read_utf8(text: Array, at: int) -> tuple[int, int]:
    point, end = to_int64(text[at]), at + 1
    if point < 0xC0:
        return (point if point < 0x80 else _REPLACEMENT), end
    following = _following(point)
    point &= 0x3F >> following
    for _ in range(following):
        if text[end] & 0xC0 != 0x80:
            return _REPLACEMENT, end
        point, end = point << 6 | text[end] & 0x3F, end + 1
    return point, end


@jit_internal
def _read_encoded(text: Array, at: int, cues: Array) -> tuple[int, int]:
    point, end = _read_utf8(text, at)
    # A loop, because scrapers often escape twice: "&amp;#39;".
    while point == AMPERSAND:
        entity, after = _read_entity(text, end, cues)
        if entity == 0:
            break
        point, end = entity, after
    if point == 0xC2 or point == 0xC3 or point == 0xE2 or point == 0xEF or point == 0xF0:
        # Excel saves "don’t" as "donâ€™t" once it has read UTF-8 as Windows-1252.
        mended, after = point & 0x3F >> _following(point), end
        for _ in range(_following(point)):
            part, after = _read_utf8(text, after)
            byte = part if part < 0x100 else find_cue(cues, short_hash(part, 0) ^ GARBLED_SALT)
            if byte & 0xC0 != 0x80:
                return point, end
            mended = mended << 6 | byte & 0x3F
        return mended, after
    return point, end


@inlined
def read_character(text: Array, at: int, cues: Array) -> tuple[int, int]:
    """The code point and the end of the UTF-8 character or HTML entity at `at`."""
    byte = to_int64(text[at])
    return (byte, at + 1) if byte < 0x80 and byte != AMPERSAND else _read_encoded(text, at, cues)
