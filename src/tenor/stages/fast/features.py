"""The fast stage's features: the word, bigram and trigram that end at each token.

A word in the scope of a negator is a feature of its own. A second negator closes the scope ("not
without charm"), as does punctuation or a new clause.
"""

import numpy as np

from tenor.jit import Array, inlined
from tenor.simd import keep_if, multiply
from tenor.text import kinds
from tenor.text.keys import ascii_key

NEGATED = ascii_key("<negated>")
SCOPE = 6
_START, _ROLL = ascii_key("<start>"), 0x1E3779B97F4A7C15
_CLOSES_SCOPE = 1 << kinds.STOP | 1 << kinds.PAUSE


@inlined
def sentence_start() -> tuple[int, int]:
    return _START, _START + 1


@inlined
def clause_features(
    keys: Array, token_kinds: Array, first: int, end: int, history: tuple[int, int], features: Array
) -> tuple[int, int]:
    """Fill `features[first:end]`, (tokens, 3). `history` carries n-grams from clause to clause."""
    previous, pair = history
    scope_end = 0
    for token in range(first, end):
        index = np.uint64(token)
        key, kind = keys[index], token_kinds[index]
        scope_end = keep_if(_CLOSES_SCOPE >> kind & 1 == 0, scope_end)
        negated = token < scope_end
        features[index, 0] = key ^ keep_if(negated, NEGATED)
        features[index, 2] = multiply(pair, _ROLL) + key
        previous, pair = key, multiply(previous, _ROLL) + key
        features[index, 1] = pair
        if kind == kinds.NEGATOR:
            scope_end = keep_if(not negated, token + 1 + SCOPE)
    return previous, pair
