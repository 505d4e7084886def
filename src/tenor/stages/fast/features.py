"""The fast stage's features: the word, bigram and trigram that end at each token.

A word in the scope of a negator is a feature of its own. N-grams cross clauses ("nothing but") but not
sentences, whose start counts as a token.
"""

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import Int64x8, load_vector, splice, where_zero
from tenor._utils.arrays import Array
from tenor.text.hashing import ascii_hash

NEGATED = ascii_hash("<negated>")
_START, _MULTIPLIER = ascii_hash("<start>"), 0x1E3779B97F4A7C15


@inlined
def ngram_hashes(
    hashes: Array, negated: Array, at: int, sentence_start: int, end: int
) -> tuple[Int64x8, Int64x8, Int64x8]:
    """The hashes of the three features of the eight tokens from `at`; 0 from the token `end` on.

    `sentence_start` is the first token of their sentence. The arrays need two spare items before it.
    """
    word = load_vector(hashes, at)
    previous = splice(sentence_start + 1 - at, _START, load_vector(hashes, at - 1))
    pair = splice(sentence_start + 2 - at, _START, load_vector(hashes, at - 2)) * _MULTIPLIER + previous
    return (
        splice(end - at, where_zero(load_vector(negated, at), word, word ^ NEGATED), 0),
        splice(end - at, previous * _MULTIPLIER + word, 0),
        splice(end - at, pair * _MULTIPLIER + word, 0),
    )
