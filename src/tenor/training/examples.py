"""Labelled reviews, scanned and ready to learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tenor._utils.arrays import Array
from tenor.stages.heads import NEUTRAL
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import Corpus, scan_corpus
from tenor.text.scanner import Scanner

# Labels are POSITIVE and NEGATIVE; for reviews also MIXED, and for sentences NEUTRAL.
UNLABELLED = -1


class SentenceLabel(NamedTuple):
    """The label of the bytes `start` to `end - 1` of one text."""

    row: int
    start: int
    end: int
    label: int


class Examples(NamedTuple):
    corpus: Corpus
    labels: Array  # int8 per text
    weights: Array  # float64 per text
    clause_labels: Array  # int8 per clause


def prepare(
    texts: Sequence[str],
    labels: Array,
    weights: Array,
    sentences: Sequence[SentenceLabel],
    scanner: Scanner,
) -> Examples:
    corpus = scan_corpus(texts, scanner)
    clause_starts = corpus.starts[corpus.clause_bounds[:-1]]
    clause_labels = np.full(len(corpus.links), UNLABELLED, np.int8)
    for row, start, end, label in sentences:
        low, high = corpus.text_bounds[row : row + 2]
        first, stop = low + np.searchsorted(clause_starts[low:high], (start, end))
        if label == NEUTRAL:
            clause_labels[first:stop] = label
        elif first < stop and (corpus.links[first + 1 : stop] == SAME_SENTENCE).all():
            # "Pricey, but I love it" is positive because its last clause is.
            clause_labels[stop - 1] = label
    return Examples(corpus, labels.astype(np.int8), weights.astype(np.float64), clause_labels)
