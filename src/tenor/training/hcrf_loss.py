"""One review's loss under the hidden CRF, and its gradient.

    loss = −log P(label | text) − sentence_weight · log P(sentence labels | label, text)

Either term is absent where its labels are. The second compares the chain with a copy in which each
labelled clause is clamped to its state.
"""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, jit_internal
from tenor._utils.arrays import Array
from tenor.crf.hcrf import (
    AGREES,
    IS_NEUTRAL,
    MAX_REVERSAL,
    NEUTRALITY,
    POLARITY,
    REVERSAL,
    REVERSES,
    STATES,
    Trellis,
    compute_marginals,
    log_partition,
    new_trellis,
    set_potentials,
)
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE
from tenor.training.examples import UNLABELLED


class GradientBuffers(NamedTuple):
    """Buffers for one review. The gradient in the log transitions is left in `trellis.counts`."""

    scores: Array  # (clauses, 3): polarity, reversal and neutrality
    d_scores: Array  # the gradient in `scores`
    trellis: Trellis


def new_gradient_buffers(clauses: int) -> GradientBuffers:
    return GradientBuffers(np.empty((clauses, 3)), np.empty((clauses, 3)), new_trellis(clauses))


@inlined
def _clamp_states(trellis: Trellis, clause_labels: Array) -> None:
    for clause in range(len(clause_labels)):
        given = clause_labels[clause]
        for label in range(2):
            clamped = IS_NEUTRAL if given == NEUTRAL else AGREES if given == label else REVERSES
            for state in range(STATES):
                if given != UNLABELLED and state != clamped:
                    trellis.potentials[label, clause, state] = 0.0


@inlined
def _reset(buffers: GradientBuffers, clauses: int) -> None:
    for clause in range(clauses):
        scores = buffers.scores[clause]
        set_potentials(buffers.trellis, clause, scores[POLARITY], scores[REVERSAL], scores[NEUTRALITY])
        for score in range(3):
            buffers.d_scores[clause, score] = 0.0
    buffers.trellis.counts.fill(0.0)


@inlined
def _add_gradient(
    buffers: GradientBuffers, side: int, weight: float, links: Array, transitions: Array
) -> None:
    """After `log_partition`, add `weight` times the gradient of log Z(side)."""
    compute_marginals(buffers.trellis, side, links, transitions, len(links), weight)
    for clause in range(len(links)):
        states, d_scores = buffers.trellis.states[side, clause], buffers.d_scores[clause]
        d_scores[POLARITY] += weight * (0.5 - side) * (states[AGREES] - states[REVERSES])
        if buffers.scores[clause, REVERSAL] < MAX_REVERSAL:
            d_scores[REVERSAL] += weight * states[REVERSES]
        d_scores[NEUTRALITY] += weight * states[IS_NEUTRAL]


@inlined
def crf_logit_gradient(buffers: GradientBuffers, links: Array, transitions: Array) -> float:
    """The logit of the review whose clauses' scores are in `buffers`. Fills in the logit's own gradients."""
    _reset(buffers, len(links))
    logit = 0.0
    for side in range(2):
        sign = 1.0 - 2 * side
        logit += sign * log_partition(buffers.trellis, side, links, transitions, len(links))
        _add_gradient(buffers, side, sign, links, transitions)
    return logit


@jit_internal
def review_gradient(
    buffers: GradientBuffers,
    links: Array,
    clause_labels: Array,
    label: int,
    sentence_weight: float,
    transitions: Array,
) -> float:
    """The loss of the review whose clauses' scores are in `buffers`. Fills in the gradients."""
    trellis, clauses, labelled = buffers.trellis, len(links), False
    _reset(buffers, clauses)
    for clause in range(clauses):
        labelled |= clause_labels[clause] != UNLABELLED
    if not labelled:
        sentence_weight = 0.0

    # With Z over both labels and Z(given) over those allowed, free (') or clamped (''):
    # loss = log Z' + (sentence_weight − 1) · log Z'(given) − sentence_weight · log Z''(given)
    loss = 0.0
    for clamped in range(1 + labelled):
        if clamped:
            _clamp_states(trellis, clause_labels)
        positive = log_partition(trellis, POSITIVE, links, transitions, clauses)
        negative = log_partition(trellis, NEGATIVE, links, transitions, clauses)
        both = max(positive, negative) + math.log1p(math.exp(-abs(positive - negative)))
        given = both if label == UNLABELLED else negative if label else positive
        weight_both, weight_given = (0.0, -sentence_weight) if clamped else (1.0, sentence_weight - 1)
        loss += weight_both * both + weight_given * given
        for side in range(2):
            p_side = math.exp((negative if side else positive) - both)
            p_side_given = p_side if label == UNLABELLED else 1.0 if side == label else 0.0
            weight = weight_both * p_side + weight_given * p_side_given
            _add_gradient(buffers, side, weight, links, transitions)
    return loss
