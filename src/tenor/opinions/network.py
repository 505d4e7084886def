"""The tagger's network: embeddings, residual blocks of a gated linear recurrence, and a dense output layer.

    c, g, u = W x + b        z = clip(g, 0, 1)       s' = (1 - z) s + z c        x += V relu(u + s) + d

The recurrence is that of a quasi-recurrent network (Bradbury et al. 2017). Half of its states run forward and
half backward, and a token reads them as they were before it changed them. No matrix is applied to a state,
so each matrix product takes all of a passage's tokens at once.
"""

from typing import NamedTuple

import numpy as np

from tenor._jit.activations import clip, fast_softmax
from tenor._jit.decorators import inlined, jit_internal, jit_shared
from tenor._jit.float32x16 import LANES, Float32x16, full, load, maximum, minimum, store
from tenor._jit.matmul import GROUP, MAX_INPUT, TILE_TOKENS, ZERO_POINT, Dense, matmul, pack_dense
from tenor._jit.matvec import empty_aligned
from tenor._jit.simd import prefetch
from tenor._utils.arrays import Array
from tenor.opinions.tags import LINK_VECTORS

# So many tokens' activations stay in the first-level cache.
_CHUNK_TOKENS = 4 * TILE_TOKENS


class Network(NamedTuple):
    """A `Dense` has the blocks on its first axis.

    The width is a multiple of TILE_OUTPUTS, the states of 2 * LANES, and the other sizes of LANES.
    """

    states: int  # of a block's recurrence, in both directions together
    embeddings: Array  # int8 (rows, width); see features.py
    embedding_scale: Array  # float32 (1,)
    expand: Dense  # W and b: the candidates c, the gates g, then the local units u
    project: Dense  # V and d
    output: Dense  # a stack of one; see tags.py


class NetworkBuffers(NamedTuple):
    """Each has a row for each token of a passage, though `inputs` and `update` hold only a chunk's."""

    residual: Array  # float32: x
    inputs: Array  # uint8: x, for the next layer
    expanded: Array  # float32: c, g and u
    hidden: Array  # uint8: relu(u + s)
    update: Array  # float32: what is added to x
    outputs: Array  # float32


def pack_network(network: Network) -> Network:
    embeddings = empty_aligned(network.embeddings.shape, np.int8)
    embeddings[:] = network.embeddings
    return Network(network.states, embeddings, network.embedding_scale, *map(pack_dense, network[3:]))


def new_network_buffers(network: Network, max_tokens: int) -> NetworkBuffers:
    """For a packed network."""

    def rows(size: int, dtype: type) -> Array:
        return empty_aligned((max_tokens + TILE_TOKENS, size), dtype)

    width = network.embeddings.shape[1]
    return NetworkBuffers(
        rows(width, np.float32),
        rows(width, np.uint8),
        rows(network.expand.scales.shape[-1], np.float32),
        rows(GROUP * network.project.weights.shape[-2], np.uint8),
        rows(network.project.scales.shape[-1], np.float32),
        rows(network.output.scales.shape[-1], np.float32),
    )


@inlined
def hard_sigmoid(gate: Float32x16) -> Float32x16:
    return minimum(maximum(gate, 0), 1)


@inlined
def advance(state: Float32x16, candidate: Float32x16, gate: Float32x16) -> Float32x16:
    share = hard_sigmoid(gate)
    return (1 - share) * state + share * candidate


@inlined
def _set_hidden(hidden: Array, at: int, values: Float32x16, scale: float) -> None:
    store(hidden, at, minimum(maximum(values * scale, 0), MAX_INPUT) + ZERO_POINT)


@inlined
def _step(
    state: Float32x16, token: int, unit: int, states: int, scale: float, expanded: Array, hidden: Array
) -> Float32x16:
    """Fill one vector of a token's hidden units. Returns the state for the next token."""
    at = token * expanded.shape[1] + unit
    _set_hidden(hidden, token * hidden.shape[1] + unit, load(expanded, at + 2 * states) + state, scale)
    return advance(state, load(expanded, at), load(expanded, at + states))


@inlined
def _recur(count: int, states: int, scale: float, buffers: NetworkBuffers) -> None:
    """From `expanded` to `hidden`. Both directions share a loop, so that their steps overlap."""
    expanded, hidden = buffers.expanded, buffers.hidden
    row_size, units = expanded.shape[1], hidden.shape[1]
    for unit in range(0, states // 2, LANES):
        forward, backward = full(0), full(0)
        for token in range(count):
            forward = _step(forward, token, unit, states, scale, expanded, hidden)
            backward = _step(backward, count - 1 - token, states // 2 + unit, states, scale, expanded, hidden)
    for unit in range(states, units, LANES):  # these read no state
        for token in range(count):
            _set_hidden(
                hidden, token * units + unit, load(expanded, token * row_size + 2 * states + unit), scale
            )


@jit_internal
def _dense(layers: Dense, index: int, inputs: Array, count: int, outputs: Array) -> None:
    matmul(layers.weights[index], layers.scales[index], layers.biases[index], inputs, count, outputs)


@inlined
def _embed(network: Network, tokens: Array, update: Array) -> None:
    embeddings, scale = network.embeddings, network.embedding_scale[0]
    width = embeddings.shape[1]
    for token in range(len(tokens)):
        own = tokens[token]
        for at in range(0, width, LANES):
            word, suffix = load(embeddings, own.word * width + at), load(embeddings, own.suffix * width + at)
            store(
                update, token * width + at, (word + suffix + load(embeddings, own.shape * width + at)) * scale
            )


@inlined
def _add_update(
    residual: Array, update: Array, count: int, is_first: bool, scale: float, inputs: Array
) -> None:
    for at in range(0, count * residual.shape[1], LANES):
        values = load(update, at) if is_first else load(residual, at) + load(update, at)
        store(residual, at, values)
        store(inputs, at, clip(values * scale, float(MAX_INPUT)) + ZERO_POINT)


@jit_shared
def run_network(network: Network, tokens: Array, buffers: NetworkBuffers) -> None:
    """Fill a row of `buffers.outputs` for each of a passage's TOKEN records.

    Only the recurrence needs the whole passage. All that lies between two of them is done a chunk at a time.
    """
    blocks, update = len(network.expand.weights), buffers.update
    for token in range(len(tokens)):
        prefetch(network.embeddings[tokens[token].word], 0)
    for block in range(blocks + 1):
        if block < blocks:
            layers, index, results = network.expand, block, buffers.expanded
        else:
            layers, index, results = network.output, 0, buffers.outputs
        for first in range(0, len(tokens), _CHUNK_TOKENS):
            count = min(len(tokens) - first, _CHUNK_TOKENS)
            if block == 0:
                _embed(network, tokens[first : first + count], update)
            else:
                _dense(network.project, block - 1, buffers.hidden[first:], count, update)
            scale = layers.input_scale[index, 0]
            _add_update(buffers.residual[first:], update, count, block == 0, scale, buffers.inputs)
            _dense(layers, index, buffers.inputs, count, results[first:])
        if block < blocks:
            _recur(len(tokens), network.states, network.project.input_scale[block, 0], buffers)
    for token in range(len(tokens)):
        for at in range(0, LINK_VECTORS, LANES):
            store(buffers.outputs[token], at, fast_softmax(load(buffers.outputs[token], at)))
