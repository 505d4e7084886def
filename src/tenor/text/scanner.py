"""The scanner as a whole: its tables, its buffers, and one text from bytes to clauses."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import pasted
from tenor._jit.simd import WINDOW, copy_bytes
from tenor._utils.typing import Array
from tenor.text import characters as chars
from tenor.text.clauses import Clauses, segment
from tenor.text.cues import PASSED, build_cues
from tenor.text.kinds import BREAK
from tenor.text.negation import mark_negation
from tenor.text.tokenizer.tokenize import FIRST_TOKEN, Tokens, tokenize
from tenor.text.tokenizer.utf8 import BLANK, PADDING
from tenor.text.tokenizer.words import SPELLING_SIZE


class TokenizerTables(NamedTuple):
    """Everything the scanner knows about characters and spellings."""

    characters: Array
    cues: Array

    def fault(self) -> str | None:
        """Why kernels cannot safely read these tables, if they cannot."""
        if self.characters.shape != (chars.TABLE_SIZE,) or self.characters[BLANK] != chars.SPACE:
            return "its character table is malformed"  # readers stop at the blanks after a text
        if self.cues.ndim != 1 or len(self.cues).bit_count() != 1 or (self.cues & PASSED).all():
            return "its word table is malformed"  # a search would never stop
        return None


@cache
def english_scanner() -> TokenizerTables:
    """The alphabet that new models are trained with."""
    return TokenizerTables(chars.build_characters(), build_cues())


class Scan(NamedTuple):
    """Buffers that hold one scanned text at a time."""

    text: Array
    tokens: Tokens
    clauses: Clauses


def max_clauses(size: int) -> int:
    # A clause has content, and something parts it from the next.
    return size // 2 + 1


def new_scan(size: int) -> Scan:
    """Buffers for texts of up to `size` bytes. Pages that no text reaches cost no memory."""
    room, clauses = FIRST_TOKEN + size + 1 + WINDOW, max_clauses(size)
    return Scan(
        np.empty(size + PADDING, np.uint8),
        Tokens(
            np.empty(room, np.int64),
            np.empty(room, np.uint8),
            np.empty(room, np.uint8),
            np.empty(room, np.int32),
            np.empty(room, np.int32),
            np.empty(SPELLING_SIZE, np.uint8),
        ),
        Clauses(np.empty(clauses, np.int32), np.empty(clauses, np.int32), np.empty(clauses, np.uint8)),
    )


@pasted
def scan_text(data: Array, scanner: TokenizerTables, scan: Scan, quick: bool) -> int:
    """Scan `data` into `scan`. Returns the number of clauses."""
    # The copy gives readers blanks to look ahead into, in place of the next row.
    size = len(data)
    copy_bytes(scan.text, 0, data, 0, size)
    for place in range(PADDING):
        scan.text[np.uint64(size + place)] = BLANK
    count = tokenize(scan.text, size, scanner.characters, scanner.cues, scan.tokens, quick)
    scan.tokens.kinds[count] = BREAK  # closes the last sentence
    mark_negation(scan.tokens.kinds, count, scan.tokens.negated)
    return segment(scan.text, scanner.cues, scan.tokens, count, scan.clauses)
