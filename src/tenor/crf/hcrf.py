"""The hidden CRF of Sadamitsu et al. (eq. 4), with a neutral state, over clauses.

Given a review's label y = ±1, each clause agrees with it, reverses it or is neutral. With the clause's
summed polarity p, reversal r and neutrality n, the three states score  y·p/2,  r − y·p/2  and  n.
The reversal and neutrality features are tied across labels, as in the paper; transitions are not, and
depend on how two clauses are linked. A sentence with "but" is two steps, so it can reverse twice.
"""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.simd import power_of_two
from tenor._utils.arrays import Array
from tenor.crf.forward_backward import backward, forward
from tenor.text.clauses import LINKS

POLARITY, REVERSAL, NEUTRALITY = range(3)  # a clause's scores
AGREES, REVERSES, IS_NEUTRAL = range(3)  # its states
STATES = 3
# The first axis of a trellis and of the transitions is the review's label: positive, then negative.
TRANSITIONS_SHAPE = (2, LINKS, STATES + 1, STATES)
# Scores and log transitions within this bound keep the chain inside float64.
LIMIT = 40.0
# About what a reversal costs in transitions. Past it, "good good good ..." would prove a review negative.
MAX_REVERSAL = 1.5


class Trellis(NamedTuple):
    """Buffers for one review's two chains."""

    potentials: Array  # (2, clauses, STATES)
    states: Array  # the same shape; forward sums, which `compute_marginals` turns into marginals
    beta: Array  # scratch space for backward sums
    counts: Array  # TRANSITIONS_SHAPE: expected transitions, for training


def are_transitions(weights: Array) -> bool:
    return bool(((weights >= np.exp(-LIMIT)) & (weights <= np.exp(LIMIT))).all())


def new_trellis(clauses: int) -> Trellis:
    shape = (2, clauses, STATES)
    return Trellis(np.empty(shape), np.empty(shape), np.empty(2 * STATES), np.zeros(TRANSITIONS_SHAPE))


@inlined
def clause_scale(tokens: int) -> float:
    """What a clause's sums are multiplied by, so that long clauses do not drown short ones."""
    return 1 / math.sqrt(tokens + 3)


@inlined
def bounded_exp(score: float) -> float:
    """exp within LIMIT, to 1e-8, by a Padé fraction: a call to the C library would cost twice as much."""
    power = min(max(score, -LIMIT), LIMIT) * (1 / math.log(2))
    whole = np.rint(power)
    x = (power - whole) * math.log(2)
    square = x * x
    even, odd = 120 + 12 * square, x * (60 + square)
    return float(power_of_two(int(whole)) * (even + odd) / (even - odd))


@inlined
def set_potentials(
    trellis: Trellis, clause: int, polarity: float, reversal: float, neutrality: float
) -> None:
    positive, reverses, neutral = (
        bounded_exp(polarity / 2),
        bounded_exp(min(reversal, MAX_REVERSAL)),
        bounded_exp(neutrality),
    )
    negative, step, potentials = 1 / positive, np.uint64(clause), trellis.potentials
    potentials[0, step, AGREES], potentials[0, step, REVERSES] = positive, reverses * negative
    potentials[1, step, AGREES], potentials[1, step, REVERSES] = negative, reverses * positive
    potentials[0, step, IS_NEUTRAL] = potentials[1, step, IS_NEUTRAL] = neutral


@inlined
def local_probs(trellis: Trellis, clause: int) -> tuple[float, float, float]:
    """P(positive), P(negative) and P(neutral) from a clause's own words."""
    step, potentials = np.uint64(clause), trellis.potentials
    positive, negative, neutral = (
        potentials[0, step, AGREES],
        potentials[1, step, AGREES],
        potentials[0, step, IS_NEUTRAL],
    )
    normalizer = 1 / (positive + negative + neutral)
    return positive * normalizer, negative * normalizer, neutral * normalizer


@inlined
def reversal_odds(trellis: Trellis, clause: int) -> float:
    """exp(r), in which the polarities of these two potentials cancel."""
    return float(
        trellis.potentials[0, np.uint64(clause), AGREES] * trellis.potentials[0, np.uint64(clause), REVERSES]
    )


@inlined
def log_partition(trellis: Trellis, label: int, links: Array, transitions: Array, clauses: int) -> float:
    """log Z(label): the log of the summed weight of one label's paths."""
    return forward(
        trellis.potentials[label], links, transitions[label], clauses, STATES, trellis.states[label]
    )


@inlined
def review_logit(trellis: Trellis, links: Array, transitions: Array, clauses: int) -> float:
    """The log odds that the review is positive, by `log_partition` for each label."""
    logit = 0.0
    for label in range(2):
        logit += (1 - 2 * label) * log_partition(trellis, label, links, transitions, clauses)
    return logit


@inlined
def compute_marginals(
    trellis: Trellis, label: int, links: Array, transitions: Array, clauses: int, weight: float
) -> None:
    """After `log_partition`, fill in the label's marginals and add its weighted transition counts."""
    potentials, states, counts = trellis.potentials[label], trellis.states[label], trellis.counts[label]
    backward(potentials, links, transitions[label], clauses, STATES, states, trellis.beta, weight, counts)


@inlined
def marginals(trellis: Trellis, clause: int, p_review_positive: float) -> tuple[float, float, float]:
    """Like `local_probs`, given the whole review. Needs `compute_marginals` for each label."""
    given, p_positive, p_negative = trellis.states, p_review_positive, 1 - p_review_positive
    return (
        p_positive * given[0, clause, AGREES] + p_negative * given[1, clause, REVERSES],
        p_positive * given[0, clause, REVERSES] + p_negative * given[1, clause, AGREES],
        p_positive * given[0, clause, IS_NEUTRAL] + p_negative * given[1, clause, IS_NEUTRAL],
    )


@inlined
def sigmoid(logit: float) -> float:
    return 1 / (1 + bounded_exp(-logit))
