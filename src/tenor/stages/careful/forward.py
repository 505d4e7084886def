"""The careful stage's forward pass: the network, the hidden CRF over its outputs, and the review head."""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, jit_shared
from tenor._jit.matvec import empty_aligned
from tenor._utils.arrays import Array
from tenor.crf.hcrf import Trellis, local_probs, review_logit, set_potentials
from tenor.stages.careful.features import ClauseOutput, SentenceFeature, StackingFeature
from tenor.stages.careful.network import Network, NetworkBuffers, encode_clauses, new_network_buffers
from tenor.stages.careful.review_logit import (
    attention_pool,
    fill_careful_head_features,
    fill_stacking_features,
)
from tenor.stages.careful.vocabulary import find_token_id
from tenor.stages.careful.weights import CarefulHeads
from tenor.stages.heads import dot, fill_head_features, predict_review
from tenor.text.clauses import Clauses
from tenor.text.scanner import Scan

NETWORK_POLARITY, FAST_POLARITY = range(2)  # in `polarity_weights`


class CarefulBuffers(NamedTuple):
    """One thread's. After a forward pass they still hold its review."""

    token_ids: Array  # int32, with nothing between one clause and the next
    bounds: Array  # int64: where in `token_ids` each clause starts, and where the last ends
    network: NetworkBuffers
    outputs: Array  # float32 (clauses, ClauseOutput)
    stacking_features: Array
    sentence_features: Array  # float32 (clauses, SentenceFeature)


def new_careful_buffers(network: Network, tokens: int, clauses: int) -> CarefulBuffers:
    return CarefulBuffers(
        token_ids=np.empty(tokens, np.int32),
        bounds=np.zeros(clauses + 1, np.int64),
        network=new_network_buffers(network, tokens),
        outputs=empty_aligned((clauses, len(ClauseOutput)), np.float32),
        stacking_features=np.empty(len(StackingFeature)),
        sentence_features=np.empty((clauses, len(SentenceFeature)), np.float32),
    )


@inlined
def _look_up_tokens(
    vocabulary: Array, hashes: Array, clauses: Clauses, count: int, token_ids: Array, bounds: Array
) -> None:
    written = 0
    for clause in range(count):
        for token in range(clauses.firsts[clause], clauses.ends[clause]):
            token_ids[written] = find_token_id(vocabulary, hashes[token])
            written += 1
        bounds[clause + 1] = written


@jit_shared
def careful_forward(
    vocabulary: Array,
    network: Network,
    heads: CarefulHeads,
    scan: Scan,
    count: int,
    fast_logit: float,
    buffers: CarefulBuffers,
    trellis: Trellis,
    head_features: Array,
) -> tuple[int, float, float, float]:
    """Like `fast_forward`, which must have run first: it replaces that one's potentials and head features."""
    clauses, token_ids, bounds, outputs = scan.clauses, buffers.token_ids, buffers.bounds, buffers.outputs
    _look_up_tokens(vocabulary, scan.tokens.hashes, clauses, count, token_ids, bounds)
    encode_clauses(network, token_ids, bounds, clauses.links, count, buffers.network, outputs)

    for clause in range(count):
        own, (p_positive, p_negative, _) = outputs[clause], local_probs(trellis, clause)
        polarity = heads.polarity_weights[NETWORK_POLARITY] * own[ClauseOutput.POLARITY]
        polarity += heads.polarity_weights[FAST_POLARITY] * math.log(p_positive / p_negative)
        set_potentials(
            trellis, clause, polarity, float(own[ClauseOutput.REVERSAL]), float(own[ClauseOutput.NEUTRALITY])
        )
    crf_logit = review_logit(trellis, clauses.links, heads.transitions, count)

    pooled_logit, mixed_logit, _ = attention_pool(heads.position_bias, outputs, count)
    fill_stacking_features(count, crf_logit, pooled_logit, fast_logit, buffers.stacking_features)
    logit = dot(heads.stacking_weights, buffers.stacking_features)

    fill_head_features(trellis, count, logit, head_features)
    fill_careful_head_features(outputs, count, mixed_logit, head_features)
    sentiment, score, confidence = predict_review(heads.review_head, head_features, logit)
    return sentiment, score, confidence, logit
