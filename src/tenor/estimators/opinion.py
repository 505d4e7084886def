"""DiffPosNeg (Nguyen et al., section 2): positive phrases minus negative ones, by a lexicon and rules."""

from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from tenor._utils.arrays import Array
from tenor.estimators.documents import TakesText
from tenor.text import kinds
from tenor.text.batches import text_list
from tenor.text.build import english_scanner
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import Corpus, scan_corpus
from tenor.text.hashing import ascii_hash, indices_in

# Liu (2010) gives the rules; these cue words are ours.
_DECREASE = """less fewer lack lacks lacked lacking reduce reduces reduced decrease decreases decreased
    eliminate eliminates eliminated remove removes removed prevent prevents prevented"""
_EXCESS = "too overly excessively insufficiently"
_CONSUME = "consume consumes consumed uses drain drains drained eats burns"
_PRODUCE = "produce produces produced generate generates generated saves saved"
_RESOURCES = "money power energy electricity battery fuel gas water ink memory"
_WASTE = "waste garbage smoke fumes pollution"
_RESOURCE_WINDOW = 4


def _extend_hashes(phrases: Array, hashes: Array) -> Array:
    return np.asarray(phrases * 0x1E3779B97F4A7C15 + hashes)


@cache
def _lexicon() -> list[tuple[Array, Array]]:
    """For entries of 1, 2, ... tokens ("top-notch" is three), their sorted hashes and their polarities."""
    lines = files("tenor.estimators").joinpath("opinion_lexicon.txt").read_text("utf-8").splitlines()
    entries = [line.split() for line in lines if not line.startswith("#")]
    corpus = scan_corpus([word for _, word in entries], english_scanner())
    bounds, signs = (
        corpus.clause_bounds[corpus.text_bounds],
        np.array([int(sign + "1") for sign, _ in entries]),
    )
    phrases, by_length = np.zeros(len(entries), np.int64), []
    for length in range(1, np.diff(bounds).max() + 1):
        phrases = _extend_hashes(phrases, corpus.hashes[bounds[:-1] + length - 1])
        hashes, indices = np.unique(phrases[np.diff(bounds) == length], return_inverse=True)
        by_length.append((hashes, np.sign(np.bincount(indices, signs[np.diff(bounds) == length]))))
    return by_length


def _word_polarities(corpus: Corpus) -> Array:
    """Each token's polarity. An entry counts at its first token, and hides any entry inside it."""
    polarities, phrases = np.zeros(len(corpus.hashes)), np.zeros_like(corpus.hashes)
    for length, (hashes, signs) in enumerate(_lexicon(), 1):
        phrases = _extend_hashes(phrases, np.roll(corpus.hashes, 1 - length))
        indices = indices_in(hashes, phrases)
        starts = np.flatnonzero(indices >= 0)
        starts = starts[corpus.starts[starts + length - 1] >= corpus.starts[starts]]  # within one text
        polarities[starts[:, None] + np.arange(length)] = 0
        polarities[starts] = signs[indices[starts]]
    return polarities


class _Cues:
    def __init__(self, corpus: Corpus) -> None:
        self.hashes = corpus.hashes
        breaks = corpus.kinds == kinds.PAUSE
        breaks[corpus.clause_bounds] = True
        self.phrases = breaks.cumsum()

    def at(self, words: str) -> Array:
        return np.isin(self.hashes, [ascii_hash(word) for word in words.split()])

    def after(self, cues: Array, window: int) -> Array:
        """How many cues stand within `window` tokens before each token, with no pause between."""
        counts = np.zeros(len(cues), np.int8)
        for distance in range(1, window + 1):
            counts[distance:] += cues[:-distance] & (self.phrases[distance:] == self.phrases[:-distance])
        return counts


class DiffPosNeg(TakesText, TransformerMixin, BaseEstimator):
    """One column: a text's positive phrases minus its negative ones. It learns nothing.

    Words take their polarity from Hu and Liu's lexicon. Then Liu's (2010) rules apply: negation or
    decrease within `negation_window` tokens flips a word; excess ("too long") is negative; using a
    resource or producing waste is negative, and the converses are positive; and a clause with no
    opinion opposes its neighbour across "but", except in "not only ... but".
    """

    def __init__(self, negation_window: int = 3) -> None:
        self.negation_window = negation_window

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, texts: Any, y: Any = None) -> Self:
        return self

    def transform(self, texts: Any) -> Array:
        corpus = scan_corpus(text_list(texts), english_scanner())
        cues, polarities = _Cues(corpus), _word_polarities(corpus)
        polarities[(cues.after(cues.at(_EXCESS), 1) > 0) & (corpus.kinds == kinds.WORD)] = -1
        produced = cues.after(cues.at(_PRODUCE), _RESOURCE_WINDOW)
        consumed = cues.after(cues.at(_CONSUME), _RESOURCE_WINDOW)
        desirability = cues.at(_RESOURCES).astype(int) - cues.at(_WASTE)
        resource_polarities = np.sign(produced - consumed) * desirability
        polarities = np.where(resource_polarities != 0, resource_polarities, polarities)

        not_only = cues.at("not") & np.roll(cues.at("only just"), -1)
        shifters = ((corpus.kinds == kinds.NEGATOR) & ~not_only) | cues.at(_DECREASE)
        flips = cues.after(shifters, self.negation_window)
        polarities[flips % 2 == 1] *= -1

        def by_clause(values: Array) -> Array:
            return np.diff(np.append(0, values.cumsum())[corpus.clause_bounds])

        scores, no_opinion = by_clause(polarities), by_clause(polarities != 0) == 0
        second = np.flatnonzero(corpus.links == SAME_SENTENCE)
        second = second[by_clause(not_only)[second - 1] == 0]
        signs = np.sign(scores)
        for clause, neighbour in ((second, second - 1), (second - 1, second)):
            scores[clause] -= no_opinion[clause] * signs[neighbour]
        return np.diff(np.append(0, scores.cumsum())[corpus.text_bounds])[:, None]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(["DiffPosNeg"], object)
