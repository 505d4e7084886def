"""The careful stage's opinion of each clause in its context."""

import math

from tenor._jit.decorators import inlined
from tenor._utils.typing import Array
from tenor.crf.hcrf import Trellis, bounded_exp, local_probs, marginals
from tenor.stages.careful.weights import LEAN, MIXING, SALIENCE
from tenor.text.clauses import Clauses

# The traits that come from the chain and from the review's answer, not from the clause's own passage.
CONTEXT_TRAITS = slice(3, 7)
_RARE = 1e-3


@inlined
def weigh_opinions(
    head: Array,
    outputs: Array,
    clauses: Clauses,
    count: int,
    trellis: Trellis,
    positive: float,
    traits: Array,
    opinions: Array,
) -> None:
    """A softmax over each clause's `traits` fills its `opinions`. `positive` is the review's probability."""
    for clause in range(count):
        own, found = traits[clause], opinions[clause]
        apart, together = local_probs(trellis, clause), marginals(trellis, clause, positive)
        for kind in range(3):
            own[kind], own[3 + kind] = math.log(apart[kind] + _RARE), math.log(together[kind] + _RARE)
        own[6], own[7] = 2 * positive - 1, math.log(clauses.ends[clause] - clauses.firsts[clause])
        # Not its reversal: fitted to that, the head would call "the only downside is ..." neutral.
        own[8], own[9] = outputs[clause, SALIENCE], outputs[clause, LEAN]
        own[10], own[11] = outputs[clause, MIXING], 1.0
        total = 0.0
        for kind in range(3):
            logit = 0.0
            for trait in range(len(own)):
                logit += head[kind, trait] * own[trait]
            found[kind] = bounded_exp(logit)
            total += found[kind]
        for kind in range(3):
            found[kind] /= total
