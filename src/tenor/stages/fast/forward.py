"""The fast stage: each clause's summed n-gram weights, as the chain's potentials."""

import math

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import LANES, store_vector, sum_bytes, zero_vector
from tenor._jit.simd import WINDOW, between, count_bits, shift_right
from tenor._utils.typing import Array
from tenor.crf.hcrf import Trellis, clause_scale, local_probs, marginals, set_potentials
from tenor.stages.fast import table as slots
from tenor.stages.fast.features import ngram_hashes
from tenor.stages.fast.table import find
from tenor.stages.fast.weights import FAMILIARITY_STEP, UNKNOWN_WORD, FastWeights
from tenor.text import kinds
from tenor.text.clauses import SAME_SENTENCE, Clauses
from tenor.text.scanner import Scan


@inlined
def clause_sums(
    weights: FastWeights, clauses: Clauses, sums: Array, clause: int
) -> tuple[float, float, float]:
    """A clause's polarity, reversal and neutrality, after `fast_forward`."""
    lanes, scale = sums[LANES * clause :], clause_scale(clauses.ends[clause] - clauses.firsts[clause])
    return (
        lanes[slots.POLARITY] * weights.steps[0] * scale,
        lanes[slots.REVERSAL] * weights.steps[1] * scale,
        lanes[slots.NEUTRALITY] * weights.steps[2] * scale,
    )


@inlined
def count_kinds(scan: Scan, count: int, low: int, high: int) -> int:
    """How many tokens of the `count` clauses have a kind in `low..high`."""
    found, end = 0, scan.clauses.ends[count - 1]
    for at in range(scan.clauses.firsts[0], end, WINDOW):
        inside = shift_right(-1, max(at + WINDOW - end, 0))
        found += count_bits(between(scan.tokens.kinds, at, low, high) & inside)
    return found


@inlined
def fast_forward(weights: FastWeights, scan: Scan, count: int, sums: Array, trellis: Trellis) -> float:
    """Fill a block of `sums` for each clause, and its potentials.

    Returns the log odds that the text is in the model's language.
    """
    tokens, clauses, familiarity = scan.tokens, scan.clauses, 0
    # One loop over every clause's blocks, with masks for branches, since a clause's end cannot be predicted.
    clause, lanes = 0, zero_vector()
    at = sentence = clauses.firsts[0] + 0
    while clause < count:
        end = clauses.ends[np.uint64(clause)]
        hashes = ngram_hashes(tokens.hashes, tokens.negated, at, sentence, end)
        lanes = lanes + sum_bytes(find(weights.table, hashes))
        store_vector(sums, LANES * clause, lanes)
        goes_on = at + LANES - end >> 63
        clause, lanes = clause + 1 + goes_on, lanes & goes_on
        following = np.uint64(min(clause, count - 1))
        at = (at + LANES) & goes_on | clauses.firsts[following] & ~goes_on
        same = goes_on | -(clauses.links[following] == SAME_SENTENCE)
        sentence = sentence & same | at & ~same
    # A loop apart, so that the lookups above wait for memory side by side.
    for clause in range(count):
        familiarity += sums[LANES * clause + slots.FAMILIARITY]
        polarity, reversal, neutrality = clause_sums(weights, clauses, sums, clause)
        set_potentials(trellis, clause, polarity, reversal, neutrality)
    return familiarity * FAMILIARITY_STEP + count_kinds(scan, count, kinds.WORD, kinds.NEGATOR) * UNKNOWN_WORD


@inlined
def average_opinions(
    weights: FastWeights, count: int, trellis: Trellis, positive: float, opinions: Array
) -> None:
    """The geometric mean of each clause's own probabilities and the chain's, which alone hide reversals."""
    for clause in range(count):
        own, given = local_probs(trellis, clause), marginals(trellis, clause, positive)
        praise, complaint = math.sqrt(own[0] * given[0]), math.sqrt(own[1] * given[1])
        silence = weights.reticence[0] * math.sqrt(own[2] * given[2])
        share = 1 / (praise + complaint + silence)
        opinions[clause, 0], opinions[clause, 1], opinions[clause, 2] = (
            praise * share,
            complaint * share,
            silence * share,
        )
