"""Training the fast stage from end to end."""

import numpy as np

from tenor.jit import Array
from tenor.stages.fast import table as slots
from tenor.stages.fast.verdicts import HEAD_SHAPE
from tenor.stages.fast.weights import FastWeights
from tenor.text.corpus import Corpus
from tenor.training.descent import Schedule, descend
from tenor.training.examples import Examples
from tenor.training.language import familiar_words
from tenor.training.vocabulary import Vocabulary, choose_vocabulary, number_features


def _pack(vocabulary: Vocabulary, weights: Array, familiarity: Array) -> tuple[Array, Array]:
    """The table, with each lane rounded to a byte, and the lanes' steps."""
    steps = np.maximum(np.abs(weights).max(axis=0), 1e-6).astype(np.float64) / 127
    lanes = np.zeros((len(weights), 8), np.int8)
    lanes[:, slots.POLARITY : slots.NEUTRALITY + 1] = np.round(weights / steps)
    lanes[1 : 1 + 2 * len(familiarity), slots.FAMILIARITY] = np.tile(familiarity, 2)
    entries = lanes.view(np.int64).ravel()
    placed = (vocabulary.slots >= 0) & (entries != 0)
    table = np.zeros_like(vocabulary.table)
    table[vocabulary.slots[placed]] = (entries | vocabulary.keys & slots.FINGERPRINT)[placed]
    return table, steps


def fit_weights(
    examples: Examples, foreign: Corpus, schedule: Schedule, table_size: int, least: int, seed: int
) -> FastWeights:
    """Learn everything but the head, from the n-grams seen `least` times or more.

    `foreign` holds text in other languages, and may be empty.
    """
    words, familiarity = familiar_words(examples.corpus, foreign, least)
    vocabulary = choose_vocabulary(examples, words, table_size, least)
    numbers = number_features(examples.corpus, vocabulary)
    weights, transitions = descend(examples, numbers, vocabulary.ratios, schedule, seed)
    return FastWeights(
        *_pack(vocabulary, weights, familiarity), transitions, np.zeros(HEAD_SHAPE), np.ones(1)
    )
