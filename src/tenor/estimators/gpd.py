"""Training the paper's HCRF by generalised probabilistic descent (Sadamitsu et al., eq. 5 to 7).

All parameters are one flat vector: for each word, its two polarity weights and its K reversal weights;
then the two labels' transitions.
"""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._utils.arrays import Array
from tenor.crf.batched import exponentiate
from tenor.crf.forward_backward import backward, forward


class Training(NamedTuple):
    words: Array  # the words of every step, in order
    starts: Array  # where each step's begin
    offsets: Array  # where each text's steps begin
    links: Array
    labels: Array
    # (2, K, 2): how much of each polarity's weights a state takes under each label. This is γ(φ, q).
    mixing: Array


class Settings(NamedTuple):
    rate: float  # ρ
    steepness: float  # η
    likelihood: bool
    adagrad: bool


class Parameters(NamedTuple):
    values: Array
    lag: Array  # each change times the number of updates before it, which gives the average cheaply
    squares: Array


class Scratch(NamedTuple):
    potentials: Array  # (2, steps, K)
    states: Array
    transitions: Array  # (2, links, K + 1, K), exponentiated
    counts: Array
    beta: Array
    sums: Array  # 2 + K


def new_scratch(training: Training, transitions: Array) -> Scratch:
    states = transitions.shape[-1]
    shape = (2, np.diff(training.offsets).max(), states)
    tables = np.exp(transitions), np.zeros_like(transitions)
    return Scratch(np.empty(shape), np.empty(shape), *tables, np.empty(2 * states), np.empty(2 + states))


@inlined
def _change(parameters: Parameters, place: int, slope: float, updates: int, settings: Settings) -> None:
    index, change = np.uint64(place), -settings.rate * slope
    if settings.adagrad:
        parameters.squares[index] += slope * slope
        change /= math.sqrt(1 + parameters.squares[index])
    parameters.values[index] += change
    parameters.lag[index] += updates * change


@inlined
def _score_steps(training: Training, first: int, end: int, values: Array, scratch: Scratch) -> None:
    sums, mixing = scratch.sums, training.mixing
    for step in range(first, end):
        for lane in range(len(sums)):
            total = 0.0
            for place in range(training.starts[step], training.starts[step + 1]):
                total += values[np.uint64(training.words[np.uint64(place)] * len(sums) + lane)]
            sums[lane] = total
        for label in range(2):
            for state in range(len(sums) - 2):
                polarity = mixing[label, state, 0] * sums[0] + mixing[label, state, 1] * sums[1]
                scratch.potentials[label, step - first, state] = polarity + sums[2 + state]


@kernel
def descend(
    training: Training,
    order: Array,
    updates: int,
    settings: Settings,
    parameters: Parameters,
    scratch: Scratch,
) -> float:
    """One update for each text in `order`, after `updates` earlier ones. Returns their summed loss."""
    loss, states, slopes = 0.0, len(scratch.sums) - 2, scratch.sums
    for visit in range(len(order)):
        first, end, right = (
            training.offsets[order[visit]],
            training.offsets[order[visit] + 1],
            training.labels[order[visit]],
        )
        if end == first:
            continue
        _score_steps(training, first, end, parameters.values, scratch)
        # D (eq. 6): the wrong label's log path sum less the right one's.
        links, error = training.links[first:end], 0.0
        for label in range(2):
            steps = scratch.potentials[label, : end - first]
            total = exponentiate(steps)
            total += forward(
                steps, links, scratch.transitions[label], end - first, states, scratch.states[label]
            )
            error += -total if label == right else total
        smoothed = 1 / (1 + math.exp(min(-settings.steepness * error, 700.0)))  # F (eq. 5)
        if settings.likelihood:
            pull = settings.steepness * smoothed
            loss += max(settings.steepness * error, 0) + math.log1p(
                math.exp(-abs(settings.steepness * error))
            )
        else:
            pull = settings.steepness * smoothed * (1 - smoothed)  # eq. 7, with its sign corrected
            loss += smoothed
        if pull < 1e-7:
            continue

        scratch.counts.fill(0.0)
        for label in range(2):
            potentials, transitions, weight = (
                scratch.potentials[label],
                scratch.transitions[label],
                -pull if label == right else pull,
            )
            backward(
                potentials,
                links,
                transitions,
                end - first,
                states,
                scratch.states[label],
                scratch.beta,
                weight,
                scratch.counts[label],
            )
        for step in range(first, end):
            slopes.fill(0.0)
            for label in range(2):
                for state in range(states):
                    share = (-pull if label == right else pull) * scratch.states[label, step - first, state]
                    slopes[0] += share * training.mixing[label, state, 0]
                    slopes[1] += share * training.mixing[label, state, 1]
                    slopes[2 + state] += share
            for lane in range(len(slopes)):
                for place in range(training.starts[step], training.starts[step + 1]):
                    word = training.words[np.uint64(place)]
                    _change(parameters, word * len(slopes) + lane, slopes[lane], updates + visit, settings)
        for place in range(scratch.counts.size):
            at = len(parameters.values) - scratch.counts.size + place
            _change(parameters, at, scratch.counts.flat[place], updates + visit, settings)
            scratch.transitions.flat[place] = math.exp(min(max(parameters.values[at], -100.0), 100.0))
    return loss
