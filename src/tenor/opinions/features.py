"""What the tagger sees of each token: the word, its last letters and its shape, and where it stands."""

import numpy as np

from tenor._jit.decorators import inlined, jit_shared
from tenor._jit.simd import to_int64
from tenor._utils.arrays import Array
from tenor.stages.careful.vocabulary import UNKNOWN, find_token_id, prefetch_token_id
from tenor.text import kinds
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.scanner import Scan
from tenor.text.tokenizer.utf8 import count_characters, is_alphanumeric, is_upper

# The first three are rows of the embeddings. `start` and `end` count characters.
TOKEN = np.dtype(
    [(name, "i4") for name in ("word", "suffix", "shape", "flags", "start", "end", "first_byte", "end_byte")]
)
# The embeddings are one table: the shapes, then the suffixes, then the words.
SHAPES, SUFFIXES = 16 * kinds.SKIP, 2048
FIRST_WORD = SHAPES + SUFFIXES
# The bits of a shape, below the token's kind.
CAPITAL, SECOND_CAPITAL, TOUCHES, OPENS_SENTENCE = 1, 2, 4, 8
# The flags limit spans. "mins" continues the word "10mins", and no span starts or ends with a comma.
CONTINUES_WORD, NO_EDGE, PRONOUN, NEGATOR = 1, 2, 4, 8

_SUFFIX_BYTES, _LOWER_CASE = 3, 0x20


@inlined
def _suffix(text: Array, start: int, end: int) -> int:
    suffix = 0
    for back in range(1, _SUFFIX_BYTES + 1):  # a short word's first letter repeats
        suffix = 131 * suffix + (to_int64(text[np.uint64(max(end - back, start))]) | _LOWER_CASE)
    return SHAPES + (suffix & SUFFIXES - 1)


@inlined
def _is_spelled(kind: int) -> bool:
    return kind <= kinds.LINK or kind == kinds.CONTRAST


@jit_shared
def fill_tokens(vocabulary: Array, pronouns: int, scan: Scan, count: int, found: Array) -> int:
    """Fill a TOKEN record for each token of the `count` clauses. Returns their number.

    The words with the ids from 1 to `pronouns` are pronouns.
    """
    text, tokens, clauses = scan.text, scan.tokens, scan.clauses
    size = to_int64(tokens.ends[clauses.ends[count - 1] - 1])
    is_ascii = count_characters(text, 0, size) == size
    for index in range(clauses.firsts[0], clauses.ends[count - 1]):
        prefetch_token_id(vocabulary, tokens.hashes[np.uint64(index)])
    written, last_end, last_kind, character = 0, 0, kinds.SKIP, 0
    for clause in range(count):
        opens_sentence = clause == 0 or clauses.links[clause] != SAME_SENTENCE
        for index in range(np.uint64(clauses.firsts[clause]), np.uint64(clauses.ends[clause])):
            start, end = to_int64(tokens.starts[index]), to_int64(tokens.ends[index])
            kind, token = min(to_int64(tokens.kinds[index]), kinds.SIGN), found[np.uint64(written)]
            word = find_token_id(vocabulary, tokens.hashes[index])
            first_letter, touches = text[np.uint64(start)], (start == last_end) & (not opens_sentence)
            token.word, token.suffix = FIRST_WORD + word, _suffix(text, start, end)
            token.shape = (
                16 * kind
                + CAPITAL * is_upper(first_letter)
                + SECOND_CAPITAL * is_upper(text[np.uint64(min(start + 1, end - 1))])
                + TOUCHES * touches
                + OPENS_SENTENCE * opens_sentence
            )
            token.flags = NO_EDGE * (kind >= kinds.CONTRAST) + NEGATOR * (kind == kinds.NEGATOR)
            token.flags |= PRONOUN * ((word != UNKNOWN) & (word <= pronouns))
            if touches:
                if _is_spelled(kind) and _is_spelled(last_kind):
                    # In a script without spaces, words touch anyway.
                    joins = is_alphanumeric(first_letter) or is_alphanumeric(text[start - 1])
                    token.flags |= CONTINUES_WORD * joins
                elif kind == kinds.NUMBER and last_kind == kinds.SIGN:  # "$5"
                    found[written - 1].flags &= ~NO_EDGE
                elif kind == kinds.SIGN and last_kind == kinds.NUMBER:  # "50%"
                    token.flags &= ~NO_EDGE
            token.first_byte, token.end_byte, token.start, token.end = start, end, start, end
            if not is_ascii:
                token.start = character + count_characters(text, last_end, start)
                token.end = character = token.start + count_characters(text, start, end)
            written, last_end, last_kind, opens_sentence = written + 1, end, kind, False
    return written
