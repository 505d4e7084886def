"""The kernel that answers reviews, and on request their sentences, in one pass over their bytes."""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.int64x8 import LANES
from tenor._jit.simd import prefetch
from tenor._utils.typing import Array
from tenor.cascade.gate import trusted_positive
from tenor.cascade.records import (
    CAREFUL,
    EMPTY,
    FAST,
    TOO_LONG,
    UNKNOWN_LANGUAGE,
)
from tenor.cascade.reject import is_rejected
from tenor.crf.hcrf import Trellis, compute_marginals, local_probs, new_trellis, review_logit, sigmoid
from tenor.stages.careful.bilstm import Memory, Network, new_memory
from tenor.stages.careful.review_head import careful_forward, vouch, weigh_review
from tenor.stages.careful.sentence_head import weigh_opinions
from tenor.stages.careful.weights import CAREFUL_TRAITS, CLAUSE_TRAITS, DOUBTS, EVIDENCE, Judgement
from tenor.stages.fast.forward import average_opinions, fast_forward
from tenor.stages.fast.weights import FOREIGN, FastWeights
from tenor.stages.heads import TRAITS, describe_review, predict_review, predict_sentence
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.scanner import Scan, TokenizerTables, max_clauses, new_scan, scan_text
from tenor.text.spans import bytes_at

MAX_TEXT_BYTES = 10_000_000
_READ_AHEAD = 2048


class Workspace(NamedTuple):
    """One thread's buffers. After a call they still hold the last text."""

    scan: Scan
    sums: Array  # a block of lanes for each clause
    trellis: Trellis
    memory: Memory
    traits: Array
    evidence: Array
    doubts: Array
    clause_traits: Array
    opinions: Array  # each clause's P(positive), P(negative) and P(neutral)


def new_workspace(size: int) -> Workspace:
    """Buffers for texts of up to `size` bytes."""
    clauses, scan = max_clauses(size), new_scan(size)
    return Workspace(
        scan,
        np.empty(LANES * clauses, np.int64),
        new_trellis(clauses),
        new_memory(len(scan.tokens.hashes), clauses),
        np.empty(CAREFUL_TRAITS),
        np.empty(EVIDENCE),
        np.empty(DOUBTS),
        np.empty((clauses, CLAUSE_TRAITS), np.float32),
        np.empty((clauses, 3)),
    )


@inlined
def _characters(text: Array, start: int, end: int) -> int:
    count = 0
    while start < end:
        count += text[start] & 0xC0 != 0x80
        start += 1
    return count


@inlined
def _judge_sentences(work: Workspace, count: int, sentences: Array) -> int:
    """Fill `sentences` from the opinions of the `count` clauses in `work`. Returns their number."""
    tokens, clauses, text = work.scan.tokens, work.scan.clauses, work.scan.text
    made, first, byte, character = 0, 0, 0, 0
    for end in range(1, count + 1):
        if end < count and clauses.links[end] == SAME_SENTENCE:
            continue
        sentence = sentences[made]
        sentence.first_byte = tokens.starts[clauses.firsts[first]]
        sentence.end_byte = tokens.ends[clauses.ends[end - 1] - 1]
        sentence.start = character + _characters(text, byte, sentence.first_byte)
        sentence.end = sentence.start + _characters(text, sentence.first_byte, sentence.end_byte)
        sentence.sentiment, sentence.score = predict_sentence(work.opinions, first, end)
        made, first, byte, character = made + 1, end, sentence.end_byte, sentence.end
    return made


@inlined
def _has_unsure_clause(trellis: Trellis, count: int, threshold: float) -> bool:
    least = 1.0
    for clause in range(count):
        least = min(least, max(local_probs(trellis, clause)))
    return least < threshold


@kernel
def score_texts(
    addresses: Array,
    sizes: Array,
    scanner: TokenizerTables,
    fast: FastWeights,
    network: Network,
    careful: Judgement,
    mode: int,
    work: Workspace,
    reviews: Array,
    sentences: Array,
) -> int:
    """Fill `reviews`, and `sentences` unless it is empty. Returns the number of sentences.

    `work` must fit each text within MAX_TEXT_BYTES, and `sentences` the most clauses they could have.
    """
    made, scan, trellis, links = 0, work.scan, work.trellis, work.scan.clauses.links
    outputs = work.memory.outputs
    for row in range(len(reviews)):
        review, size, following = reviews[row], sizes[row], min(row + 1, len(reviews) - 1)
        for at in range(0, min(sizes[following], _READ_AHEAD), 64):
            prefetch(bytes_at(addresses[following], sizes[following]), at)
        review.score, review.confidence, review.sentences, review.stage, review.deferral_status = (
            0.0,
            0.0,
            0,
            FAST,
            0,
        )
        if size > MAX_TEXT_BYTES:
            review.outcome = TOO_LONG
            continue
        count = scan_text(bytes_at(addresses[row], size), scanner, scan, True)
        if count == 0:
            review.outcome = EMPTY
            continue
        familiarity = fast_forward(fast, scan, count, work.sums, trellis)
        if familiarity < FOREIGN and familiarity + vouch(network, scan, count) < FOREIGN:
            review.outcome = UNKNOWN_LANGUAGE
            continue
        logit = review_logit(trellis, links, fast.transitions, count)
        describe_review(trellis, count, logit, work.traits)
        review.outcome, review.score, review.confidence = predict_review(
            work.traits[:TRAITS], fast.head, logit
        )

        carefully = False
        if mode != FAST:
            positive = trusted_positive(
                careful.trust, scan, count, work.sums, logit, review.confidence, work.doubts
            )
            if mode == CAREFUL or is_rejected(positive, careful.thresholds[0], careful.thresholds[1]):
                review.stage, carefully = CAREFUL, True
            elif len(sentences) and count > 1:
                carefully = _has_unsure_clause(trellis, count, careful.thresholds[2])
        if carefully:
            careful_forward(network, careful, scan, count, work.memory, trellis)
            chain = review_logit(trellis, links, careful.transitions, count)
            if review.stage == CAREFUL:
                logit = weigh_review(careful, outputs, count, chain, logit, work.evidence, work.traits)
                describe_review(trellis, count, logit, work.traits)
                review.outcome, review.score, review.confidence = predict_review(
                    work.traits, careful.head, logit
                )

        if len(sentences):
            for label in range(2):
                compute_marginals(
                    trellis, label, links, careful.transitions if carefully else fast.transitions, count, 0.0
                )
            if carefully:
                weigh_opinions(
                    careful.clause_head,
                    outputs,
                    scan.clauses,
                    count,
                    trellis,
                    sigmoid(logit),
                    work.clause_traits,
                    work.opinions,
                )
            else:
                average_opinions(fast, count, trellis, sigmoid(logit), work.opinions)
            review.sentences = _judge_sentences(work, count, sentences[made:])
            if review.sentences == 1:  # the sentence is the review
                sentences[made].sentiment, sentences[made].score = review.outcome, review.score
            made += review.sentences
    return made
