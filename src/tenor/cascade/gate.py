"""The gate: the reject rule of Nguyen et al. (section 2), which sends a review on to the careful stage.

N-grams can be sure for bad reasons: they misread negation and contrast, and skip words they do not know. So
the rule is applied to a logistic model's estimate that the careful stage would agree.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.crf.hcrf import Trellis, local_probs, sigmoid
from tenor.stages.fast.table import KNOWN
from tenor.stages.heads import dot
from tenor.text import kinds
from tenor.text.clauses import Clauses, count_kinds


class GateFeature(IntEnum):
    """ "Scaled" means divided by the square root of the number of tokens."""

    LOG_LENGTH = 0
    INV_SQRT_LENGTH = 1
    BIAS = 2
    SQRT_ABS_LOGIT = 3
    SCALED_ABS_LOGIT = 4
    NEGATIVE_LOG_ERROR = 5  # from the fast stage's confidence
    SCALED_NEGATORS = 6  # up to two
    SCALED_HAS_CONTRAST = 7
    UNKNOWN_WORD_SHARE = 8
    IS_ONE_CLAUSE = 9


class Gate(NamedTuple):
    weights: Array  # float64: of each GateFeature in the log odds that the two stages agree
    positive_threshold: float  # the paper's τ1, for reviews that the fast stage calls positive
    negative_threshold: float  # τ2
    sentence_threshold: float  # a clause that is less sure has its review's sentences read carefully

    def validate(self) -> None:
        """Raises ValueError if kernels cannot safely read it."""
        if self.weights.shape != (len(GateFeature),):
            raise ValueError("its gate has the wrong shape")
        if not (np.abs([*self.weights, *self[1:]]) <= 1e18).all():
            raise ValueError("its gate is out of range")


@inlined
def is_rejected(p_positive: Any, positive_threshold: float, negative_threshold: float) -> Any:
    """Whether a first stage passes a row on. From Python, `p_positive` may be an array."""
    unsure_of_positive = (p_positive >= 0.5) & (p_positive < positive_threshold)
    return unsure_of_positive | (p_positive < 0.5) & (1 - p_positive < negative_threshold)


@inlined
def fill_gate_features(
    token_kinds: Array,
    clauses: Clauses,
    count: int,
    sums: Array,
    logit: float,
    confidence: float,
    features: Array,
) -> None:
    """From the fast stage's `sums`, `logit` and `confidence`."""
    tokens = clauses.ends[count - 1] - clauses.firsts[0]
    unknown_words = count_kinds(token_kinds, clauses, count, kinds.WORD, kinds.NEGATOR)
    for clause in range(count):
        unknown_words -= sums[clause, KNOWN]
    negators = count_kinds(token_kinds, clauses, count, kinds.NEGATOR, kinds.NEGATOR)
    contrasts = count_kinds(token_kinds, clauses, count, kinds.CONTRAST, kinds.CONTRAST)
    inv_sqrt_length = 1 / math.sqrt(tokens)
    features[GateFeature.LOG_LENGTH] = math.log(tokens)
    features[GateFeature.INV_SQRT_LENGTH] = inv_sqrt_length
    features[GateFeature.BIAS] = 1.0
    features[GateFeature.SQRT_ABS_LOGIT] = math.sqrt(abs(logit))
    features[GateFeature.SCALED_ABS_LOGIT] = abs(logit) * inv_sqrt_length
    features[GateFeature.NEGATIVE_LOG_ERROR] = -math.log(1.001 - confidence)
    features[GateFeature.SCALED_NEGATORS] = min(negators, 2) * inv_sqrt_length
    features[GateFeature.SCALED_HAS_CONTRAST] = min(contrasts, 1) * inv_sqrt_length
    features[GateFeature.UNKNOWN_WORD_SHARE] = unknown_words / tokens
    features[GateFeature.IS_ONE_CLAUSE] = count == 1


@inlined
def rejects_review(gate: Gate, features: Array, logit: float) -> bool:
    p_agree = max(sigmoid(dot(gate.weights, features)), 1e-9)
    # On the side of the logit, and as far from a half as the fast stage can be trusted.
    p_positive = 0.5 + math.copysign(p_agree, logit) / 2
    return bool(is_rejected(p_positive, gate.positive_threshold, gate.negative_threshold))


@inlined
def rejects_sentences(gate: Gate, trellis: Trellis, count: int) -> bool:
    """A review's only clause takes the review's answer, so it needs no second look."""
    lowest = 1.0
    for clause in range(count):
        p_positive, p_negative, p_neutral = local_probs(trellis, clause)
        lowest = min(lowest, max(p_positive, max(p_negative, p_neutral)))
    return count > 1 and lowest < gate.sentence_threshold
