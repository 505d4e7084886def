"""Stochastic gradient descent on the hidden CRF, with AdaGrad steps."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.simd import multiply, shift_right
from tenor._utils.arrays import Array
from tenor._utils.parallel import ordered_map
from tenor.crf.hcrf import (
    AGREES,
    LIMIT,
    NEUTRALITY,
    POLARITY,
    REVERSAL,
    REVERSES,
    TRANSITIONS_SHAPE,
    clause_scale,
)
from tenor.stages.heads import MIXED
from tenor.text.clauses import SAME_SENTENCE
from tenor.training.examples import UNLABELLED, Examples
from tenor.training.hcrf_loss import GradientBuffers, new_gradient_buffers, review_gradient

# The columns of a feature's row: after its three weights, AdaGrad's accumulators and a learning-rate scale.
_POLARITY_ACCUMULATOR, _STATE_ACCUMULATOR, _LR_SCALE = range(3, 6)
_COLUMNS = 8  # half a cache line


class SgdConfig(NamedTuple):
    runs: int = 1  # whose weights are averaged
    epochs: int = 3
    polarity_lr: float = 2.8
    state_lr: float = 0.5  # reversal and neutrality
    transition_lr: float = 0.02
    final_lr_scale: float = 0.2  # the share of each learning rate that is left at the end
    dropout: float = 0.55
    # How often a few clauses stand for their whole review, so that each learns to speak for itself.
    excerpt_rate: float = 0.3
    sentence_weight: float = 0.6


class CrfWeights(NamedTuple):
    weights: Array  # (features, 3): polarity, reversal and neutrality
    transitions: Array  # exponentiated


# Makes some of the examples and their tokens' feature ids, so that not all need be in memory.
Shard = Callable[[], tuple[Examples, Array]]


class _State(NamedTuple):
    features: Array  # float32 (features, _COLUMNS)
    transitions: Array  # exponentiated
    transition_accumulators: Array
    kept: Array  # the features of one review that escaped dropout
    kept_ends: Array  # where in `kept` each clause's end


@inlined
def next_random(seed: int) -> int:
    step: int = multiply(seed, 6364136223846793005)
    return step + 1442695040888963407


@inlined
def _sum_clauses(
    bounds: Array, feature_ids: Array, dropout: float, seed: int, state: _State, gradients: GradientBuffers
) -> None:
    """Each clause's scores under feature dropout. One byte of the random number decides for each n-gram."""
    count, dropout_level = 0, int(dropout * 256)
    for clause in range(len(bounds) - 1):
        first = count
        for token in range(bounds[clause], bounds[clause + 1]):
            seed = next_random(seed)
            for order in range(3):
                state.kept[count] = feature_ids[token, order]
                count += (feature_ids[token, order] != 0) & (seed >> 32 + 8 * order & 255 >= dropout_level)
        state.kept_ends[clause + 1] = count
        polarity, reversal, neutrality = 0.0, 0.0, 0.0
        for index in range(first, count):
            row = state.features[state.kept[index]]
            polarity += row[POLARITY]
            reversal += row[REVERSAL]
            neutrality += row[NEUTRALITY]
        scale = clause_scale(bounds[clause + 1] - bounds[clause]) / (1 - dropout)
        scores = gradients.scores[clause]
        scores[POLARITY], scores[REVERSAL], scores[NEUTRALITY] = (
            polarity * scale,
            reversal * scale,
            neutrality * scale,
        )


@inlined
def _adagrad_step(
    bounds: Array, weight: float, decay: float, config: SgdConfig, state: _State, gradients: GradientBuffers
) -> None:
    for clause in range(len(bounds) - 1):
        scale = weight * clause_scale(bounds[clause + 1] - bounds[clause]) / (1 - config.dropout)
        d_scores = gradients.d_scores[clause]
        d_polarity, d_reversal = d_scores[POLARITY] * scale, d_scores[REVERSAL] * scale
        d_neutrality = d_scores[NEUTRALITY] * scale
        if abs(d_polarity) + abs(d_reversal) + abs(d_neutrality) < 1e-4:
            continue
        for index in range(state.kept_ends[clause], state.kept_ends[clause + 1]):
            row = state.features[state.kept[index]]
            row[_POLARITY_ACCUMULATOR] += d_polarity * d_polarity
            row[_STATE_ACCUMULATOR] += d_reversal * d_reversal + d_neutrality * d_neutrality
            polarity_lr = decay * config.polarity_lr * row[_LR_SCALE]
            row[POLARITY] -= polarity_lr * d_polarity / math.sqrt(row[_POLARITY_ACCUMULATOR])
            state_lr = decay * config.state_lr / math.sqrt(row[_STATE_ACCUMULATOR])
            row[REVERSAL] -= state_lr * d_reversal
            row[NEUTRALITY] -= state_lr * d_neutrality
    for index in range(state.transitions.size):
        gradient = weight * gradients.trellis.counts.flat[index]
        if gradient != 0:
            state.transition_accumulators[index] += gradient * gradient
            change = config.transition_lr * gradient / math.sqrt(state.transition_accumulators[index])
            state.transitions.flat[index] *= math.exp(-change)


