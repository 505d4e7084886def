"""The fast stage's forward pass: each clause's summed n-gram weights become the hidden CRF's potentials."""

import math

import numpy as np

from tenor._jit.decorators import inlined, jit_shared
from tenor._jit.int64x8 import LANES, store_vector, sum_bytes, zero_vector
from tenor._jit.simd import to_int64
from tenor._utils.arrays import Array
from tenor.crf.hcrf import (
    NEUTRALITY,
    POLARITY,
    REVERSAL,
    Trellis,
    clause_scale,
    local_probs,
    marginals,
    review_logit,
    set_potentials,
)
from tenor.stages.fast import table as lanes
from tenor.stages.fast.features import ngram_hashes
from tenor.stages.fast.table import find
from tenor.stages.fast.weights import FastStage
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE, fill_head_features, predict_review
from tenor.text.clauses import SAME_SENTENCE, Clauses
from tenor.text.scanner import Scan


@inlined
def _sum_ngrams(
    table: Array, hashes: Array, negated: Array, clauses: Clauses, count: int, sums: Array
) -> None:
    """Fill a row of `sums` for each clause with each lane's sum over its n-grams, eight tokens at a time.

    A clause's end cannot be predicted, so one loop runs over all the clauses and has no branch. `continues`
    and `same_sentence` are masks, -1 for true and 0 for false, and `a & mask | b & ~mask` picks a or b.
    """
    clause, total = 0, zero_vector()
    token = sentence_start = to_int64(clauses.firsts[0])
    while clause < count:
        end = clauses.ends[np.uint64(clause)]
        total += sum_bytes(find(table, ngram_hashes(hashes, negated, token, sentence_start, end)))
        store_vector(sums, LANES * clause, total)
        continues = token + LANES - end >> 63  # the sign bit, copied to every bit
        clause, total = clause + 1 + continues, total & continues
        next_clause = np.uint64(min(clause, count - 1))
        token = (token + LANES) & continues | clauses.firsts[next_clause] & ~continues
        same_sentence = continues | -(clauses.links[next_clause] == SAME_SENTENCE)
        sentence_start = sentence_start & same_sentence | token & ~same_sentence


@jit_shared
def fast_forward(
    stage: FastStage,
    scan: Scan,
    count: int,
    sums: Array,
    trellis: Trellis,
    head_features: Array,
) -> tuple[int, float, float, float]:
    """A review's sentiment, score, confidence and logit, from the `count` clauses in `scan`.

    It fills the last three arguments, for later steps to read.
    """
    clauses = scan.clauses
    _sum_ngrams(stage.table, scan.tokens.hashes, scan.tokens.negated, clauses, count, sums)
    # A loop apart, so that the lookups above wait for memory side by side.
    for clause in range(count):
        scale = clause_scale(clauses.ends[clause] - clauses.firsts[clause])
        polarity = sums[clause, lanes.POLARITY] * stage.scales[POLARITY] * scale
        reversal = sums[clause, lanes.REVERSAL] * stage.scales[REVERSAL] * scale
        neutrality = sums[clause, lanes.NEUTRALITY] * stage.scales[NEUTRALITY] * scale
        set_potentials(trellis, clause, polarity, reversal, neutrality)
    logit = review_logit(trellis, clauses.links, stage.transitions, count)
    fill_head_features(trellis, count, logit, head_features)
    sentiment, score, confidence = predict_review(stage.review_head, head_features, logit)
    return sentiment, score, confidence, logit


@inlined
def fast_clause_probs(
    neutral_odds_scale: float, trellis: Trellis, count: int, p_review_positive: float, clause_probs: Array
) -> None:
    """The geometric mean of each clause's own probabilities and its marginals, which alone hide reversals."""
    for clause in range(count):
        local, marginal = local_probs(trellis, clause), marginals(trellis, clause, p_review_positive)
        positive = math.sqrt(local[POSITIVE] * marginal[POSITIVE])
        negative = math.sqrt(local[NEGATIVE] * marginal[NEGATIVE])
        neutral = neutral_odds_scale * math.sqrt(local[NEUTRAL] * marginal[NEUTRAL])
        normalizer, probs = 1 / (positive + negative + neutral), clause_probs[clause]
        probs[POSITIVE], probs[NEGATIVE] = positive * normalizer, negative * normalizer
        probs[NEUTRAL] = neutral * normalizer
