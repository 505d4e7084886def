"""From the probabilities of one sentence's tags to its targets, or to its phrases."""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, jit_internal
from tenor._jit.float32x16 import LANES, full, load, store
from tenor._utils.arrays import Array
from tenor.opinions.features import CONTINUES_WORD, NO_EDGE, PRONOUN
from tenor.opinions.tags import (
    BEGIN,
    END,
    FIRST,
    INSIDE,
    LINK_VECTORS,
    NEGATIVE,
    OTHER,
    OUTSIDE,
    POSITIVE,
    TARGET,
)

# Anything longer is no phrase. The limit keeps the results in proportion to the text.
MAX_SPAN_BYTES = 400
# A span runs on through words that reach this share of the threshold, so that "not" keeps what it negates.
_GAP_SHARE = 0.6


class SpanBuffers(NamedTuple):
    """Buffers for one sentence's targets, or for its phrases."""

    bounds: Array  # int64 (spans, 2): FIRST and END
    polarities: Array  # int64
    confidences: Array  # the highest probability that one of its tokens gives that polarity
    scores: Array  # that token's P(positive) - P(negative)
    link_vectors: Array  # float32: the mean of its tokens'


def new_span_buffers(max_tokens: int, link_size: int) -> SpanBuffers:
    return SpanBuffers(
        np.empty((max_tokens, 2), np.int64),
        np.empty(max_tokens, np.int64),
        np.empty(max_tokens),
        np.empty(max_tokens),
        np.empty((max_tokens, link_size), np.float32),
    )


@inlined
def _probability(tags: Array, polarity: int) -> float:
    return float(tags[BEGIN + polarity] + tags[INSIDE + polarity])


@inlined
def _begins(tags: Array) -> bool:
    begin = tags[BEGIN + POSITIVE] + tags[BEGIN + NEGATIVE] + tags[BEGIN + OTHER]
    return bool(2 * begin > 1 - tags[OUTSIDE])


@inlined
def _describe(outputs: Array, part: int, first: int, end: int, spans: SpanBuffers, index: int) -> None:
    positive, negative, other = 0.0, 0.0, 0.0
    for token in range(first, end):
        tags = outputs[np.uint64(token), part * LANES :]
        positive += _probability(tags, POSITIVE)
        negative += _probability(tags, NEGATIVE)
        other += _probability(tags, OTHER)
    polarity = OTHER if other > max(positive, negative) else POSITIVE if positive >= negative else NEGATIVE
    confidence, score = -1.0, 0.0
    for token in range(first, end):
        tags = outputs[np.uint64(token), part * LANES :]
        if _probability(tags, polarity) > confidence:
            confidence = _probability(tags, polarity)
            score = _probability(tags, POSITIVE) - _probability(tags, NEGATIVE)
    spans.bounds[index, FIRST], spans.bounds[index, END] = first, end
    spans.polarities[index], spans.confidences[index], spans.scores[index] = polarity, confidence, score
    link_size = spans.link_vectors.shape[1]
    for at in range(0, link_size, LANES):
        total = full(0)
        for token in range(first, end):
            total += load(outputs[np.uint64(token)], LINK_VECTORS + part * link_size + at)
        store(spans.link_vectors[index], at, total / (end - first))


@jit_internal
def find_spans(
    tokens: Array, outputs: Array, start: int, stop: int, part: int, threshold: float, spans: SpanBuffers
) -> int:
    """Fill `spans` by the TARGET or PHRASE tags of the tokens from `start` up to `stop`. Returns a count.

    A span is a run of words whose probability of being in one is over `threshold`. A likely BEGIN splits it.
    """
    count, end, tags_at, most_outside = 0, start, part * LANES, 1 - threshold
    while end < stop:
        first, end = end, end + 1
        if outputs[np.uint64(first), tags_at + OUTSIDE] >= most_outside:
            continue
        if tokens[first].flags & (CONTINUES_WORD | NO_EDGE):
            continue
        for token in range(end, stop):
            tags = outputs[np.uint64(token), tags_at:]
            if tokens[token].flags & CONTINUES_WORD:
                end += end == token
            elif tags[OUTSIDE] >= 1 - _GAP_SHARE * threshold or _begins(tags):
                break
            elif tags[OUTSIDE] < most_outside:
                end = token + 1
        last = end - 1
        while tokens[last].flags & (CONTINUES_WORD | NO_EDGE) == NO_EDGE:
            last -= 1
        is_pronoun = part == TARGET and first == last and tokens[first].flags & PRONOUN != 0
        if not is_pronoun and tokens[last].end_byte - tokens[first].first_byte <= MAX_SPAN_BYTES:
            _describe(outputs, part, first, last + 1, spans, count)
            count += 1
    return count
