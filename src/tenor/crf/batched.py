"""Forward-backward over many chains of log scores, with any number of states."""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._utils.arrays import Array
from tenor.crf.forward_backward import backward, forward

# A state this far below the best of its step is held there, so that no path's weight is 0.
_LOWEST = -100.0


class Posteriors(NamedTuple):
    totals: Array  # each chain's log summed weight; 0 for a chain of no steps
    states: Array  # (steps, K) probabilities
    counts: Array  # expected transitions, summed over the chains


@inlined
def exponentiate(scores: Array) -> float:
    """Turn (T, K) log scores into potentials, in place. Returns the log of the scale taken out."""
    scale = 0.0
    for step in range(len(scores)):
        best = scores[step, 0]
        for state in range(1, scores.shape[1]):
            best = max(best, scores[step, state])
        for state in range(scores.shape[1]):
            scores[step, state] = math.exp(max(scores[step, state] - best, _LOWEST))
        scale += best
    return scale


@kernel
def _fill(
    scores: Array, offsets: Array, links: Array, transitions: Array, beta: Array, found: Posteriors
) -> None:
    for chain in range(len(offsets) - 1):
        first, end, states = offsets[chain], offsets[chain + 1], scores.shape[1]
        if end > first:
            steps, joins, alpha = scores[first:end], links[first:end], found.states[first:end]
            found.totals[chain] = exponentiate(steps)
            found.totals[chain] += forward(steps, joins, transitions, end - first, states, alpha)
            backward(steps, joins, transitions, end - first, states, alpha, beta, 1.0, found.counts)


def posteriors(scores: Array, offsets: Array, links: Array, transitions: Array) -> Posteriors:
    """Chain i has the steps from `offsets[i]` up to `offsets[i + 1]`. `transitions` are log weights."""
    scores = np.array(scores, np.float64, order="C")
    found = Posteriors(np.zeros(len(offsets) - 1), np.empty_like(scores), np.zeros(transitions.shape))
    _fill(
        scores,
        offsets,
        links,
        np.exp(transitions.clip(_LOWEST, -_LOWEST)),
        np.empty(2 * scores.shape[1]),
        found,
    )
    return found
