"""One review's loss under the hidden CRF, and its gradient.

    loss = −log P(label | text) − sentence_weight · log P(sentence labels | label, text)

Either term is absent where its labels are. The second compares the chain with a copy in which each
labelled clause is held to its state.
"""

import math
from typing import NamedTuple

import numpy as np

from tenor.jit import Array, inlined, kernel
from tenor.stages.fast.hcrf import (
    AGREES,
    IS_NEUTRAL,
    MOST_REVERSAL,
    REVERSES,
    STATES,
    Trellis,
    infer_states,
    new_trellis,
    set_clause,
    sum_paths,
)
from tenor.stages.fast.verdicts import NEUTRAL
from tenor.training.examples import UNLABELLED


class Lesson(NamedTuple):
    """Buffers for one review. The gradient in the log transitions is left in `trellis.counts`."""

    sums: Array  # (clauses, 3): polarity, reversal and neutrality
    slopes: Array  # the gradient in `sums`
    trellis: Trellis


def new_lesson(clauses: int) -> Lesson:
    return Lesson(np.empty((clauses, 3)), np.empty((clauses, 3)), new_trellis(clauses))


@inlined
def _hold_states(trellis: Trellis, clause_labels: Array) -> None:
    for clause in range(len(clause_labels)):
        given = clause_labels[clause]
        for label in range(2):
            held = IS_NEUTRAL if given == NEUTRAL else AGREES if given == label else REVERSES
            for state in range(STATES):
                if given != UNLABELLED and state != held:
                    trellis.potentials[label, clause, state] = 0.0


@kernel
def review_gradient(
    lesson: Lesson, links: Array, clause_labels: Array, label: int, sentence_weight: float, transitions: Array
) -> float:
    """The loss of the review whose clauses' sums are in `lesson`. Fills in the gradients."""
    trellis, clauses, labelled = lesson.trellis, len(links), False
    for clause in range(clauses):
        set_clause(trellis, clause, lesson.sums[clause, 0], lesson.sums[clause, 1], lesson.sums[clause, 2])
        labelled |= clause_labels[clause] != UNLABELLED
        for lane in range(3):
            lesson.slopes[clause, lane] = 0.0
    trellis.counts.fill(0.0)
    if not labelled:
        sentence_weight = 0.0

    # With Z over both labels and Z(given) over those allowed, free (') or held (''):
    # loss = log Z' + (sentence_weight − 1) · log Z'(given) − sentence_weight · log Z''(given)
    loss = 0.0
    for held in range(1 + labelled):
        if held:
            _hold_states(trellis, clause_labels)
        positive = sum_paths(trellis, 0, links, transitions, clauses)
        negative = sum_paths(trellis, 1, links, transitions, clauses)
        both = max(positive, negative) + math.log1p(math.exp(-abs(positive - negative)))
        given = both if label == UNLABELLED else negative if label else positive
        of_both, of_given = (0.0, -sentence_weight) if held else (1.0, sentence_weight - 1)
        loss += of_both * both + of_given * given
        for side in range(2):
            share = math.exp((negative if side else positive) - both)
            weight = of_both * share + of_given * (share if label == UNLABELLED else 1.0 * (side == label))
            infer_states(trellis, side, links, transitions, clauses, weight)
            states = trellis.states[side]
            for clause in range(clauses):
                lesson.slopes[clause, 0] += (
                    weight * (0.5 - side) * (states[clause, AGREES] - states[clause, REVERSES])
                )
                if lesson.sums[clause, 1] < MOST_REVERSAL:
                    lesson.slopes[clause, 1] += weight * states[clause, REVERSES]
                lesson.slopes[clause, 2] += weight * states[clause, IS_NEUTRAL]
    return loss
