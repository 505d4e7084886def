"""The examples of one fit. Past a size, they are scanned anew a shard at a time, to bound memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tenor._utils.arrays import Array
from tenor.stages.heads import NEUTRAL
from tenor.text.corpus import scan_corpus
from tenor.text.scanner import Scanner
from tenor.training.examples import UNLABELLED, Examples
from tenor.training.fast.sgd import Shard
from tenor.training.fast.vocabulary import find_feature_ids

SHARD_CHARACTERS = 60_000_000


class Rows(NamedTuple):
    """A user's texts, each with a sentiment."""

    texts: Array  # of str objects
    labels: Array
    weights: Array
    groups: Array  # copies of a text share a number

    def take(self, rows: Array) -> "Rows":
        return Rows(*(column[rows] for column in self))


class ShardedExamples(NamedTuple):
    sample: Examples  # the first shard, which also chooses the vocabulary
    others: Sequence[Callable[[], Examples]] = ()

    def shards(self, id_table: Array) -> list[Shard]:
        """`id_table` is a table whose slots hold feature ids."""

        def with_feature_ids(make: Callable[[], Examples]) -> tuple[Examples, Array]:
            examples = make()
            return examples, find_feature_ids(examples.corpus, id_table)

        first = with_feature_ids(lambda: self.sample)
        return [lambda: first, *(partial(with_feature_ids, make) for make in self.others)]


def _examples(rows: Rows, scanner: Scanner) -> Examples:
    corpus, neutral = scan_corpus(rows.texts.tolist(), scanner), rows.labels == NEUTRAL
    # A review without an opinion has none in any clause.
    clause_labels = np.where(neutral, NEUTRAL, UNLABELLED).astype(np.int8).repeat(np.diff(corpus.text_bounds))
    return Examples(
        corpus, np.where(neutral, UNLABELLED, rows.labels).astype(np.int8), rows.weights, clause_labels
    )


def shard_examples(rows: Rows, scanner: Scanner) -> ShardedExamples:
    """The rows must be in no particular order."""
    count = min(1 + sum(map(len, rows.texts)) // SHARD_CHARACTERS, len(rows.texts))
    first, *others = (rows.take(part) for part in np.array_split(np.arange(len(rows.texts)), count))
    return ShardedExamples(_examples(first, scanner), [partial(_examples, part, scanner) for part in others])
