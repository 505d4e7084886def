"""A review's logit in the careful stage: attention pooling over its clauses, stacked with the two CRFs."""

import math

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.crf.hcrf import bounded_exp
from tenor.stages.careful.features import ClauseOutput, StackingFeature
from tenor.stages.heads import HeadFeature

FIRST_CLAUSE, LAST_CLAUSE = range(2)  # in `position_bias`


@inlined
def attention(position_bias: Array, outputs: Array, clause: int, count: int) -> float:
    """A clause's attention weight, before it is divided by the total."""
    first = position_bias[FIRST_CLAUSE] if clause == 0 else 0.0
    last = position_bias[LAST_CLAUSE] if clause == count - 1 else 0.0
    return bounded_exp(outputs[clause, ClauseOutput.ATTENTION_LOGIT] + first + last)


@inlined
def attention_pool(position_bias: Array, outputs: Array, count: int) -> tuple[float, float, float]:
    """The attention-weighted means of the clauses' REVIEW_LOGIT and MIXED_LOGIT, and the total weight."""
    review_logit, mixed_logit, total = 0.0, 0.0, 0.0
    for clause in range(count):
        weight = attention(position_bias, outputs, clause, count)
        review_logit += weight * outputs[clause, ClauseOutput.REVIEW_LOGIT]
        mixed_logit += weight * outputs[clause, ClauseOutput.MIXED_LOGIT]
        total += weight
    return review_logit / total, mixed_logit / total, total


@inlined
def fill_stacking_features(
    count: int, crf_logit: float, pooled_logit: float, fast_logit: float, features: Array
) -> None:
    inv_sqrt_length = 1 / math.sqrt(count)
    features[StackingFeature.SCALED_CRF_LOGIT] = crf_logit * inv_sqrt_length
    features[StackingFeature.POOLED_LOGIT] = pooled_logit
    features[StackingFeature.SCALED_SUM] = (crf_logit * inv_sqrt_length + pooled_logit) * inv_sqrt_length
    features[StackingFeature.FAST_LOGIT] = fast_logit
    features[StackingFeature.SCALED_FAST_LOGIT] = fast_logit * inv_sqrt_length
    features[StackingFeature.SIGNED_SQRT_FAST_LOGIT] = math.copysign(math.sqrt(abs(fast_logit)), fast_logit)
    features[StackingFeature.BIAS] = 1.0


@inlined
def fill_careful_head_features(outputs: Array, count: int, mixed_logit: float, features: Array) -> None:
    """Those that only this stage has."""
    opinion_odds, inv_sqrt_length = 0.0, 1 / math.sqrt(count)
    for clause in range(count):
        own = outputs[clause]
        opinion_odds += bounded_exp(abs(own[ClauseOutput.POLARITY]) / 2 - own[ClauseOutput.NEUTRALITY])
    log_opinion_odds = min(math.log(opinion_odds), 5.0)
    features[HeadFeature.MIXED_LOGIT] = mixed_logit
    features[HeadFeature.SCALED_MIXED_LOGIT] = mixed_logit * inv_sqrt_length
    features[HeadFeature.LOG_OPINION_ODDS] = log_opinion_odds
    features[HeadFeature.SCALED_LOG_OPINION_ODDS] = log_opinion_odds * inv_sqrt_length
