"""The examples of one fit. Past a size, they are scanned anew a part at a time, to bound memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tenor._utils.typing import Array
from tenor.stages.heads import NEUTRAL
from tenor.text.corpus import scan_corpus
from tenor.text.scanner import Alphabet
from tenor.training.examples import UNLABELLED, Examples
from tenor.training.fast.sgd import Part
from tenor.training.fast.vocabulary import number_features

PART_CHARACTERS = 60_000_000


class Rows(NamedTuple):
    """A user's texts, each with a sentiment."""

    texts: Array  # of str objects
    labels: Array
    weights: Array
    groups: Array  # copies of a text share a number

    def take(self, rows: Array) -> "Rows":
        return Rows(*(column[rows] for column in self))


class Material(NamedTuple):
    sample: Examples  # the first part, which also chooses the vocabulary
    others: Sequence[Callable[[], Examples]] = ()

    def parts(self, index: Array) -> list[Part]:
        """`index` is a table whose slots hold feature numbers."""

        def numbered(make: Callable[[], Examples]) -> tuple[Examples, Array]:
            examples = make()
            return examples, number_features(examples.corpus, index)

        first = numbered(lambda: self.sample)
        return [lambda: first, *(partial(numbered, make) for make in self.others)]


def _examples(rows: Rows, alphabet: Alphabet) -> Examples:
    corpus, neutral = scan_corpus(rows.texts.tolist(), alphabet), rows.labels == NEUTRAL
    # A review without an opinion has none in any clause.
    clause_labels = np.where(neutral, NEUTRAL, UNLABELLED).astype(np.int8).repeat(np.diff(corpus.texts))
    return Examples(
        corpus, np.where(neutral, UNLABELLED, rows.labels).astype(np.int8), rows.weights, clause_labels
    )


def material_of(rows: Rows, alphabet: Alphabet) -> Material:
    """The rows must be in no particular order."""
    count = min(1 + sum(map(len, rows.texts)) // PART_CHARACTERS, len(rows.texts))
    first, *others = (rows.take(part) for part in np.array_split(np.arange(len(rows.texts)), count))
    return Material(_examples(first, alphabet), [partial(_examples, part, alphabet) for part in others])
