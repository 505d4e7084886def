"""Which phrases weighed most in the fast stage's answer."""

from dataclasses import dataclass

import numpy as np

from tenor._jit.decorators import kernel, plain
from tenor._jit.int64x8 import LANES, store_vector
from tenor._utils.typing import Array
from tenor.cascade.cascade import Cascade
from tenor.cascade.kernel import Workspace
from tenor.crf.hcrf import IS_NEUTRAL, clause_scale
from tenor.stages.fast.features import ngram_hashes
from tenor.stages.fast.table import POLARITY, find
from tenor.stages.fast.weights import FastWeights
from tenor.text import kinds
from tenor.text.batches import encode
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.tokenizer.tokenize import FIRST_TOKEN, Tokens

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
def _find_ngrams(table: Array, tokens: Tokens, first: int, sentence: int, end: int, slots: Array) -> None:
    for at in range(first, end, LANES):
        for order, block in enumerate(
            find(table, ngram_hashes(tokens.hashes, tokens.negated, at, sentence, end))
        ):
            store_vector(slots[order], at, block)


def _weigh_ngrams(weights: FastWeights, work: Workspace, end_byte: int) -> tuple[Array, Array]:
    """For each token, the weights of the three n-grams that end there, and its clause's first token."""
    tokens, room = work.scan.tokens, FIRST_TOKEN + end_byte + LANES
    slots, scales, firsts = np.zeros((3, room), np.int64), np.zeros(room), np.full(room, room)
    for clause, (first, end, link) in enumerate(zip(*work.scan.clauses, strict=True)):
        if link != SAME_SENTENCE:
            sentence = first
        _find_ngrams(weights.table, tokens, first, sentence, end, slots)
        # Words in a clause that holds no opinion decide nothing.
        opinion = 1 - work.trellis.states[:, clause, IS_NEUTRAL].mean()
        scales[first:end], firsts[first:end] = opinion * plain(clause_scale)(end - first), first
        if tokens.ends[end - 1] >= end_byte:
            break
    polarity = (slots[:, :end] >> 8 * POLARITY).astype(np.int8) * weights.steps[0]
    return (polarity * scales[:end]).T, firsts[:end]


def top_phrases(cascade: Cascade, text: str, count: int) -> list[Phrase]:
    _, sentences, work = cascade.read(text, "fast")
    if not len(sentences):
        return []
    weights, firsts = _weigh_ngrams(cascade.fast, work, int(sentences[-1]["end_byte"]))
    tokens, size = work.scan.tokens, len(firsts)

    # spans[t, n]: all the n-grams inside the n + 1 tokens that end at t.
    spans = weights.cumsum(axis=1)
    for longer in (1, 2):
        spans[1:, longer] += spans[:-1, longer - 1]
    is_content = tokens.kinds[:size] < kinds.CONTRAST
    lasts, extra = np.indices(spans.shape)
    usable = (
        (lasts - extra >= firsts[:, None]) & is_content[:, None] & is_content[np.maximum(lasts - extra, 0)]
    )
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
        while tokens.negated[first]:  # show the negator too
            first -= 1
        if not taken[first : last + 1].any():
            taken[first : last + 1] = True
            start, end = (len(data[:at].decode()) for at in (tokens.starts[first], tokens.ends[last]))
            phrases.append(Phrase(text[start:end], start, end, round(float(spans[last, more]), 2)))
    return sorted(phrases, key=lambda phrase: -abs(phrase.weight))
