"""Which phrases weighed most in the fast stage's answer."""

from dataclasses import dataclass

import numpy as np

from tenor._jit.decorators import kernel
from tenor._jit.int64x8 import LANES, store_vector
from tenor._utils.arrays import Array
from tenor.cascade.cascade import Cascade
from tenor.cascade.kernel import Workspace
from tenor.crf.hcrf import IS_NEUTRAL, clause_scale
from tenor.stages.fast.features import ngram_hashes
from tenor.stages.fast.table import POLARITY, find
from tenor.stages.fast.weights import FastStage
from tenor.text import kinds
from tenor.text.batches import encode
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.tokenizer.tokenize import FIRST_TOKEN, Tokens

# Phrases lighter than this share of the heaviest are noise.
_MIN_SHARE = 0.15


@dataclass(slots=True)
class Phrase:
    """`weight` is what the phrase's n-grams add to the log odds that their clause is positive."""

    text: str
    start: int
    end: int
    weight: float


@kernel
def _find_ngrams(
    table: Array, tokens: Tokens, first: int, sentence_start: int, end: int, slots: Array
) -> None:
    for at in range(first, end, LANES):
        hashes = ngram_hashes(tokens.hashes, tokens.negated, at, sentence_start, end)
        for order, found in enumerate(find(table, hashes)):
            store_vector(slots[order], at, found)


def _ngram_weights(stage: FastStage, work: Workspace, end_byte: int) -> tuple[Array, Array]:
    """For each token, the weights of the three n-grams that end there, and its clause's first token."""
    tokens, room = work.scan.tokens, FIRST_TOKEN + end_byte + LANES
    slots, scales, firsts = np.zeros((3, room), np.int64), np.zeros(room), np.full(room, room)
    for clause, (first, end, link) in enumerate(zip(*work.scan.clauses, strict=True)):
        if link != SAME_SENTENCE:
            sentence_start = first
        _find_ngrams(stage.table, tokens, first, sentence_start, end, slots)
        # Words in a clause that holds no opinion decide nothing.
        p_opinion = 1 - work.trellis.states[:, clause, IS_NEUTRAL].mean()
        scales[first:end], firsts[first:end] = p_opinion * clause_scale(end - first), first
        if tokens.ends[end - 1] >= end_byte:
            break
    polarity = (slots[:, :end] >> 8 * POLARITY).astype(np.int8) * stage.scales[0]
    return (polarity * scales[:end]).T, firsts[:end]


def top_phrases(cascade: Cascade, text: str, count: int) -> list[Phrase]:
    _, sentences, work, _ = cascade.trace(text, "fast")
    if not len(sentences):
        return []
    weights, firsts = _ngram_weights(cascade.fast, work, int(sentences[-1]["end_byte"]))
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
    rank_score = np.abs(spans) * usable / (1 + 0.25 * extra)

    data, taken = encode(text), np.zeros(size, bool)
    phrases: list[Phrase] = []
    floor = _MIN_SHARE * rank_score.max()
    for index in np.argsort(-rank_score, axis=None, kind="stable"):
        last, more = divmod(int(index), 3)
        if len(phrases) >= count or rank_score[last, more] <= floor:
            break
        first = last - more
        while tokens.negated[first]:  # show the negator too
            first -= 1
        if not taken[first : last + 1].any():
            taken[first : last + 1] = True
            start, end = (len(data[:at].decode()) for at in (tokens.starts[first], tokens.ends[last]))
            phrases.append(Phrase(text[start:end], start, end, round(float(spans[last, more]), 2)))
    return sorted(phrases, key=lambda phrase: -abs(phrase.weight))
