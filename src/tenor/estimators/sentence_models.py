"""What the HMM and the HCRF share: texts as chains of word counts, and answers from two chains."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from tenor._utils.arrays import Array
from tenor.estimators.documents import TakesText, Words, count_matrix


class Steps(NamedTuple):
    """Text i is the steps from `offsets[i]` up to `offsets[i + 1]`; a step is a sentence or a clause."""

    counts: sparse.csr_matrix  # (steps, words)
    offsets: Array
    links: Array
    opens: Array  # for each clause, whether it opens a step

    def text_indices(self) -> Array:
        """Each step's text."""
        return np.arange(len(self.offsets) - 1).repeat(np.diff(self.offsets))


def make_steps(words: Words, vocabulary: Array, by_clause: bool = False) -> Steps:
    opens = words.sentence_starts() | by_clause
    steps_before = np.append(0, opens.cumsum())
    counts = count_matrix(steps_before[words.clauses + 1] - 1, steps_before[-1], words.hashes, vocabulary)
    links = words.corpus.links[opens]
    return Steps(
        counts, steps_before[words.corpus.text_bounds], links if by_clause else np.zeros_like(links), opens
    )


class ChainClassifier(TakesText, ClassifierMixin, BaseEstimator):
    """Answers from each label's sum over paths."""

    classes_: Array

    def _joint_log_likelihood(self, texts: Any) -> Array:
        raise NotImplementedError

    def decision_function(self, texts: Any) -> Array:
        """The log odds of `classes_[1]`."""
        check_is_fitted(self)
        return np.diff(self._joint_log_likelihood(texts))[:, 0]

    def predict_proba(self, texts: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(softmax(self._joint_log_likelihood(texts), axis=1))

    def predict(self, texts: Any) -> Array:
        is_second = self.decision_function(texts) > 0
        return self.classes_[is_second.astype(int)]


def log_probabilities(counts: Array, smoothing: float, axis: int = 0) -> Array:
    """Counts normalised along `axis`, with additive smoothing."""
    smoothed = counts + smoothing
    return np.asarray(np.log(smoothed / smoothed.sum(axis=axis, keepdims=True)))