@kernel
def _epoch(
    examples: Examples,
    feature_ids: Array,
    order: Array,
    seeds: Array,
    decays: Array,
    config: SgdConfig,
    state: _State,
    gradients: GradientBuffers,
) -> None:
    corpus = examples.corpus
    for step in range(len(order)):
        row, seed = order[step], seeds[step]
        first, end = corpus.text_bounds[row], corpus.text_bounds[row + 1]
        labelled = False
        for clause in range(first, end):
            labelled |= examples.clause_labels[clause] != UNLABELLED
        if end == first or not (labelled or examples.labels[row] != UNLABELLED):
            continue
        if not labelled and seed & 255 < 256 * config.excerpt_rate:
            first += shift_right(seed, 32) % (end - first)
            end = min(end, first + 1 + (seed >> 8 & 255) % 3)
        bounds, links = corpus.clause_bounds[first : end + 1], corpus.links[first:end]
        _sum_clauses(bounds, feature_ids, config.dropout, seed, state, gradients)
        given = examples.clause_labels[first:end]
        # For a mixed review, either side will do.
        label = seed >> 16 & 1 if examples.labels[row] == MIXED else examples.labels[row]
        review_gradient(gradients, links, given, label, config.sentence_weight, state.transitions)
        _adagrad_step(bounds, examples.weights[row], decays[step], config, state, gradients)


def initial_transitions() -> Array:
    """Reversals start rare, except after "but". This is what tells the hidden states apart."""
    scores = np.zeros(TRANSITIONS_SHAPE)
    scores[..., REVERSES] = -1.5
    scores[:, SAME_SENTENCE, AGREES, REVERSES], scores[:, SAME_SENTENCE, REVERSES, REVERSES] = 0, -2
    return np.exp(scores)


def _run(
    shards: Sequence[Shard],
    start: CrfWeights,
    lr_scales: Array,
    config: SgdConfig,
    random: np.random.Generator,
) -> CrfWeights:
    features = np.zeros((len(lr_scales), _COLUMNS), np.float32)
    features[:, :3], features[:, [_POLARITY_ACCUMULATOR, _STATE_ACCUMULATOR]] = start.weights, 1
    features[:, _LR_SCALE] = lr_scales
    transitions, transition_accumulators = start.transitions.copy(), np.ones(start.transitions.size)
    bounds = np.linspace(1, config.final_lr_scale, config.epochs * len(shards) + 1)
    for step, (first_decay, last_decay) in enumerate(pairwise(bounds)):
        examples, feature_ids = shards[step % len(shards)]()
        corpus, rows = examples.corpus, len(examples.labels)
        clauses, tokens = (
            np.diff(corpus.text_bounds).max(),
            np.diff(corpus.clause_bounds[corpus.text_bounds]).max(),
        )
        kept, kept_ends = np.empty(3 * tokens + 1, np.int32), np.zeros(clauses + 1, np.int64)
        state = _State(features, transitions, transition_accumulators, kept, kept_ends)
        seeds, decays = random.integers(1 << 63, size=rows), np.linspace(first_decay, last_decay, rows)
        _epoch(
            examples,
            feature_ids,
            random.permutation(rows),
            seeds,
            decays,
            config,
            state,
            new_gradient_buffers(clauses),
        )
    return CrfWeights(features[:, :3], transitions)


def train_sgd(
    shards: Sequence[Shard], start: CrfWeights, lr_scales: Array, config: SgdConfig, seed: int, threads: int
) -> CrfWeights:
    """The mean of the config's runs, each from `start`. An epoch takes the shards in turn."""
    run = partial(_run, shards, start, lr_scales, config)
    weights, transitions = zip(
        *ordered_map(run, np.random.default_rng(seed).spawn(config.runs), threads), strict=True
    )
    return CrfWeights(np.mean(weights, axis=0), np.exp(np.log(transitions).mean(axis=0).clip(-LIMIT, LIMIT)))
