"""The output layers that both stages end in: a sentiment, a score and a confidence."""

import math
from enum import IntEnum

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.crf.hcrf import Trellis, bounded_exp, local_probs, reversal_odds

POSITIVE, NEGATIVE, NEUTRAL, MIXED = range(4)
SENTIMENTS = ("positive", "negative", "neutral", "mixed")
_DECIMALS = 1e4


class HeadFeature(IntEnum):
    """The inputs of a review head. "Scaled" means divided by the square root of the number of clauses."""

    ABS_LOGIT = 0
    SQRT_ABS_LOGIT = 1
    SCALED_ABS_LOGIT = 2
    STRONGEST_CLAUSE = 3  # the largest P(positive) or P(negative) of any clause
    STRONGEST_MINORITY_CLAUSE = 4  # the lesser of the two sides' largest, squared
    MINORITY_SHARE = 5  # the weaker side's share of the summed probabilities
    INV_SQRT_LENGTH = 6
    BIAS = 7
    # Only the careful stage has the rest.
    MIXED_LOGIT = 8
    SCALED_MIXED_LOGIT = 9
    LOG_OPINION_ODDS = 10
    SCALED_LOG_OPINION_ODDS = 11


# The margin, log P(the logit's side) / P(the other side), may use only the features that grow with the logit.
MARGIN_FEATURES, FAST_HEAD_FEATURES = HeadFeature.SCALED_ABS_LOGIT + 1, HeadFeature.BIAS + 1
# The rows of a review head.
MARGIN_ROW, NEUTRAL_ROW, MIXED_ROW = range(3)
FAST_HEAD_SHAPE, CAREFUL_HEAD_SHAPE = (3, FAST_HEAD_FEATURES), (3, len(HeadFeature))


def is_review_head(head: Array) -> bool:
    """Whether the margin grows with the logit alone, so that the score keeps the logit's sign."""
    margin = head[MARGIN_ROW]
    return bool(
        (abs(head) < 1e6).all()
        and (margin[:MARGIN_FEATURES] >= 0).all()
        and not margin[MARGIN_FEATURES:].any()
    )


@inlined
def dot(weights: Array, features: Array) -> float:
    """Over as many features as there are weights, summed in order, so that every processor agrees."""
    total = 0.0
    for index in range(len(weights)):
        total += weights[index] * features[index]
    return total


@inlined
def fill_head_features(trellis: Trellis, clauses: int, logit: float, features: Array) -> None:
    """Those that both stages have."""
    sum_positive, sum_negative, max_positive, max_negative, strongest = 0.0, 0.0, 0.0, 0.0, 0.0
    for clause in range(clauses):
        p_positive, p_negative, _ = local_probs(trellis, clause)
        strongest = max(strongest, max(p_positive, p_negative))
        # A clause that announces itself as an aside ("my only complaint") does not make a review mixed.
        weight = 1 / max(reversal_odds(trellis, clause), 1.0)
        sum_positive += weight * p_positive
        sum_negative += weight * p_negative
        max_positive = max(max_positive, weight * p_positive)
        max_negative = max(max_negative, weight * p_negative)
    inv_sqrt_length = 1 / math.sqrt(clauses)
    features[HeadFeature.ABS_LOGIT] = abs(logit)
    features[HeadFeature.SQRT_ABS_LOGIT] = math.sqrt(abs(logit))
    features[HeadFeature.SCALED_ABS_LOGIT] = abs(logit) * inv_sqrt_length
    features[HeadFeature.STRONGEST_CLAUSE] = strongest
    features[HeadFeature.STRONGEST_MINORITY_CLAUSE] = min(max_positive, max_negative) ** 2
    features[HeadFeature.MINORITY_SHARE] = min(sum_positive, sum_negative) / (sum_positive + sum_negative)
    features[HeadFeature.INV_SQRT_LENGTH] = inv_sqrt_length
    features[HeadFeature.BIAS] = 1.0


@inlined
def _rounded(value: float) -> float:
    return math.floor(value * _DECIMALS + 0.5) / _DECIMALS


@inlined
def signed_score(magnitude: float, is_positive: bool) -> float:
    """A rounded score that keeps its sign, which is the two-way answer."""
    magnitude = max(_rounded(magnitude), 1 / _DECIMALS)
    return magnitude if is_positive else -magnitude


@inlined
def predict_review(head: Array, features: Array, logit: float) -> tuple[int, float, float]:
    """The sentiment, score and confidence of a review: a softmax over its two sides, neutral and mixed."""
    # Each is the odds against the side that the logit favours.
    other_side = bounded_exp(-dot(head[MARGIN_ROW], features))
    neutral = bounded_exp(dot(head[NEUTRAL_ROW], features))
    mixed = bounded_exp(dot(head[MIXED_ROW], features))
    p_side, best = 1 / (1 + other_side + neutral + mixed), max(1.0, max(neutral, mixed))
    side = POSITIVE if logit >= 0 else NEGATIVE
    sentiment = side if best == 1 else NEUTRAL if best == neutral else MIXED
    return sentiment, signed_score((1 - other_side) * p_side, logit >= 0), _rounded(best * p_side)


@inlined
def predict_sentence(clause_probs: Array, first: int, end: int) -> tuple[int, float]:
    """The sentiment and score of the sentence made of the clauses `first` to `end - 1`.

    Its last opinion decides: each clause's probabilities pass on only as far as the next is neutral.
    """
    p_positive, p_negative, p_neutral = 0.0, 0.0, 1.0
    for clause in range(first, end):
        probs = clause_probs[clause]
        p_positive = probs[POSITIVE] + probs[NEUTRAL] * p_positive
        p_negative = probs[NEGATIVE] + probs[NEUTRAL] * p_negative
        p_neutral *= probs[NEUTRAL]
    side = POSITIVE if p_positive >= p_negative else NEGATIVE
    sentiment = NEUTRAL if p_neutral > max(p_positive, p_negative) else side
    return sentiment, signed_score(abs(p_positive - p_negative), p_positive >= p_negative)
