"""The kernel that takes each text of a batch through the scanner, the stages and the gate.

Numba drops the branch for an argument that is None. So a job without `careful` never compiles the network,
and one without `sentences` never compiles their heads.
"""

from typing import Any, NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.int64x8 import LANES
from tenor._jit.pointers import bytes_at
from tenor._jit.simd import prefetch, to_int64
from tenor._utils.arrays import Array
from tenor.cascade.gate import Gate, GateFeature, fill_gate_features, rejects_review, rejects_sentences
from tenor.cascade.language_id import is_foreign
from tenor.cascade.records import CAREFUL, EMPTY, FAST, TOO_LONG, UNKNOWN_LANGUAGE
from tenor.crf.hcrf import Trellis, compute_marginals, new_trellis, sigmoid
from tenor.stages.careful.forward import careful_forward
from tenor.stages.careful.network import Network
from tenor.stages.careful.sentence_head import careful_clause_probs
from tenor.stages.careful.weights import CarefulHeads
from tenor.stages.fast.forward import fast_clause_probs, fast_forward
from tenor.stages.fast.weights import FastStage
from tenor.stages.heads import HeadFeature, predict_sentence
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.scanner import Scan, Scanner, max_clauses, new_scan, scan_text
from tenor.text.tokenizer.utf8 import count_characters

MAX_TEXT_BYTES = 10_000_000
_PREFETCH_BYTES, _CACHE_LINE = 2048, 64


class Workspace(NamedTuple):
    """One thread's buffers. After a call they still hold the last text."""

    scan: Scan
    sums: Array  # int64 (clauses, LANES): each lane of the fast stage's table, summed over a clause
    trellis: Trellis
    head_features: Array
    gate_features: Array
    clause_probs: Array  # (clauses, 3): P(positive), P(negative) and P(neutral)


def new_workspace(size: int) -> Workspace:
    """Buffers for texts of up to `size` bytes."""
    clauses = max_clauses(size)
    return Workspace(
        scan=new_scan(size),
        sums=np.empty((clauses, LANES), np.int64),
        trellis=new_trellis(clauses),
        head_features=np.empty(len(HeadFeature)),
        gate_features=np.empty(len(GateFeature)),
        clause_probs=np.empty((clauses, 3)),
    )


class CarefulPass(NamedTuple):
    """All that is needed only where the careful stage may answer."""

    gate: Gate
    rejects_all: bool  # as in mode `careful`
    network: Network
    heads: CarefulHeads


@inlined
def _write_sentences(scan: Scan, count: int, clause_probs: Array, sentences: Array) -> int:
    """Fill `sentences` from the probabilities of the `count` clauses. Returns their number."""
    tokens, clauses = scan.tokens, scan.clauses
    written, first, byte, character = 0, 0, 0, 0
    for end in range(1, count + 1):
        if end < count and clauses.links[end] == SAME_SENTENCE:
            continue
        sentence = sentences[written]
        sentence.first_byte = tokens.starts[clauses.firsts[first]]
        sentence.end_byte = tokens.ends[clauses.ends[end - 1] - 1]
        sentence.start = character + count_characters(scan.text, byte, sentence.first_byte)
        sentence.end = sentence.start + count_characters(
            scan.text, to_int64(sentence.first_byte), sentence.end_byte
        )
        sentence.sentiment, sentence.score = predict_sentence(clause_probs, first, end)
        written, first, byte, character = written + 1, end, sentence.end_byte, sentence.end
    return written


@kernel
def score_texts(
    addresses: Array,
    sizes: Array,
    scanner: Scanner,
    fast: FastStage,
    vocabulary: Array,
    careful: CarefulPass | None,
    work: Workspace,
    careful_buffers: Any,
    reviews: Array,
    sentences: Array | None,
) -> int:
    """Fill a record of `reviews` for each text, and `sentences` with theirs. Returns the number of sentences.

    The buffers must fit each text within MAX_TEXT_BYTES, and `sentences` the most clauses they could have.
    `careful_buffers` is a `CarefulBuffers`, or None where `careful` is.
    """
    scan, sums, trellis = work.scan, work.sums, work.trellis
    tokens, clauses, written = scan.tokens, scan.clauses, 0
    for row in range(len(reviews)):
        review, next_row = reviews[row], min(row + 1, len(reviews) - 1)
        for at in range(0, min(sizes[next_row], _PREFETCH_BYTES), _CACHE_LINE):
            prefetch(bytes_at(addresses[next_row], sizes[next_row]), at)
        review.score, review.confidence, review.sentences = 0.0, 0.0, 0
        review.stage, review.deferral_status = FAST, 0

        # The scanner.
        if sizes[row] > MAX_TEXT_BYTES:
            review.outcome = TOO_LONG
            continue
        count = scan_text(bytes_at(addresses[row], sizes[row]), scanner, scan, True)
        if count == 0:
            review.outcome = EMPTY
            continue

        # The fast stage.
        sentiment, score, confidence, logit = fast_forward(
            fast, scan, count, sums, trellis, work.head_features
        )
        if is_foreign(fast.language, vocabulary, scan, count, sums):
            review.outcome = UNKNOWN_LANGUAGE
            continue

        # The gate, and the careful stage. If only the sentences need it, the review keeps its answer.
        transitions, ran_careful = fast.transitions, False
        if careful is not None:
            fill_gate_features(tokens.kinds, clauses, count, sums, logit, confidence, work.gate_features)
            ran_careful = rejected = careful.rejects_all or rejects_review(
                careful.gate, work.gate_features, logit
            )
            if sentences is not None:
                ran_careful = rejected or rejects_sentences(careful.gate, trellis, count)
            if ran_careful:
                transitions = careful.heads.transitions
                prediction = careful_forward(
                    vocabulary, careful.network, careful.heads, scan, count, logit,
                    careful_buffers, trellis, work.head_features,
                )  # fmt: skip
                if rejected:
                    review.stage, (sentiment, score, confidence, logit) = CAREFUL, prediction
        review.outcome, review.score, review.confidence = sentiment, score, confidence

        # The sentences, by whichever stage ran last.
        if sentences is not None:
            p_positive = sigmoid(logit)
            for label in range(2):
                compute_marginals(trellis, label, clauses.links, transitions, count, 0.0)
            if not ran_careful:
                fast_clause_probs(fast.neutral_odds_scale, trellis, count, p_positive, work.clause_probs)
            elif careful is not None:
                buffers = careful_buffers
                careful_clause_probs(
                    careful.heads.sentence_head, buffers.outputs, buffers.bounds, trellis, count, p_positive,
                    buffers.sentence_features, work.clause_probs,
                )  # fmt: skip
            review.sentences = _write_sentences(scan, count, work.clause_probs, sentences[written:])
            if review.sentences == 1:  # the sentence is the review
                sentences[written].sentiment, sentences[written].score = sentiment, score
            written += review.sentences
    return written
