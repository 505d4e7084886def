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

# A word's weights begin with one for each polarity. Its reversal weights follow.
_FIRST_POLARITY, _SECOND_POLARITY, _FIRST_REVERSAL = range(3)
_MIN_GRADIENT = 1e-7


class TrainingData(NamedTuple):
    words: Array  # the words of every step, in order
    starts: Array  # where each step's begin
    offsets: Array  # where each text's steps begin
    links: Array
    labels: Array
    # (2, K, 2): how much of each polarity's weights a state takes under each label. This is γ(φ, q).
    mixing: Array


class GpdConfig(NamedTuple):
    learning_rate: float  # ρ
    steepness: float  # η
    likelihood: bool
    adagrad: bool


class Parameters(NamedTuple):
    values: Array
    # The sum of each change times the number of updates before it, which gives the average cheaply.
    weighted_changes: Array
    accumulators: Array  # AdaGrad's sums of squared gradients


class Scratch(NamedTuple):
    potentials: Array  # (2, steps, K)
    marginals: Array  # (2, steps, K); the forward probabilities until `backward` has run
    transitions: Array  # (2, links, K + 1, K), exponentiated
    counts: Array  # the transitions' gradient
    beta: Array
    sums: Array  # 2 + K: one step's summed weights, and later their gradients


def new_scratch(data: TrainingData, transitions: Array) -> Scratch:
    states = transitions.shape[-1]
    shape = (2, np.diff(data.offsets).max(), states)
    return Scratch(
        potentials=np.empty(shape),
        marginals=np.empty(shape),
        transitions=np.exp(transitions),
        counts=np.zeros_like(transitions),
        beta=np.empty(2 * states),
        sums=np.empty(_FIRST_REVERSAL + states),
    )


@inlined
def _update(parameters: Parameters, parameter: int, gradient: float, updates: int, config: GpdConfig) -> None:
    index = np.uint64(parameter)
    change = -config.learning_rate * gradient
    if config.adagrad:
        parameters.accumulators[index] += gradient * gradient
        change /= math.sqrt(1 + parameters.accumulators[index])
    parameters.values[index] += change
    parameters.weighted_changes[index] += updates * change


@inlined
def _score_steps(data: TrainingData, first: int, end: int, values: Array, scratch: Scratch) -> None:
    sums, mixing = scratch.sums, data.mixing
    for step in range(first, end):
        for column in range(len(sums)):
            total = 0.0
            for index in range(data.starts[step], data.starts[step + 1]):
                total += values[np.uint64(data.words[np.uint64(index)] * len(sums) + column)]
            sums[column] = total
        for label in range(2):
            for state in range(len(sums) - _FIRST_REVERSAL):
                polarity = (
                    mixing[label, state, _FIRST_POLARITY] * sums[_FIRST_POLARITY]
                    + mixing[label, state, _SECOND_POLARITY] * sums[_SECOND_POLARITY]
                )
                scratch.potentials[label, step - first, state] = polarity + sums[_FIRST_REVERSAL + state]


@kernel
def descend(
    data: TrainingData,
    order: Array,
    updates: int,
    config: GpdConfig,
    parameters: Parameters,
    scratch: Scratch,
) -> float:
    """One update for each text in `order`, after `updates` earlier ones. Returns their summed loss."""
    loss, states = 0.0, len(scratch.sums) - _FIRST_REVERSAL
    gradients = scratch.sums
    for position in range(len(order)):
        text = order[position]
        first, end, true_label = data.offsets[text], data.offsets[text + 1], data.labels[text]
        if end == first:
            continue
        _score_steps(data, first, end, parameters.values, scratch)
        # The misclassification measure D (eq. 6): the wrong label's log path sum minus the true one's.
        links, measure = data.links[first:end], 0.0
        for label in range(2):
            steps = scratch.potentials[label, : end - first]
            total = exponentiate(steps)
            total += forward(
                steps, links, scratch.transitions[label], end - first, states, scratch.marginals[label]
            )
            measure += -total if label == true_label else total
        logit = config.steepness * measure
        sigmoid = 1 / (1 + math.exp(min(-logit, 700.0)))  # F (eq. 5)
        # `d_measure` is the loss's derivative by D.
        if config.likelihood:
            d_measure = config.steepness * sigmoid
            loss += max(logit, 0) + math.log1p(math.exp(-abs(logit)))
        else:
            d_measure = config.steepness * sigmoid * (1 - sigmoid)  # eq. 7, with its sign corrected
            loss += sigmoid
        if d_measure < _MIN_GRADIENT:
            continue

        scratch.counts.fill(0.0)
        for label in range(2):
            backward(
                scratch.potentials[label],
                links,
                scratch.transitions[label],
                end - first,
                states,
                scratch.marginals[label],
                scratch.beta,
                -d_measure if label == true_label else d_measure,
                scratch.counts[label],
            )
        for step in range(first, end):
            gradients.fill(0.0)
            for label in range(2):
                d_total = -d_measure if label == true_label else d_measure
                for state in range(states):
                    d_score = d_total * scratch.marginals[label, step - first, state]
                    gradients[_FIRST_POLARITY] += d_score * data.mixing[label, state, _FIRST_POLARITY]
                    gradients[_SECOND_POLARITY] += d_score * data.mixing[label, state, _SECOND_POLARITY]
                    gradients[_FIRST_REVERSAL + state] += d_score
            for column in range(len(gradients)):
                for index in range(data.starts[step], data.starts[step + 1]):
                    word = data.words[np.uint64(index)]
                    _update(
                        parameters,
                        word * len(gradients) + column,
                        gradients[column],
                        updates + position,
                        config,
                    )
        for index in range(scratch.counts.size):
            parameter = len(parameters.values) - scratch.counts.size + index
            _update(parameters, parameter, scratch.counts.flat[index], updates + position, config)
            scratch.transitions.flat[index] = math.exp(min(max(parameters.values[parameter], -100.0), 100.0))
    return loss
