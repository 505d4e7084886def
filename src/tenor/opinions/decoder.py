"""From the network's outputs to opinions: each phrase is linked to the targets that it judges."""

from typing import Any, NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, jit_shared
from tenor._jit.float32x16 import LANES, cumulative_sum, full, last_lane, load
from tenor._utils.arrays import Array
from tenor.crf.hcrf import sigmoid
from tenor.opinions.features import NEGATOR, OPENS_SENTENCE
from tenor.opinions.spans import SpanBuffers, find_spans, new_span_buffers
from tenor.opinions.tags import END, FIRST, OTHER, PHRASE, POSITIVE, TARGET, relative_position
from tenor.stages.heads import signed_score

# A span's `start` and `end` count characters. All four of a target's are IMPLIED where there is none.
SPAN = np.dtype([(name, "i4") for name in ("start", "end", "first_byte", "end_byte")])
OPINION = np.dtype([("target", SPAN), ("phrase", SPAN), ("score", "f8"), ("sentiment", "u1")], align=True)
IMPLIED = -1
# One phrase rarely judges more, and the limit keeps the results in proportion to the text.
MAX_TARGETS = 8


class Thresholds(NamedTuple):
    """Each is a probability."""

    target_token: float  # that a token is in a target
    phrase_token: float
    target: float  # a target's confidence
    praise: float  # a positive phrase's confidence
    complaint: float  # a negative one's, in a negative review
    reversed_complaint: float  # in a positive review, where more of them are false


class Decoder(NamedTuple):
    thresholds: Thresholds
    review_bias: float  # added to a review's logit, so that a doubtful review counts as positive
    position_bias: Array  # float32: what each `relative_position` adds to the logit of a link


class DecoderBuffers(NamedTuple):
    targets: SpanBuffers
    phrases: SpanBuffers
    best_phrases: Array  # int64: for each target, the phrase that most likely judges it
    linked: Array  # int64: one phrase's targets


def new_decoder_buffers(max_tokens: int, link_size: int) -> DecoderBuffers:
    targets, phrases = (new_span_buffers(max_tokens, link_size) for _ in range(2))
    return DecoderBuffers(targets, phrases, np.empty(max_tokens, np.int64), np.empty(MAX_TARGETS, np.int64))


@inlined
def link_logit(
    position_bias: Array, buffers: DecoderBuffers, targets: int, target: int, phrases: int, phrase: int
) -> tuple[float, int]:
    """The logit that the phrase judges the target, and their relative position."""
    keys, queries = buffers.targets.link_vectors[target], buffers.phrases.link_vectors[phrase]
    products = full(0)
    for at in range(0, len(keys), LANES):
        products += load(keys, at) * load(queries, at)
    position = relative_position(
        buffers.targets.bounds[:targets], target, buffers.phrases.bounds[:phrases], phrase
    )
    return last_lane(cumulative_sum(products)) + position_bias[position], position


@inlined
def sentence_end(tokens: Array, start: int) -> int:
    end = start + 1
    while end < len(tokens) and not tokens[np.uint64(end)].shape & OPENS_SENTENCE:
        end += 1
    return end


@inlined
def _write_span(tokens: Array, bounds: Array, span: Any) -> None:
    first, last = tokens[bounds[FIRST]], tokens[bounds[END] - 1]
    span.start, span.end, span.first_byte, span.end_byte = (
        first.start,
        last.end,
        first.first_byte,
        last.end_byte,
    )


@inlined
def _write(
    tokens: Array, buffers: DecoderBuffers, target: int, phrase: int, opinions: Array, at: int
) -> None:
    if at < len(opinions):
        opinion, phrases = opinions[at], buffers.phrases
        _write_span(tokens, phrases.bounds[phrase], opinion.phrase)
        if target == IMPLIED:
            span = opinion.target
            span.start = span.end = span.first_byte = span.end_byte = IMPLIED
        else:
            _write_span(tokens, buffers.targets.bounds[target], opinion.target)
        opinion.sentiment = phrases.polarities[phrase]
        opinion.score = signed_score(abs(phrases.scores[phrase]), phrases.polarities[phrase] == POSITIVE)


@inlined
def _choose_best_phrases(position_bias: Array, buffers: DecoderBuffers, targets: int, phrases: int) -> None:
    for target in range(targets):
        best, best_logit = 0, -np.inf
        for phrase in range(phrases):
            logit = link_logit(position_bias, buffers, targets, target, phrases, phrase)[0]
            if logit > best_logit:
                best, best_logit = phrase, logit
        buffers.best_phrases[target] = best


@inlined
def _link_targets(decoder: Decoder, buffers: DecoderBuffers, targets: int, phrases: int, phrase: int) -> int:
    """Fill `buffers.linked` with the phrase's targets. Returns their count."""
    count = 0
    for target in range(targets):
        if count == MAX_TARGETS or buffers.targets.confidences[target] < decoder.thresholds.target:
            continue
        agrees = buffers.targets.polarities[target] == buffers.phrases.polarities[phrase]
        is_best = agrees and buffers.best_phrases[target] == phrase
        if is_best or link_logit(decoder.position_bias, buffers, targets, target, phrases, phrase)[0] > 0:
            buffers.linked[count] = target
            count += 1
    return count


@jit_shared
def decode(
    decoder: Decoder,
    tokens: Array,
    outputs: Array,
    review_logit: float,
    buffers: DecoderBuffers,
    opinions: Array,
    written: int,
) -> int:
    """Add the opinions of these tokens to `opinions`, from `written` on. Returns the new count.

    Those for which there is no room are only counted.
    """
    thresholds, stop = decoder.thresholds, 0
    share = sigmoid(review_logit + decoder.review_bias)
    complaint = (1 - share) * thresholds.complaint + share * thresholds.reversed_complaint
    while stop < len(tokens):
        start, stop = stop, sentence_end(tokens, stop)
        phrases = find_spans(tokens, outputs, start, stop, PHRASE, thresholds.phrase_token, buffers.phrases)
        if phrases == 0:
            continue
        targets = find_spans(tokens, outputs, start, stop, TARGET, thresholds.target_token, buffers.targets)
        _choose_best_phrases(decoder.position_bias, buffers, targets, phrases)
        for phrase in range(phrases):
            polarity, bounds = buffers.phrases.polarities[phrase], buffers.phrases.bounds[phrase]
            threshold = thresholds.praise if polarity == POSITIVE else complaint
            if polarity == OTHER or buffers.phrases.confidences[phrase] < threshold:
                continue
            linked = _link_targets(decoder, buffers, targets, phrases, phrase)
            # A bare "no" says nothing without its target.
            if linked == 0 and not (
                bounds[END] - bounds[FIRST] == 1 and tokens[bounds[FIRST]].flags & NEGATOR
            ):
                buffers.linked[0], linked = IMPLIED, 1
            for index in range(linked):
                _write(tokens, buffers, buffers.linked[index], phrase, opinions, written)
                written += 1
    return written
