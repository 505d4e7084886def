"""The careful stage: the network's view of each clause, joined with the fast stage's."""

import math

from tenor._jit.decorators import inlined, pasted
from tenor._utils.typing import Array
from tenor.crf.hcrf import Trellis, bounded_exp, local_probs, set_potentials
from tenor.stages.careful.bilstm import Memory, Network, encode_clauses
from tenor.stages.careful.vocabulary import find_row, is_misspelling
from tenor.stages.careful.weights import LEAN, MIXING, NEUTRALITY, POLARITY, REVERSAL, SALIENCE, Judgement
from tenor.stages.heads import TRAITS
from tenor.text.scanner import Scan

# In place of counting against the language, as an unknown word does, a misspelling counts a little for it.
_MISSPELT = 3.5


@inlined
def vouch(network: Network, scan: Scan, count: int) -> float:
    """What misspellings of common words add to the log odds that a text is in the model's language."""
    misspelt = 0
    for token in range(scan.clauses.firsts[0], scan.clauses.ends[count - 1]):
        misspelt += is_misspelling(network.words, scan.tokens.hashes[token])
    return misspelt * _MISSPELT


@pasted
def careful_forward(
    network: Network, judgement: Judgement, scan: Scan, count: int, memory: Memory, trellis: Trellis
) -> None:
    """Replace the potentials that the fast stage set, keeping a share of its polarity."""
    for token in range(scan.clauses.firsts[0], scan.clauses.ends[count - 1]):
        memory.rows[token] = find_row(network.words, scan.tokens.hashes[token])
    encode_clauses(network, scan.clauses, count, memory)
    for clause in range(count):
        outputs, (positive, negative, _) = memory.outputs[clause], local_probs(trellis, clause)
        polarity = judgement.blend[0] * outputs[POLARITY] + judgement.blend[1] * math.log(positive / negative)
        set_potentials(trellis, clause, polarity, float(outputs[REVERSAL]), float(outputs[NEUTRALITY]))


@inlined
def attention(edges: Array, outputs: Array, clause: int, count: int) -> float:
    """A clause's weight in its review's averages, before it is divided by their total."""
    return bounded_exp(
        outputs[clause, SALIENCE] + edges[0] * (clause == 0) + edges[1] * (clause == count - 1)
    )


@inlined
def averages(edges: Array, outputs: Array, count: int) -> tuple[float, float, float]:
    """The review's lean and mixing, and the total attention."""
    total, lean, mixing = 0.0, 0.0, 0.0
    for clause in range(count):
        share = attention(edges, outputs, clause, count)
        total += share
        lean, mixing = lean + share * outputs[clause, LEAN], mixing + share * outputs[clause, MIXING]
    return lean / total, mixing / total, total


@inlined
def _root(value: float) -> float:
    return math.copysign(math.sqrt(abs(value)), value)


@inlined
def weigh_review(
    judgement: Judgement,
    outputs: Array,
    count: int,
    chain: float,
    fast: float,
    evidence: Array,
    traits: Array,
) -> float:
    """The log odds of a review, from those of its chain, of the network's averages and of the fast stage.

    It also fills in the traits that only this stage knows.
    """
    (lean, mixing, _), brevity = averages(judgement.edges, outputs, count), 1 / math.sqrt(count)
    evidence[0], evidence[1], evidence[2] = chain * brevity, lean, (chain * brevity + lean) * brevity
    evidence[3], evidence[4], evidence[5], evidence[6] = fast, fast * brevity, _root(fast), 1.0
    logit, opinion = 0.0, 0.0
    for place in range(len(evidence)):
        logit += judgement.mix[place] * evidence[place]
    for clause in range(count):
        opinion += bounded_exp(abs(outputs[clause, POLARITY]) / 2 - outputs[clause, NEUTRALITY])
    traits[TRAITS], traits[TRAITS + 1] = mixing, mixing * brevity
    traits[TRAITS + 2] = min(math.log(opinion), 5.0)
    traits[TRAITS + 3] = traits[TRAITS + 2] * brevity
    return logit
