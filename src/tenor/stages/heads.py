"""From the chain's sums to a label, a score and a confidence, for a review and for a sentence."""

import math

from tenor._jit.decorators import inlined
from tenor._utils.typing import Array
from tenor.crf.hcrf import Trellis, bounded_exp, local_probs, reversal_odds

POSITIVE, NEGATIVE, NEUTRAL, MIXED = range(4)
SENTIMENTS = ("positive", "negative", "neutral", "mixed")

# A review's traits. The first MARGIN_TRAITS grow with the chain's logit and set P(positive) / P(negative).
TRAITS, MARGIN_TRAITS = 8, 3
# The head's rows give the margin, the logit of neutral and the logit of mixed.
HEAD_SHAPE = (3, TRAITS)
_DECIMALS = 1e4


def is_head(head: Array) -> bool:
    """Whether the margin grows with the logit alone, so that the score keeps the logit's sign."""
    return bool(
        (abs(head) < 1e6).all() and (head[0, :MARGIN_TRAITS] >= 0).all() and not head[0, MARGIN_TRAITS:].any()
    )


@inlined
def describe_review(trellis: Trellis, clauses: int, logit: float, traits: Array) -> None:
    praise, complaint, top_praise, top_complaint, strongest = 0.0, 0.0, 0.0, 0.0, 0.0
    for clause in range(clauses):
        positive, negative, _ = local_probs(trellis, clause)
        strongest = max(strongest, max(positive, negative))
        # A clause that announces itself as an aside ("my only complaint") does not make a review mixed.
        weight = 1 / max(reversal_odds(trellis, clause), 1.0)
        praise, complaint = praise + weight * positive, complaint + weight * negative
        top_praise, top_complaint = max(top_praise, weight * positive), max(top_complaint, weight * negative)
    brevity = 1 / math.sqrt(clauses)
    traits[0], traits[1], traits[2] = abs(logit), math.sqrt(abs(logit)), abs(logit) * brevity
    traits[3], traits[4] = strongest, min(top_praise, top_complaint) ** 2
    traits[5], traits[6], traits[7] = min(praise, complaint) / (praise + complaint), brevity, 1.0


@inlined
def _rounded(value: float) -> float:
    return math.floor(value * _DECIMALS + 0.5) / _DECIMALS


@inlined
def _signed(strength: float, is_positive: bool) -> float:
    """A rounded score that keeps its sign, which is the two-way answer."""
    strength = max(_rounded(strength), 1 / _DECIMALS)
    return strength if is_positive else -strength


@inlined
def predict_review(traits: Array, head: Array, logit: float) -> tuple[int, float, float]:
    """The sentiment, score and confidence of a review: a softmax over its two sides, neutral and mixed."""
    margin, neutral, mixed = 0.0, 0.0, 0.0
    for trait in range(len(traits)):
        margin += head[0, trait] * traits[trait]
        neutral += head[1, trait] * traits[trait]
        mixed += head[2, trait] * traits[trait]
    # Odds against the side that the logit favours.
    other, neutral, mixed = bounded_exp(-margin), bounded_exp(neutral), bounded_exp(mixed)
    share, best = 1 / (1 + other + neutral + mixed), max(1.0, max(neutral, mixed))
    side = POSITIVE if logit >= 0 else NEGATIVE
    sentiment = side if best == 1 else NEUTRAL if best == neutral else MIXED
    return sentiment, _signed((1 - other) * share, logit >= 0), _rounded(best * share)


@inlined
def predict_sentence(opinions: Array, first: int, end: int) -> tuple[int, float]:
    """The sentiment and score of the sentence made of the clauses `first` to `end - 1`.

    Its last opinion decides: each clause's probabilities pass on only as far as the next is neutral.
    """
    positive, negative, neutral = 0.0, 0.0, 1.0
    for clause in range(first, end):
        praise, complaint, silence = opinions[clause, 0], opinions[clause, 1], opinions[clause, 2]
        positive, negative = praise + silence * positive, complaint + silence * negative
        neutral *= silence
    side = POSITIVE if positive >= negative else NEGATIVE
    sentiment = NEUTRAL if neutral > max(positive, negative) else side
    return sentiment, _signed(abs(positive - negative), positive >= negative)
