"""The positions in the careful stage's vectors.

"Scaled" means divided by the square root of the number of clauses.
"""

from enum import IntEnum


class ClauseOutput(IntEnum):
    """What the clause head gives for each clause."""

    # The hidden CRF's three scores, in its order.
    POLARITY = 0
    REVERSAL = 1
    NEUTRALITY = 2
    # A review averages the last two over its clauses, with a softmax of the first as the weights.
    ATTENTION_LOGIT = 3
    REVIEW_LOGIT = 4
    MIXED_LOGIT = 5


class StackingFeature(IntEnum):
    """The inputs of the linear model that gives a review's logit."""

    SCALED_CRF_LOGIT = 0
    POOLED_LOGIT = 1
    SCALED_SUM = 2  # of the two above
    FAST_LOGIT = 3
    SCALED_FAST_LOGIT = 4
    SIGNED_SQRT_FAST_LOGIT = 5
    BIAS = 6


class SentenceFeature(IntEnum):
    """The inputs of the sentence head, for one clause.

    The clause's reversal is not among them: fitted to it, the head calls "the only downside is ..." neutral.
    """

    LOG_LOCAL_POSITIVE = 0
    LOG_LOCAL_NEGATIVE = 1
    LOG_LOCAL_NEUTRAL = 2
    LOG_MARGINAL_POSITIVE = 3
    LOG_MARGINAL_NEGATIVE = 4
    LOG_MARGINAL_NEUTRAL = 5
    REVIEW_POLARITY = 6
    LOG_LENGTH = 7
    ATTENTION_LOGIT = 8
    REVIEW_LOGIT = 9
    MIXED_LOGIT = 10
    BIAS = 11


# Those that come from the rest of the review, and not from the clause's own passage.
CONTEXT_FEATURES = slice(SentenceFeature.LOG_MARGINAL_POSITIVE, SentenceFeature.REVIEW_POLARITY + 1)
