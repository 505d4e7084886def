"""Raw texts as the words and sentences that the papers' models count."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from tenor._utils.arrays import Array
from tenor.errors import TenorError
from tenor.text import kinds
from tenor.text.batches import encode
from tenor.text.build import english_scanner
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import Corpus, scan_corpus
from tenor.text.hashing import indices_in


class TakesText:
    """Tells scikit-learn that an estimator's input is a sequence of strings."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        if tags.classifier_tags:
            tags.classifier_tags.multi_class = False
        return tags


def two_classes(labels: Any, rows: int) -> tuple[Array, Array]:
    """The two labels, sorted, and each row's as 0 or 1."""
    labels = column_or_1d(labels)
    check_classification_targets(labels)
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(codes) != rows:
        raise TenorError(f"There are {rows:,} rows but {len(codes):,} labels.")
    if len(classes) != 2:
        class_counts = dict(zip(classes[:10].tolist(), counts.tolist(), strict=False))
        raise TenorError(
            f"This model needs exactly two labels, but there are {len(classes)}: {class_counts}."
        )
    return classes, codes


class Words(NamedTuple):
    """The tokens of some texts, without punctuation."""

    corpus: Corpus
    tokens: Array  # each word's index in the corpus
    hashes: Array
    clauses: Array  # the index of each word's clause
    texts: Array  # and of its text

    def sentence_starts(self) -> Array:
        """For each clause, whether it opens a sentence."""
        return np.asarray(self.corpus.links != SAME_SENTENCE)

    def surface_forms(self, texts: list[str], hashes: Array) -> Array:
        """Each hash's word as it is first written, in lower case."""
        seen, first = np.unique(self.hashes, return_index=True)
        indices = first[np.searchsorted(seen, hashes)]
        starts, ends = self.corpus.starts[self.tokens[indices]], self.corpus.ends[self.tokens[indices]]
        spans = zip(self.texts[indices], starts, ends, strict=True)
        return np.array([encode(texts[row])[start:end].decode().lower() for row, start, end in spans], object)


def read_words(texts: list[str]) -> Words:
    corpus = scan_corpus(texts, english_scanner())
    tokens = np.flatnonzero(corpus.kinds <= kinds.CONTRAST)
    clauses = np.searchsorted(corpus.clause_bounds, tokens, "right") - 1
    return Words(
        corpus,
        tokens,
        corpus.hashes[tokens],
        clauses,
        np.searchsorted(corpus.text_bounds, clauses, "right") - 1,
    )


def count_matrix(rows: Array, size: int, hashes: Array, vocabulary: Array) -> sparse.csr_matrix:
    """How often each of `size` rows holds each word of the vocabulary."""
    columns = indices_in(vocabulary, hashes)
    known = columns >= 0
    return sparse.csr_matrix((np.ones(known.sum()), (rows[known], columns[known])), (size, len(vocabulary)))


def frequent_words(words: Words, size: int, min_df: int) -> Array:
    """The sorted hashes of the words in `min_df` or more of the `size` texts."""
    hashes = np.unique(words.hashes)
    frequent: Array = hashes[count_matrix(words.texts, size, words.hashes, hashes).getnnz(axis=0) >= min_df]
    if not len(frequent):
        raise TenorError(f"No word occurs in {min_df} texts or more. Lower min_df, or train on more texts.")
    return frequent
