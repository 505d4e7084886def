"""Which phrases weighed most in the fast stage's answer."""

from dataclasses import dataclass

import numpy as np

from tenor.jit import Array, kernel
from tenor.stages.fast.features import SCOPE
from tenor.stages.fast.hcrf import IS_NEUTRAL, clause_scale
from tenor.stages.fast.scoring import Workspace
from tenor.stages.fast.stage import FastStage
from tenor.stages.fast.table import POLARITY, find_phrase, find_word
from tenor.text import kinds
from tenor.text.batches import encode

# Phrases lighter than this share of the heaviest are noise.
_FAINT = 0.15


@dataclass(slots=True)
class Phrase:
    """`weight` is what the phrase's n-grams add to the log odds that their clause is positive."""

    text: str
    start: int
    end: int
    weight: float


@kernel
def _weigh_ngrams(table: Array, work: Workspace, end_byte: int, weights: Array, firsts: Array) -> int:
    """For each token, the weights of the three n-grams that end there, and its clause's first token."""
    clauses, clause = work.scan.clauses, 0
    while True:
        first, end = clauses.firsts[clause], clauses.ends[clause]
        # Words in a clause that holds no opinion decide nothing.
        states = work.trellis.states
        scale = clause_scale(end - first) * (1 - (states[0, clause, IS_NEUTRAL] + states[1, clause, IS_NEUTRAL]) / 2)
        for token in range(first, end):
            firsts[token] = first
            for order in range(3):
                key = work.features[token, order]
                slot = find_phrase(table, key) if order else find_word(table, key)
                weights[token, order] = np.int8(slot >> 8 * POLARITY) * scale
        if work.scan.tokens.ends[end - 1] >= end_byte:
            return int(end)
        clause += 1


def weighty_phrases(stage: FastStage, text: str, count: int) -> list[Phrase]:
    _, sentences, work = stage.read(text)
    if not len(sentences):
        return []
    tokens, end_byte = work.scan.tokens, int(sentences[-1]["end_byte"])
    weights, firsts = np.zeros((end_byte, 3)), np.zeros(end_byte, np.int64)
    size = _weigh_ngrams(stage.weights.table, work, end_byte, weights, firsts)
    weights = weights[:size] * stage.weights.steps[0]

    # spans[t, n]: all the n-grams inside the n + 1 tokens that end at t.
    spans = weights.cumsum(axis=1)
    for longer in (1, 2):
        spans[1:, longer] += spans[:-1, longer - 1]
    is_content = tokens.kinds[:size] < kinds.CONTRAST
    lasts, extra = np.indices(spans.shape)
    usable = (lasts - extra >= firsts[:size, None]) & is_content[:, None] & is_content[np.maximum(lasts - extra, 0)]
    # A longer phrase must earn its words.
    merit = np.abs(spans) * usable / (1 + 0.25 * extra)

    data, taken = encode(text), np.zeros(size, bool)
    phrases: list[Phrase] = []
    floor = _FAINT * merit.max()
    for place in np.argsort(-merit, axis=None, kind="stable"):
        last, more = divmod(int(place), 3)
        if len(phrases) >= count or merit[last, more] <= floor:
            break
        first = last - more
        if work.features[first, 0] != tokens.keys[first]:  # negated, so show the negator too
            first -= int(np.argmax(tokens.kinds[max(first - SCOPE, 0) : first][::-1] == kinds.NEGATOR)) + 1
        if not taken[first : last + 1].any():
            taken[first : last + 1] = True
            start, end = (len(data[:at].decode(errors="surrogatepass")) for at in (tokens.starts[first], tokens.ends[last]))
            phrases.append(Phrase(text[start:end], start, end, round(float(spans[last, more]), 2)))
    return sorted(phrases, key=lambda phrase: -abs(phrase.weight))
