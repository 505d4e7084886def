"""The kernel that answers reviews, and on request their sentences, in one pass over their bytes."""

from typing import NamedTuple

import numpy as np

from tenor.blocks import BLOCK, store_block, sum_bytes, zero_block
from tenor.jit import Array, inlined, kernel
from tenor.simd import WINDOW, between, count_bits, prefetch, shift_right
from tenor.stages.fast import table as slots
from tenor.stages.fast.features import ngram_keys
from tenor.stages.fast.hcrf import (
    Trellis,
    clause_scale,
    infer_states,
    new_trellis,
    set_clause,
    sigmoid,
    sum_paths,
)
from tenor.stages.fast.table import find
from tenor.stages.fast.verdicts import TRAITS, describe_review, judge_review, judge_sentence
from tenor.stages.fast.weights import FAMILIARITY_STEP, FOREIGN, UNKNOWN_WORD, FastWeights
from tenor.text import kinds
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.scanner import Alphabet, Scan, most_clauses, new_scan, scan_text
from tenor.text.spans import bytes_at

MAX_TEXT_BYTES = 10_000_000
_READ_AHEAD = 2048

# A row's outcome is a sentiment or, from 4 on, the reason for having none.
EMPTY, UNKNOWN_LANGUAGE, TOO_LONG = range(4, 7)
NOTES = ("empty", "unknown_language", "too_long")

REVIEW = np.dtype([("score", "f8"), ("confidence", "f8"), ("sentences", "i4"), ("outcome", "u1")], align=True)
# `start` and `end` count characters, and the other two bytes.
SENTENCE = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("score", "f8"),
        ("sentiment", "u1"),
        ("first_byte", "i4"),
        ("end_byte", "i4"),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """One thread's buffers. After a call they still hold the last text."""

    scan: Scan
    sums: Array  # a block of lanes for each clause
    trellis: Trellis
    traits: Array


def new_workspace(size: int) -> Workspace:
    """Buffers for texts of up to `size` bytes."""
    clauses = most_clauses(size)
    return Workspace(
        new_scan(size), np.empty(BLOCK * clauses, np.int64), new_trellis(clauses), np.empty(TRAITS)
    )


@inlined
def _weigh_clauses(weights: FastWeights, work: Workspace, count: int) -> float:
    """Set each clause's potentials. Returns the log odds that the text is in the model's language."""
    tokens, clauses, words, familiarity = work.scan.tokens, work.scan.clauses, 0, 0
    # One loop over every clause's blocks, with masks for branches, since a clause's end cannot be predicted.
    clause, sums = 0, zero_block()
    at = sentence = clauses.firsts[0] + 0
    while clause < count:
        end = clauses.ends[np.uint64(clause)]
        keys = ngram_keys(tokens.keys, tokens.negated, at, sentence, end)
        sums = sums + sum_bytes(find(weights.table, keys))
        store_block(work.sums, BLOCK * clause, sums)
        goes_on = at + BLOCK - end >> 63
        clause, sums = clause + 1 + goes_on, sums & goes_on
        following = np.uint64(min(clause, count - 1))
        at = (at + BLOCK) & goes_on | clauses.firsts[following] & ~goes_on
        same = goes_on | -(clauses.links[following] == SAME_SENTENCE)
        sentence = sentence & same | at & ~same
    # A loop apart, so that the lookups above wait for memory side by side.
    for clause in range(count):
        lanes, scale = (
            work.sums[BLOCK * clause :],
            clause_scale(clauses.ends[clause] - clauses.firsts[clause]),
        )
        familiarity += lanes[slots.FAMILIARITY]
        set_clause(
            work.trellis,
            clause,
            lanes[slots.POLARITY] * weights.steps[0] * scale,
            lanes[slots.REVERSAL] * weights.steps[1] * scale,
            lanes[slots.NEUTRALITY] * weights.steps[2] * scale,
        )
    for at in range(clauses.firsts[0], end, WINDOW):
        inside = shift_right(-1, max(at + WINDOW - end, 0))
        words += count_bits(between(tokens.kinds, at, kinds.WORD, kinds.NEGATOR) & inside)
    return familiarity * FAMILIARITY_STEP + words * UNKNOWN_WORD


@inlined
def _characters(text: Array, start: int, end: int) -> int:
    count = 0
    while start < end:
        count += text[start] & 0xC0 != 0x80
        start += 1
    return count


@inlined
def _judge_sentences(
    work: Workspace, weights: FastWeights, count: int, logit: float, sentences: Array
) -> int:
    """Fill `sentences` from the `count` clauses in `work`. Returns their number."""
    tokens, clauses, text = work.scan.tokens, work.scan.clauses, work.scan.text
    for label in range(2):
        infer_states(work.trellis, label, clauses.links, weights.transitions, count, 0.0)
    made, first, byte, character = 0, 0, 0, 0
    for end in range(1, count + 1):
        if end < count and clauses.links[end] == SAME_SENTENCE:
            continue
        sentence = sentences[made]
        sentence.first_byte = tokens.starts[clauses.firsts[first]]
        sentence.end_byte = tokens.ends[clauses.ends[end - 1] - 1]
        sentence.start = character + _characters(text, byte, sentence.first_byte)
        sentence.end = sentence.start + _characters(text, sentence.first_byte, sentence.end_byte)
        sentence.sentiment, sentence.score = judge_sentence(
            work.trellis, first, end, sigmoid(logit), weights.reticence[0]
        )
        made, first, byte, character = made + 1, end, sentence.end_byte, sentence.end
    return made


@kernel
def score_texts(
    addresses: Array,
    sizes: Array,
    alphabet: Alphabet,
    weights: FastWeights,
    work: Workspace,
    reviews: Array,
    sentences: Array,
) -> int:
    """Fill `reviews`, and `sentences` unless it is empty. Returns the number of sentences.

    `work` must fit each text within MAX_TEXT_BYTES, and `sentences` the most clauses they could have.
    """
    made, links = 0, work.scan.clauses.links
    for row in range(len(reviews)):
        review, size, following = reviews[row], sizes[row], min(row + 1, len(reviews) - 1)
        for at in range(0, min(sizes[following], _READ_AHEAD), 64):
            prefetch(bytes_at(addresses[following], sizes[following]), at)
        review.score, review.confidence, review.sentences = 0.0, 0.0, 0
        if size > MAX_TEXT_BYTES:
            review.outcome = TOO_LONG
            continue
        count = scan_text(bytes_at(addresses[row], size), alphabet, work.scan, True)
        if count == 0:
            review.outcome = EMPTY
            continue
        if _weigh_clauses(weights, work, count) < FOREIGN:
            review.outcome = UNKNOWN_LANGUAGE
            continue
        logit = 0.0
        for label in range(2):
            logit += (1 - 2 * label) * sum_paths(work.trellis, label, links, weights.transitions, count)
        describe_review(work.trellis, count, logit, work.traits)
        review.outcome, review.score, review.confidence = judge_review(work.traits, weights.head, logit)
        if len(sentences):
            review.sentences = _judge_sentences(work, weights, count, logit, sentences[made:])
            if review.sentences == 1:  # the sentence is the review
                sentences[made].sentiment, sentences[made].score = review.outcome, review.score
            made += review.sentences
    return made
