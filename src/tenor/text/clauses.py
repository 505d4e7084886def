"""Grouping tokens into sentences, and sentences into clauses at words of contrast."""

from typing import NamedTuple

from tenor._jit.decorators import inlined
from tenor._jit.simd import WINDOW, between, count_bits, lowest_bit, shift_right
from tenor._utils.arrays import Array
from tenor.text import kinds
from tenor.text.cues import ABBREVIATION, CONCESSION, STARTER, TITLE, find_cue
from tenor.text.tokenizer.tokenize import FIRST_TOKEN, Tokens
from tenor.text.tokenizer.utf8 import is_letter, is_lower, is_upper

# How a clause is linked to the one before it.
NEW_SENTENCE = 0
CONTRASTING_SENTENCE = 1  # a new sentence that opens with "But" or the like
SAME_SENTENCE = 2
LINKS = 3


class Clauses(NamedTuple):
    """Buffers for one text's clauses. Clause i holds the tokens `firsts[i]` to `ends[i] - 1`."""

    firsts: Array  # int32
    ends: Array
    links: Array  # uint8


@inlined
def _has_content(tokens: Tokens, first: int, end: int) -> bool:
    while first < end and tokens.kinds[first] > kinds.CONTRAST:
        first += 1
    return first < end


@inlined
def _sentence_end(text: Array, cues: Array, tokens: Tokens, count: int, first: int, stop: int) -> int:
    """The token after the sentence that began at `first`, if the STOP token `stop` ends it; else 0."""
    end = stop + 1
    while end < count and (
        tokens.kinds[end] == kinds.EMOJI
        or (tokens.kinds[end] == kinds.CLOSER and tokens.starts[end] == tokens.ends[end - 1])
    ):
        end += 1
    if end == count:
        return end
    next_byte, touches = text[tokens.starts[end]], tokens.starts[end] == tokens.ends[end - 1]
    if touches and (tokens.kinds[end] == kinds.PAUSE or tokens.kinds[end] == kinds.STOP):
        return 0
    if tokens.hashes[stop] != kinds.DOT_HASH:
        # "well... it works" and '"Wow!" he said' go on.
        goes_on = tokens.hashes[stop] == kinds.ELLIPSIS_HASH or tokens.kinds[end - 1] == kinds.CLOSER
        return 0 if goes_on and is_lower(next_byte) else end
    if stop == first or tokens.ends[stop - 1] != tokens.starts[stop]:
        return 0 if touches and tokens.kinds[end] == kinds.NUMBER else end  # ".5"
    if stop == first + 1 and tokens.kinds[first] == kinds.NUMBER:  # an item of a list
        return 0
    flags = find_cue(cues, tokens.hashes[stop - 1])
    start = tokens.starts[stop - 1]
    initial = tokens.ends[stop - 1] - start == 1 and is_letter(text[start])
    if flags & TITLE:
        return 0
    if flags & ABBREVIATION or initial:
        dotted = tokens.ends[end] - tokens.starts[end] == 1 and touches  # the A of "U.S.A."
        return (
            end if is_upper(next_byte) and not dotted and find_cue(cues, tokens.hashes[end]) & STARTER else 0
        )
    return end


@inlined
def _add_clause(clauses: Clauses, written: int, tokens: Tokens, first: int, end: int, inside: bool) -> int:
    if _has_content(tokens, first, end) and written < len(clauses.links):
        clauses.firsts[written], clauses.ends[written] = first, end
        opener = CONTRASTING_SENTENCE if tokens.kinds[first] == kinds.CONTRAST else NEW_SENTENCE
        clauses.links[written] = SAME_SENTENCE if inside else opener
        return written + 1
    return written


@inlined
def segment(text: Array, cues: Array, tokens: Tokens, count: int, clauses: Clauses) -> int:
    """Fill `clauses` from the tokens up to the BREAK at `count`. Returns their number.

    Punctuation with no content makes no clause.
    """
    written, first, inside = 0, FIRST_TOKEN, False
    for window in range(FIRST_TOKEN, count + 1, WINDOW):
        marks = between(tokens.kinds, window, kinds.CONTRAST, kinds.BREAK)
        while marks != 0:
            mark = window + lowest_bit(marks)
            marks &= marks - 1
            if mark > count:
                break
            kind, end = tokens.kinds[mark], mark
            if kind == kinds.STOP:
                end = _sentence_end(text, cues, tokens, count, first, mark)
                if end == 0:
                    continue
            elif kind == kinds.CONTRAST:
                # "It is slow, though." has no second clause.
                if tokens.kinds[mark + 1] == kinds.STOP or tokens.kinds[mark + 1] == kinds.BREAK:
                    continue
                if not _has_content(tokens, first, mark):
                    continue
            if not inside and tokens.kinds[first] == kinds.CONTRAST and kind != kinds.CONTRAST:
                # "Although it is slow, I love it" turns at its comma.
                turn = first + 2 if find_cue(cues, tokens.hashes[first]) & CONCESSION else end
                while turn < end and tokens.kinds[turn] != kinds.PAUSE:
                    turn += 1
                if _has_content(tokens, turn, end):
                    written = _add_clause(clauses, written, tokens, first, turn + 1, False)
                    first, inside = turn + 1, True
            written = _add_clause(clauses, written, tokens, first, end, inside)
            first, inside = end + (kind == kinds.BREAK), kind == kinds.CONTRAST
    return written


@inlined
def count_kinds(token_kinds: Array, clauses: Clauses, count: int, low: int, high: int) -> int:
    """How many tokens, from the first clause to the last of `count`, have a kind in `low..high`."""
    found, end = 0, clauses.ends[count - 1]
    for at in range(clauses.firsts[0], end, WINDOW):
        inside = shift_right(-1, max(at + WINDOW - end, 0))
        found += count_bits(between(token_kinds, at, low, high) & inside)
    return found
