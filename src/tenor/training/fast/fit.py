"""Training the fast stage from end to end."""

import numpy as np

from tenor._utils.typing import Array
from tenor.stages.fast import table as slots
from tenor.stages.fast.weights import FastWeights
from tenor.stages.heads import HEAD_SHAPE
from tenor.training.fast.sgd import Learned, SgdConfig, descend, first_transitions
from tenor.training.fast.vocabulary import Vocabulary, choose_vocabulary
from tenor.training.shards import ShardedExamples


def _pack(vocabulary: Vocabulary, weights: Array, familiarity: Array) -> tuple[Array, Array]:
    """The table, with each lane rounded to a byte, and the lanes' steps."""
    steps = np.maximum(np.abs(weights).max(axis=0), 1e-6).astype(np.float64) / 127
    lanes = np.zeros((len(weights), 8), np.int8)
    lanes[:, slots.POLARITY : slots.NEUTRALITY + 1] = np.round(weights / steps)
    lanes[1 : 1 + 2 * len(familiarity), slots.FAMILIARITY] = np.tile(familiarity, 2)
    lanes[1 : 1 + 2 * len(familiarity), slots.KNOWN] = 1
    entries = lanes.view(np.int64).ravel()
    placed = (vocabulary.slots >= 0) & (entries != 0)
    table = np.zeros_like(vocabulary.table)
    table[vocabulary.slots[placed]] = (entries | vocabulary.hashes & slots.FINGERPRINT)[placed]
    return table, steps


def fit_weights(
    material: ShardedExamples,
    familiar: tuple[Array, Array],
    schedule: SgdConfig,
    table_size: int,
    least: int,
    seed: int,
    threads: int,
) -> FastWeights:
    """Learn everything but the head, from the n-grams seen `least` times or more.

    `familiar` holds the keys of the language's words, commonest first, and their FAMILIARITY lanes.
    """
    vocabulary = choose_vocabulary(material.sample, familiar[0], table_size, least)
    start = Learned(np.zeros((len(vocabulary.hashes), 3)), first_transitions())
    weights, transitions = descend(
        material.parts(vocabulary.table), start, vocabulary.paces, schedule, seed, threads
    )
    return FastWeights(
        *_pack(vocabulary, weights, familiar[1]), transitions, np.zeros(HEAD_SHAPE), np.ones(1)
    )
