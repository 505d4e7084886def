"""The network's own two logits for a review, and their gradients. Fine-tuning and the recipe both use these.

logit = (the hidden CRF's logit) / sqrt(clauses) + (the attention-pooled REVIEW_LOGIT)
mixed logit = the attention-pooled MIXED_LOGIT
"""

import math

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.stages.careful.features import ClauseOutput
from tenor.stages.careful.review_logit import attention, attention_pool
from tenor.training.hcrf_loss import GradientBuffers, crf_logit_gradient


@inlined
def review_logits(
    outputs: Array, links: Array, transitions: Array, position_bias: Array, crf: GradientBuffers
) -> tuple[float, float]:
    """From the clause head's `outputs`, one row a clause. The CRF's gradients are left in `crf`."""
    count = len(outputs)
    for clause in range(count):
        for score in range(3):  # polarity, reversal and neutrality
            crf.scores[clause, score] = outputs[clause, score]
    pooled_logit, mixed_logit, _ = attention_pool(position_bias, outputs, count)
    return crf_logit_gradient(crf, links, transitions) * (1 / math.sqrt(count)) + pooled_logit, mixed_logit


@inlined
def review_logits_backward(
    outputs: Array,
    position_bias: Array,
    crf: GradientBuffers,
    d_logit: float,
    d_mixed: float,
    d_outputs: Array,
) -> None:
    """After `review_logits`, fill `d_outputs` from a loss's gradients in the two logits."""
    count = len(outputs)
    pooled_logit, mixed_logit, total = attention_pool(position_bias, outputs, count)
    for clause in range(count):
        own, d_own = outputs[clause], d_outputs[clause]
        d_own[:] = 0  # for any output that these logits do not use
        for score in range(3):
            d_own[score] = d_logit * (1 / math.sqrt(count)) * crf.d_scores[clause, score]
        weight = attention(position_bias, outputs, clause, count) / total
        d_own[ClauseOutput.REVIEW_LOGIT] = d_logit * weight
        d_own[ClauseOutput.MIXED_LOGIT] = d_mixed * weight
        d_own[ClauseOutput.ATTENTION_LOGIT] = weight * (
            d_logit * (own[ClauseOutput.REVIEW_LOGIT] - pooled_logit)
            + d_mixed * (own[ClauseOutput.MIXED_LOGIT] - mixed_logit)
        )
