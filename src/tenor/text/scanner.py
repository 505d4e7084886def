"""The scanner as a whole: its tables, its buffers, and one text from bytes to clauses."""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, jit_shared
from tenor._jit.simd import WINDOW, copy_bytes
from tenor._utils.arrays import Array, read_only
from tenor.text import characters as chars
from tenor.text.clauses import Clauses, segment
from tenor.text.cues import PASSED
from tenor.text.kinds import BREAK
from tenor.text.negation import MAX_SCOPE, mark_negation
from tenor.text.tokenizer.phrases import join_phrases
from tenor.text.tokenizer.tokenize import FIRST_TOKEN, Tokens, tokenize
from tenor.text.tokenizer.utf8 import BLANK, PADDING
from tenor.text.tokenizer.words import SPELLING_SIZE

MAX_CUE_TOKENS = 8


class Scanner(NamedTuple):
    """Everything that decides how a text is cut into tokens and clauses."""

    characters: Array  # see characters.py
    cues: Array  # see cues.py
    negation_scope: int  # in tokens
    max_cue_tokens: int

    def validate(self) -> None:
        """Raises ValueError if kernels cannot safely read it."""
        if self.characters.shape != (chars.TABLE_SIZE,) or self.characters[BLANK] != chars.SPACE:
            raise ValueError("its character table is malformed")  # readers stop at the blanks after a text
        if self.cues.ndim != 1 or len(self.cues).bit_count() != 1 or (self.cues & PASSED).all():
            raise ValueError("its table of cues is malformed")  # a search would never stop
        if not (0 <= self.negation_scope <= MAX_SCOPE and 1 <= self.max_cue_tokens <= MAX_CUE_TOKENS):
            raise ValueError("its scanner's settings are out of range")


def new_scanner(characters: Array, cues: Array, negation_scope: int, max_cue_tokens: int) -> Scanner:
    return Scanner(read_only(characters), read_only(cues), negation_scope, max_cue_tokens)


class Scan(NamedTuple):
    """Buffers that hold one scanned text at a time."""

    text: Array
    tokens: Tokens
    clauses: Clauses


def max_clauses(size: int) -> int:
    # A clause has content, and something separates it from the next.
    return size // 2 + 1


def new_scan(size: int) -> Scan:
    """Buffers for texts of up to `size` bytes. Pages that no text reaches cost no memory."""
    room, clauses = FIRST_TOKEN + size + 1 + WINDOW, max_clauses(size)
    return Scan(
        np.empty(size + PADDING, np.uint8),
        Tokens(
            hashes=np.empty(room, np.int64),
            kinds=np.empty(room, np.uint8),
            negated=np.empty(room, np.uint8),
            starts=np.empty(room, np.int32),
            ends=np.empty(room, np.int32),
            spelling=np.empty(SPELLING_SIZE, np.uint8),
        ),
        Clauses(np.empty(clauses, np.int32), np.empty(clauses, np.int32), np.empty(clauses, np.uint8)),
    )


# In two halves, so that they can be compiled side by side.
@jit_shared
def _find_tokens(data: Array, scanner: Scanner, scan: Scan, use_ascii_path: bool) -> int:
    # The copy gives readers blanks to look ahead into, in place of the next row.
    copy_bytes(scan.text, 0, data, 0, len(data))
    for index in range(PADDING):
        scan.text[np.uint64(len(data) + index)] = BLANK
    return tokenize(scan.text, len(data), scanner.characters, scanner.cues, scan.tokens, use_ascii_path)


@jit_shared
def _find_clauses(scanner: Scanner, scan: Scan, end: int) -> int:
    tokens = scan.tokens
    if scanner.max_cue_tokens > 1:
        end = join_phrases(scanner.cues, scanner.max_cue_tokens, tokens, end)
    tokens.kinds[end] = BREAK  # closes the last sentence
    mark_negation(tokens.kinds, end, scanner.negation_scope, tokens.negated)
    return segment(scan.text, scanner.cues, tokens, end, scan.clauses)


@inlined
def scan_text(data: Array, scanner: Scanner, scan: Scan, use_ascii_path: bool) -> int:
    """Scan `data` into `scan`. Returns the number of clauses. Only tests go without the ASCII path."""
    return _find_clauses(scanner, scan, _find_tokens(data, scanner, scan, use_ascii_path))
