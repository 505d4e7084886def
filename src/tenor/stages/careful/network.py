"""The network as a whole: it runs the encoder over each passage, and hands the token states to the heads."""

from typing import NamedTuple

from tenor._jit.decorators import jit_shared
from tenor._utils.arrays import Array
from tenor.stages.careful.bilstm import (
    WINDOW_TOKENS,
    Encoder,
    LstmBuffers,
    build_encoder,
    encode_window,
    new_lstm_buffers,
)
from tenor.stages.careful.clause_head import (
    ClauseBuffers,
    new_clause_buffers,
    pack_clause_head,
    pool_states,
    predict_clause,
    reset_pooling,
)
from tenor.stages.careful.passages import passage_end
from tenor.stages.careful.weights import CarefulStage, ClauseHeadWeights, NetworkConfig


class Network(NamedTuple):
    """The weights as kernels read them."""

    config: NetworkConfig
    encoder: Encoder
    clause_head: ClauseHeadWeights  # packed


class NetworkBuffers(NamedTuple):
    lstm: LstmBuffers
    clause: ClauseBuffers


def build_network(stage: CarefulStage) -> Network:
    config = stage.config
    return Network(config, build_encoder(config, stage.encoder), pack_clause_head(config, stage.clause_head))


def new_network_buffers(network: Network, max_tokens: int, taped: bool = False) -> NetworkBuffers:
    """With `taped`, a forward pass keeps what the backward pass needs."""
    return NetworkBuffers(
        new_lstm_buffers(network.encoder, max_tokens, taped),
        new_clause_buffers(network.encoder.units, network.clause_head, max_tokens if taped else 0),
    )


@jit_shared
def encode_clauses(
    network: Network,
    token_ids: Array,
    bounds: Array,
    links: Array,
    count: int,
    buffers: NetworkBuffers,
    outputs: Array,
) -> None:
    """Fill a row of `outputs` for each of a review's `count` clauses.

    Clause i has the `token_ids` from `bounds[i]` up to `bounds[i + 1]`. A head that reads token states does
    so in the inner loop, since the next window overwrites them.
    """
    first, pooled = 0, buffers.clause.pooled
    while first < count:
        end = passage_end(network.config, bounds, links, first, count)
        start, stop = bounds[first], bounds[end]
        for clause in range(first, end):
            reset_pooling(pooled)
            token = bounds[clause]
            while token < bounds[clause + 1]:  # once, unless the clause crosses into another window
                window, index = divmod(token - start, WINDOW_TOKENS)
                if index == 0:
                    encode_window(network.encoder, token_ids, start, stop, window, buffers.lstm)
                size = min(bounds[clause + 1] - token, WINDOW_TOKENS - index)
                pool_states(buffers.lstm.states, index, index + size, pooled)
                token += size
            predict_clause(network.clause_head, clause, token - bounds[clause], buffers.clause, outputs)
        first = end
