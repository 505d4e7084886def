"""Learning which words belong to the training language.

A word's log odds are log P(word | this language) − log P(word | another). Other languages are taken
to borrow some of our words, to use the words of any foreign sample we have, and otherwise to spell at
random. So a short rare word says little or speaks against, and a long or common one speaks for.
"""

import numpy as np

from tenor._utils.arrays import Array
from tenor.stages.fast.weights import LanguageConfig
from tenor.text import kinds
from tenor.text.corpus import Corpus
from tenor.training.fast.vocabulary import look_up

_BORROWED, _SAMPLED = 0.1, 0.03
# Random spelling: the share of words of any one length, and the effective number of letters.
_LENGTH_SHARE, _LETTERS = 0.1, 12.0


def word_counts(corpus: Corpus) -> tuple[Array, Array]:
    return np.unique(corpus.hashes[corpus.kinds <= kinds.NEGATOR], return_counts=True)


def language_words(corpus: Corpus, foreign: Corpus, min_count: int) -> tuple[Array, Array]:
    """The hashes of the words seen `min_count` times or more, commonest first, and their LANGUAGE lanes."""
    hashes, counts = word_counts(corpus)
    p_own = counts[counts >= min_count] / counts.sum()
    hashes = hashes[counts >= min_count]
    foreign_hashes, foreign_counts = word_counts(foreign)
    p_sampled = look_up(foreign_hashes, foreign_counts / max(foreign_counts.sum(), 1), hashes)

    lengths = np.zeros(len(hashes))
    for start in range(0, len(corpus.hashes), 1 << 22):
        block = slice(start, start + (1 << 22))
        seen, first = np.unique(corpus.hashes[block], return_index=True)
        spans = (corpus.ends[block] - corpus.starts[block])[first]
        lengths = np.where(lengths == 0, look_up(seen, spans, hashes), lengths)
    p_random = _LENGTH_SHARE * _LETTERS**-lengths

    p_other = _BORROWED * p_own + _SAMPLED * p_sampled + (1 - _BORROWED - _SAMPLED) * p_random
    lanes = LanguageConfig().to_lanes(np.log(p_own / p_other))
    order = np.argsort(-p_own, kind="stable")
    return hashes[order], lanes[order]
