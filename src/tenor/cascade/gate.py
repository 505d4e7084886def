"""How far the fast stage can be trusted with a review.

N-grams can be sure for bad reasons: they misread negation and contrast, and skip words they do not know.
"""

import math

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import LANES
from tenor._utils.typing import Array
from tenor.crf.hcrf import sigmoid
from tenor.stages.fast.forward import count_kinds
from tenor.stages.fast.table import KNOWN
from tenor.text import kinds
from tenor.text.scanner import Scan


@inlined
def trusted_positive(
    weights: Array, scan: Scan, count: int, sums: Array, logit: float, confidence: float, doubts: Array
) -> float:
    """P(positive) for the reject rule: on the side of `logit`, and as far from a half as it deserves."""
    known, tokens = 0, scan.clauses.ends[count - 1] - scan.clauses.firsts[0]
    for clause in range(count):
        known += sums[LANES * clause + KNOWN]
    unknown = count_kinds(scan, count, kinds.WORD, kinds.NEGATOR) - known
    negators = count_kinds(scan, count, kinds.NEGATOR, kinds.NEGATOR)
    contrasts = count_kinds(scan, count, kinds.CONTRAST, kinds.CONTRAST)
    brevity = 1 / math.sqrt(tokens)
    doubts[0], doubts[1], doubts[2] = math.log(tokens), brevity, 1.0
    doubts[3], doubts[4], doubts[5] = (
        math.sqrt(abs(logit)),
        abs(logit) * brevity,
        -math.log(1.001 - confidence),
    )
    doubts[6], doubts[7] = min(negators, 2) * brevity, min(contrasts, 1) * brevity
    doubts[8], doubts[9] = unknown / tokens, 1.0 * (count == 1)
    trust = 0.0
    for place in range(len(doubts)):
        trust += weights[place] * doubts[place]
    return 0.5 + math.copysign(max(sigmoid(trust), 1e-9), logit) / 2
