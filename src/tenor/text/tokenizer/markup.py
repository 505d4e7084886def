"""Reading what is not prose: HTML and BBCode tags, URLs, e-mail addresses and @names."""

from tenor._jit.decorators import inlined, jit_internal
from tenor._utils.arrays import Array
from tenor.text import kinds
from tenor.text.cues import BLOCK_TAG, DOMAIN, TAG, find_cue
from tenor.text.hashing import ascii_hash
from tenor.text.tokenizer import utf8
from tenor.text.tokenizer.utf8 import is_alphanumeric, is_letter, read_character, read_name

LINK_HASH = ascii_hash("<link>")
_WWW = ascii_hash("www")


@inlined
def read_tag(text: Array, at: int, size: int, closer: int, cues: Array) -> tuple[int, int]:
    """The kind (BREAK or SKIP) and the end of a tag whose bracket ends at `at`; the end is 0 for prose."""
    name, end = read_name(text, at + (text[at] == utf8.SLASH))
    flags = find_cue(cues, name)
    if not flags & TAG:
        return kinds.SKIP, 0
    # "<a dollar, and >" is prose: words may follow the name only as attributes.
    has_words, has_values = False, False
    while end < size:
        point, end = read_character(text, end, cues)
        if point == closer:
            if has_words and not has_values:
                break
            return (kinds.BREAK if flags & BLOCK_TAG else kinds.SKIP), end
        if point == utf8.LESS or point == utf8.OPEN_SQUARE or point < utf8.BLANK:
            break
        has_words |= point != utf8.BLANK and point != utf8.SLASH
        has_values |= point == utf8.EQUALS
    return kinds.SKIP, 0


@jit_internal
def _address_end(text: Array, at: int, with_path: bool) -> int:
    """The end of a host name, or of a whole URL, without the punctuation of the sentence around it."""
    end = at
    while True:
        byte = text[at]
        if is_alphanumeric(byte) or byte == utf8.UNDERSCORE or byte == utf8.SLASH:
            with_path |= byte == utf8.SLASH
            end = at + 1
        elif byte == utf8.DOT:
            # "shop.com.Great value" and "shop.com...bad" run on into prose.
            if not with_path and not (utf8.is_lower(text[at + 1]) or utf8.is_digit(text[at + 1])):
                return end
        elif byte != utf8.HYPHEN and not (
            with_path
            and utf8.BLANK < byte < 0x7F
            and byte != utf8.QUOTE
            and byte != utf8.LESS
            and byte != utf8.OPEN_SQUARE
            and byte != utf8.CLOSE_SQUARE
        ):
            return end
        at += 1


@inlined
def read_link(text: Array, at: int, previous_start: int, cues: Array) -> int:
    """The end of the link that the sign at `at` gives away, or 0.

    `previous_start` is the start of the word or number that touches the sign, or -1.
    """
    sign, touches = text[at], previous_start >= 0
    if sign == utf8.COLON and touches and text[at + 1] == utf8.SLASH and text[at + 2] == utf8.SLASH:
        return _address_end(text, at + 1, True)
    if sign == utf8.AT and is_letter(text[at + 1]):
        end = read_name(text, at + 1)[1]
        # "cr@p" is no address.
        if not touches or text[end] == utf8.HYPHEN or (text[end] == utf8.DOT and is_letter(text[end + 1])):
            return _address_end(text, at + 1, False)
    if sign == utf8.DOT and touches and is_alphanumeric(text[at + 1]):
        name, end = read_name(text, at + 1)
        if read_name(text, previous_start)[0] == _WWW or (find_cue(cues, name) & DOMAIN and text[end] < 0x80):
            return _address_end(text, at + 1, False)
    return 0
