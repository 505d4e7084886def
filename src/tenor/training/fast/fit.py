"""Training the fast stage from end to end."""

import numpy as np

from tenor._utils.arrays import Array
from tenor.stages.fast import table as slots
from tenor.stages.fast.weights import FastStage
from tenor.stages.heads import FAST_HEAD_SHAPE
from tenor.training.fast.sgd import CrfWeights, SgdConfig, initial_transitions, train_sgd
from tenor.training.fast.vocabulary import Vocabulary, choose_vocabulary
from tenor.training.shards import ShardedExamples


def _pack(vocabulary: Vocabulary, weights: Array, language_lanes: Array) -> tuple[Array, Array]:
    """The table, with each lane rounded to a byte, and the lanes' scales."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-6).astype(np.float64) / 127
    lanes = np.zeros((len(weights), 8), np.int8)
    lanes[:, slots.POLARITY : slots.NEUTRALITY + 1] = np.round(weights / scales)
    lanes[1 : 1 + 2 * len(language_lanes), slots.LANGUAGE] = np.tile(language_lanes, 2)
    lanes[1 : 1 + 2 * len(language_lanes), slots.KNOWN] = 1
    entries = lanes.view(np.int64).ravel()
    placed = (vocabulary.slots >= 0) & (entries != 0)
    table = np.zeros_like(vocabulary.table)
    table[vocabulary.slots[placed]] = (entries | vocabulary.hashes & slots.FINGERPRINT)[placed]
    return table, scales


def fit_fast_stage(
    examples: ShardedExamples,
    known_words: tuple[Array, Array],
    config: SgdConfig,
    table_size: int,
    min_count: int,
    seed: int,
    threads: int,
) -> FastStage:
    """Learn everything but the review head, from the n-grams seen `min_count` times or more.

    `known_words` holds the hashes of the language's words, commonest first, and their LANGUAGE lanes.
    """
    vocabulary = choose_vocabulary(examples.sample, known_words[0], table_size, min_count)
    start = CrfWeights(np.zeros((len(vocabulary.hashes), 3)), initial_transitions())
    weights, transitions = train_sgd(
        examples.shards(vocabulary.table), start, vocabulary.lr_scales, config, seed, threads
    )
    return FastStage(*_pack(vocabulary, weights, known_words[1]), transitions, np.zeros(FAST_HEAD_SHAPE))
