"""One review's loss under the hidden CRF, and its gradient.

    loss = −log P(label | text) − sentence_weight · log P(sentence labels | label, text)

Either term is absent where its labels are. The second compares the chain with a copy in which each
labelled clause is held to its state.
"""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._utils.typing import Array
from tenor.crf.hcrf import (
    AGREES,
    IS_NEUTRAL,
    MAX_REVERSAL,
    REVERSES,
    STATES,
    Trellis,
    compute_marginals,
    log_partition,
    new_trellis,
    set_potentials,
)
from tenor.stages.heads import NEUTRAL
from tenor.training.examples import UNLABELLED


class GradientBuffers(NamedTuple):
    """Buffers for one review. The gradient in the log transitions is left in `trellis.counts`."""

    sums: Array  # (clauses, 3): polarity, reversal and neutrality
    slopes: Array  # the gradient in `sums`
    trellis: Trellis


def new_gradient_buffers(clauses: int) -> GradientBuffers:
    return GradientBuffers(np.empty((clauses, 3)), np.empty((clauses, 3)), new_trellis(clauses))


@inlined
def _hold_states(trellis: Trellis, clause_labels: Array) -> None:
    for clause in range(len(clause_labels)):
        given = clause_labels[clause]
        for label in range(2):
            held = IS_NEUTRAL if given == NEUTRAL else AGREES if given == label else REVERSES
            for state in range(STATES):
                if given != UNLABELLED and state != held:
                    trellis.potentials[label, clause, state] = 0.0


@inlined
def _start(lesson: GradientBuffers, clauses: int) -> None:
    for clause in range(clauses):
        sums = lesson.sums[clause]
        set_potentials(lesson.trellis, clause, sums[0], sums[1], sums[2])
        for lane in range(3):
            lesson.slopes[clause, lane] = 0.0
    lesson.trellis.counts.fill(0.0)


@inlined
def _add_slopes(lesson: GradientBuffers, side: int, weight: float, links: Array, transitions: Array) -> None:
    """After `log_partition`, add `weight` times the gradient of log Z(side)."""
    compute_marginals(lesson.trellis, side, links, transitions, len(links), weight)
    for clause in range(len(links)):
        states, slopes = lesson.trellis.states[side, clause], lesson.slopes[clause]
        slopes[0] += weight * (0.5 - side) * (states[AGREES] - states[REVERSES])
        if lesson.sums[clause, 1] < MAX_REVERSAL:
            slopes[1] += weight * states[REVERSES]
        slopes[2] += weight * states[IS_NEUTRAL]


@kernel
def chain_logits(
    lesson: GradientBuffers, offsets: Array, links: Array, transitions: Array, logits: Array, counts: Array
) -> None:
    """The log odds that each review is positive, for a loss computed elsewhere.

    Review i has the clauses from `offsets[i]` up to `offsets[i + 1]`, at least one. Its logit's gradient
    is left in those rows of `lesson.slopes`, and in `counts[i]` for the log transitions.
    """
    for row in range(len(logits)):
        first, end = offsets[row], offsets[row + 1]
        own, logits[row] = (
            GradientBuffers(lesson.sums[first:end], lesson.slopes[first:end], lesson.trellis),
            0.0,
        )
        _start(own, end - first)
        for side in range(2):
            sign = 1.0 - 2 * side
            logits[row] += sign * log_partition(own.trellis, side, links[first:end], transitions, end - first)
            _add_slopes(own, side, sign, links[first:end], transitions)
        for place in range(own.trellis.counts.size):
            counts[row, place] = own.trellis.counts.flat[place]


@kernel
def review_gradient(
    lesson: GradientBuffers,
    links: Array,
    clause_labels: Array,
    label: int,
    sentence_weight: float,
    transitions: Array,
) -> float:
    """The loss of the review whose clauses' sums are in `lesson`. Fills in the gradients."""
    trellis, clauses, labelled = lesson.trellis, len(links), False
    _start(lesson, clauses)
    for clause in range(clauses):
        labelled |= clause_labels[clause] != UNLABELLED
    if not labelled:
        sentence_weight = 0.0

    # With Z over both labels and Z(given) over those allowed, free (') or held (''):
    # loss = log Z' + (sentence_weight − 1) · log Z'(given) − sentence_weight · log Z''(given)
    loss = 0.0
    for held in range(1 + labelled):
        if held:
            _hold_states(trellis, clause_labels)
        positive = log_partition(trellis, 0, links, transitions, clauses)
        negative = log_partition(trellis, 1, links, transitions, clauses)
        both = max(positive, negative) + math.log1p(math.exp(-abs(positive - negative)))
        given = both if label == UNLABELLED else negative if label else positive
        of_both, of_given = (0.0, -sentence_weight) if held else (1.0, sentence_weight - 1)
        loss += of_both * both + of_given * given
        for side in range(2):
            share = math.exp((negative if side else positive) - both)
            weight = of_both * share + of_given * (share if label == UNLABELLED else 1.0 * (side == label))
            _add_slopes(lesson, side, weight, links, transitions)
    return loss
