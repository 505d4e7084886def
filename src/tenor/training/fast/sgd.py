"""Stochastic gradient descent on the hidden CRF, with AdaGrad steps."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.simd import multiply, shift_right
from tenor._utils.parallel import ordered_map
from tenor._utils.typing import Array
from tenor.crf.hcrf import AGREES, LIMIT, REVERSES, TRANSITIONS_SHAPE, clause_scale
from tenor.stages.heads import MIXED
from tenor.text.clauses import SAME_SENTENCE
from tenor.training.examples import UNLABELLED, Examples
from tenor.training.hcrf_loss import GradientBuffers, new_gradient_buffers, review_gradient

# The columns of a feature's row, after its three weights. One row is half a cache line.
_POLARITY_SQUARES, _GATE_SQUARES, _PACE, _COLUMNS = 3, 4, 5, 8


class SgdConfig(NamedTuple):
    runs: int = 1  # whose weights are averaged
    epochs: int = 3
    polarity_rate: float = 2.8
    gate_rate: float = 0.5  # reversal and neutrality
    transition_rate: float = 0.02
    last_rate: float = 0.2  # the share of each rate that is left at the end
    dropout: float = 0.55
    # How often a few clauses stand for their whole review, so that each learns to speak for itself.
    excerpts: float = 0.3
    sentence_weight: float = 0.6


class Learned(NamedTuple):
    weights: Array  # (features, 3): polarity, reversal and neutrality
    transitions: Array  # exponentiated


# Makes some of the examples and their tokens' feature numbers, so that not all need be in memory.
Shard = Callable[[], tuple[Examples, Array]]


class _State(NamedTuple):
    features: Array  # float32 (features, _COLUMNS)
    transitions: Array  # exponentiated
    transition_squares: Array
    kept: Array  # the features of one review that escaped dropout
    kept_ends: Array  # where each clause's end


@inlined
def next_random(seed: int) -> int:
    step: int = multiply(seed, 6364136223846793005)
    return step + 1442695040888963407


@inlined
def _sum_clauses(
    bounds: Array, numbers: Array, dropout: float, seed: int, state: _State, lesson: GradientBuffers
) -> None:
    count, below = 0, int(dropout * 256)
    for clause in range(len(bounds) - 1):
        first = count
        for token in range(bounds[clause], bounds[clause + 1]):
            seed = next_random(seed)
            for order in range(3):
                state.kept[count] = numbers[token, order]
                count += (numbers[token, order] != 0) & (seed >> 32 + 8 * order & 255 >= below)
        state.kept_ends[clause + 1] = count
        polarity, reversal, neutrality = 0.0, 0.0, 0.0
        for place in range(first, count):
            row = state.features[state.kept[place]]
            polarity, reversal, neutrality = polarity + row[0], reversal + row[1], neutrality + row[2]
        scale = clause_scale(bounds[clause + 1] - bounds[clause]) / (1 - dropout)
        sums = lesson.sums[clause]
        sums[0], sums[1], sums[2] = polarity * scale, reversal * scale, neutrality * scale


@inlined
def _step(
    bounds: Array, weight: float, rate: float, schedule: SgdConfig, state: _State, lesson: GradientBuffers
) -> None:
    for clause in range(len(bounds) - 1):
        scale = weight * clause_scale(bounds[clause + 1] - bounds[clause]) / (1 - schedule.dropout)
        slopes = lesson.slopes[clause]
        polarity, reversal, neutrality = slopes[0] * scale, slopes[1] * scale, slopes[2] * scale
        if abs(polarity) + abs(reversal) + abs(neutrality) < 1e-4:
            continue
        for place in range(state.kept_ends[clause], state.kept_ends[clause + 1]):
            row = state.features[state.kept[place]]
            row[_POLARITY_SQUARES] += polarity * polarity
            row[_GATE_SQUARES] += reversal * reversal + neutrality * neutrality
            row[0] -= (
                rate * schedule.polarity_rate * row[_PACE] * polarity / math.sqrt(row[_POLARITY_SQUARES])
            )
            gate_rate = rate * schedule.gate_rate / math.sqrt(row[_GATE_SQUARES])
            row[1] -= gate_rate * reversal
            row[2] -= gate_rate * neutrality
    for place in range(state.transitions.size):
        slope = weight * lesson.trellis.counts.flat[place]
        if slope != 0:
            state.transition_squares[place] += slope * slope
            change = schedule.transition_rate * slope / math.sqrt(state.transition_squares[place])
            state.transitions.flat[place] *= math.exp(-change)


@kernel
def _epoch(
    examples: Examples,
    numbers: Array,
    order: Array,
    seeds: Array,
    rates: Array,
    schedule: SgdConfig,
    state: _State,
    lesson: GradientBuffers,
) -> None:
    corpus = examples.corpus
    for visit in range(len(order)):
        row, seed = order[visit], seeds[visit]
        first, end = corpus.texts[row], corpus.texts[row + 1]
        labelled = False
        for clause in range(first, end):
            labelled |= examples.clause_labels[clause] != UNLABELLED
        if end == first or not (labelled or examples.labels[row] != UNLABELLED):
            continue
        if not labelled and seed & 255 < 256 * schedule.excerpts:
            first += shift_right(seed, 32) % (end - first)
            end = min(end, first + 1 + (seed >> 8 & 255) % 3)
        bounds, links = corpus.clauses[first : end + 1], corpus.links[first:end]
        _sum_clauses(bounds, numbers, schedule.dropout, seed, state, lesson)
        given = examples.clause_labels[first:end]
        label = (
            seed >> 16 & 1 if examples.labels[row] == MIXED else examples.labels[row]
        )  # either side will do
        review_gradient(lesson, links, given, label, schedule.sentence_weight, state.transitions)
        _step(bounds, examples.weights[row], rates[visit], schedule, state, lesson)


def first_transitions() -> Array:
    """Reversals start rare, except after "but". This is what tells the hidden states apart."""
    scores = np.zeros(TRANSITIONS_SHAPE)
    scores[..., REVERSES] = -1.5
    scores[:, SAME_SENTENCE, AGREES, REVERSES], scores[:, SAME_SENTENCE, REVERSES, REVERSES] = 0, -2
    return np.exp(scores)


def _run(
    parts: Sequence[Shard], start: Learned, paces: Array, schedule: SgdConfig, random: np.random.Generator
) -> Learned:
    features = np.zeros((len(paces), _COLUMNS), np.float32)
    features[:, :3], features[:, [_POLARITY_SQUARES, _GATE_SQUARES]] = start.weights, 1
    features[:, _PACE] = paces
    transitions, transition_squares = start.transitions.copy(), np.ones(start.transitions.size)
    bounds = np.linspace(1, schedule.last_rate, schedule.epochs * len(parts) + 1)
    for turn, (first_rate, last_rate) in enumerate(pairwise(bounds)):
        examples, numbers = parts[turn % len(parts)]()
        corpus, rows = examples.corpus, len(examples.labels)
        clauses, tokens = np.diff(corpus.texts).max(), np.diff(corpus.clauses[corpus.texts]).max()
        kept, kept_ends = np.empty(3 * tokens + 1, np.int32), np.zeros(clauses + 1, np.int64)
        state = _State(features, transitions, transition_squares, kept, kept_ends)
        seeds, rates = random.integers(1 << 63, size=rows), np.linspace(first_rate, last_rate, rows)
        _epoch(
            examples,
            numbers,
            random.permutation(rows),
            seeds,
            rates,
            schedule,
            state,
            new_gradient_buffers(clauses),
        )
    return Learned(features[:, :3], transitions)


def descend(
    parts: Sequence[Shard], start: Learned, paces: Array, schedule: SgdConfig, seed: int, threads: int
) -> Learned:
    """The mean of the schedule's runs, each from `start`. An epoch takes the parts in turn."""
    run = partial(_run, parts, start, paces, schedule)
    weights, transitions = zip(
        *ordered_map(run, np.random.default_rng(seed).spawn(schedule.runs), threads), strict=True
    )
    return Learned(np.mean(weights, axis=0), np.exp(np.log(transitions).mean(axis=0).clip(-LIMIT, LIMIT)))
