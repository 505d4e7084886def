"""The fast stage's features: the word, bigram and trigram that end at each token.

A word in the scope of a negator is a feature of its own. N-grams cross clauses ("nothing but") but not
sentences, whose start counts as a token.
"""

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import Int64x8, load_vector, splice, where_zero
from tenor._utils.typing import Array
from tenor.text.hashing import ascii_hash

NEGATED = ascii_hash("<negated>")
_START, _ROLL = ascii_hash("<start>"), 0x1E3779B97F4A7C15


@inlined
def ngram_hashes(
    hashes: Array, negated: Array, at: int, sentence: int, end: int
) -> tuple[Int64x8, Int64x8, Int64x8]:
    """The keys of the three features of the block of tokens from `at`; 0 from the token `end` on.

    `sentence` is the first token of their sentence. The arrays need two spare places before it.
    """
    word = load_vector(hashes, at)
    previous = splice(sentence + 1 - at, _START, load_vector(hashes, at - 1))
    pair = splice(sentence + 2 - at, _START, load_vector(hashes, at - 2)) * _ROLL + previous
    return (
        splice(end - at, where_zero(load_vector(negated, at), word, word ^ NEGATED), 0),
        splice(end - at, previous * _ROLL + word, 0),
        splice(end - at, pair * _ROLL + word, 0),
    )
