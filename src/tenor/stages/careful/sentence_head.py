"""The sentence head: each clause's probabilities, given its own outputs and the rest of its review."""

import math

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.crf.hcrf import Trellis, bounded_exp, local_probs, marginals
from tenor.stages.careful.features import ClauseOutput, SentenceFeature
from tenor.stages.heads import dot

_SMOOTHING = 1e-3


@inlined
def careful_clause_probs(
    head: Array,
    outputs: Array,
    bounds: Array,
    trellis: Trellis,
    count: int,
    p_review_positive: float,
    sentence_features: Array,
    clause_probs: Array,
) -> None:
    """Fill each clause's features, and its P(positive), P(negative) and P(neutral) by a softmax over them."""
    for clause in range(count):
        features, probs = sentence_features[clause], clause_probs[clause]
        local, marginal = local_probs(trellis, clause), marginals(trellis, clause, p_review_positive)
        for label in range(3):
            features[SentenceFeature.LOG_LOCAL_POSITIVE + label] = math.log(local[label] + _SMOOTHING)
            features[SentenceFeature.LOG_MARGINAL_POSITIVE + label] = math.log(marginal[label] + _SMOOTHING)
        features[SentenceFeature.REVIEW_POLARITY] = 2 * p_review_positive - 1
        features[SentenceFeature.LOG_LENGTH] = math.log(bounds[clause + 1] - bounds[clause])
        features[SentenceFeature.ATTENTION_LOGIT] = outputs[clause, ClauseOutput.ATTENTION_LOGIT]
        features[SentenceFeature.REVIEW_LOGIT] = outputs[clause, ClauseOutput.REVIEW_LOGIT]
        features[SentenceFeature.MIXED_LOGIT] = outputs[clause, ClauseOutput.MIXED_LOGIT]
        features[SentenceFeature.BIAS] = 1.0
        total = 0.0
        for label in range(3):
            probs[label] = bounded_exp(dot(head[label], features))
            total += probs[label]
        for label in range(3):
            probs[label] /= total
