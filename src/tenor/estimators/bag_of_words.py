"""The bag of words of Nguyen et al. (sections 2 and 3.1)."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from tenor._utils.arrays import Array
from tenor.estimators.documents import (
    TakesText,
    count_matrix,
    frequent_words,
    read_words,
    two_classes,
)
from tenor.text.batches import text_list


class BagOfWords(TakesText, TransformerMixin, BaseEstimator):
    """log(1 + tf) · log(texts / df), with each row rescaled to the training rows' mean length.

    The vocabulary is the `words_per_class` most frequent words of each label, so `fit` needs labels.
    """

    def __init__(self, words_per_class: int = 4000) -> None:
        self.words_per_class = words_per_class

    def _weighted(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        return counts.log1p().multiply(self.idf_).tocsr()

    def fit(self, texts: Any, y: Any) -> Self:
        texts = text_list(texts)
        _, labels = two_classes(y, len(texts))
        words = read_words(texts)
        hashes = frequent_words(words, len(texts), 1)
        counts = count_matrix(words.texts, len(texts), words.hashes, hashes)
        chosen = np.zeros(len(hashes), bool)
        for label in (0, 1):
            totals = (labels == label) @ counts
            top = np.argsort(-totals, kind="stable")[: self.words_per_class]
            chosen[top[totals[top] > 0]] = True
        self.vocabulary_, counts = hashes[chosen], counts[:, chosen]
        self.words_ = words.surface_forms(texts, self.vocabulary_)
        self.idf_ = np.log(len(texts) / counts.getnnz(axis=0))
        self.mean_length_ = float(np.sqrt(self._weighted(counts).power(2).sum(axis=1)).mean())
        return self

    def transform(self, texts: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        texts = text_list(texts)
        words = read_words(texts)
        counts = count_matrix(words.texts, len(texts), words.hashes, self.vocabulary_)
        return normalize(self._weighted(counts)) * self.mean_length_

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return self.words_
