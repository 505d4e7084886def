"""The network: embeddings, an LSTM each way over a passage, and two layers over each clause's states."""

from typing import Any, NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, jit_internal, kernel, pasted
from tenor._jit.matvec import LARGEST, NARROW, ONE, WIDE, aligned, multiply_narrow, multiply_wide, pack
from tenor._jit.simd import prefetch
from tenor._utils.typing import Array
from tenor.stages.careful.passages import PASSAGE_CLAUSES, passage_end
from tenor.stages.careful.weights import EMBEDDING_ONE, GATES, HIDDEN, OUTPUTS, POOLED, UNITS, WIDTH, Layers
from tenor.text.clauses import Clauses

# For this many of the commonest words, the first multiplication is done once, on loading.
_READY_WORDS = 1 << 14
_BLOCKS = GATES // WIDE
_F: Any = np.float32


class Network(NamedTuple):
    """`Layers` as kernels read them."""

    words: Array
    embeddings: Array
    ready: Array  # int16 (words, 2, GATES): what a word adds to each direction's gates
    inputs: Array
    recurrent: Array
    gate_biases: Array
    hidden: Array
    hidden_biases: Array
    output: Array
    output_biases: Array


class Memory(NamedTuple):
    """One thread's buffers."""

    rows: Array  # int32 per token
    outputs: Array  # float32 (clauses, OUTPUTS)
    pooled: Array  # float32 (PASSAGE_CLAUSES, POOLED): the largest states of both directions, then the sums
    cell: Array  # float32
    sums: Array  # float32
    state: Array  # int16, as are the rest
    word: Array
    values: Array
    # For learning, else empty: each token's gates, cell and state both ways, and each clause's hidden layer.
    steps: Array
    activations: Array


def new_memory(tokens: int, clauses: int, taped: bool = False) -> Memory:
    floats = (aligned(shape, _F) for shape in ((clauses, OUTPUTS), (PASSAGE_CLAUSES, POOLED), UNITS, GATES))
    fixed = (aligned(size, np.int16) for size in (UNITS, GATES, POOLED))
    tapes = (
        np.empty((tokens * taped, 2, GATES + 2 * UNITS), _F),
        np.empty((clauses * taped, HIDDEN), np.int16),
    )
    return Memory(np.empty(tokens, np.int32), *[*floats, *fixed, *tapes])


@inlined
def _within(value: Any, limit: float) -> Any:
    value = value if value < _F(limit) else _F(limit)
    return value if value > _F(-limit) else _F(-limit)


@inlined
def to_fixed(value: Any) -> Any:
    return np.int16(np.int32(np.rint(value * _F(ONE))))


@inlined
def quick_tanh(value: Any) -> Any:
    """A Padé fraction, within 0.002."""
    x = _within(value, 3.64)
    square = x * x
    return x * (_F(945) + square * (_F(105) + square)) / (_F(945) + square * (_F(420) + square * _F(15)))


@jit_internal
def _project(network: Network, row: int, direction: int, memory: Memory, gates: Array) -> None:
    """What one word adds to one direction's gates."""
    for unit in range(WIDTH):
        memory.values[unit] = network.embeddings[row, unit] * (ONE // EMBEDDING_ONE)
    for block in range(_BLOCKS):
        multiply_wide(
            network.inputs, direction * _BLOCKS + block, memory.values[:WIDTH], memory.sums, block * WIDE
        )
    for gate in range(GATES):
        gates[gate] = to_fixed(_within(memory.sums[gate] + network.gate_biases[direction, gate], LARGEST))


@kernel
def _make_ready(network: Network, memory: Memory) -> None:
    for row in range(len(network.ready)):
        for direction in range(2):
            _project(network, row, direction, memory, network.ready[row, direction])


def build_network(layers: Layers) -> Network:
    halves = np.repeat(_F([0.5, 0.5, 1, 0.5]), UNITS)  # for the gates that are sigmoids
    network = Network(
        layers.words,
        layers.embeddings,
        aligned((min(_READY_WORDS, len(layers.embeddings)), 2, GATES), np.int16),
        pack((layers.inputs * halves[:, None]).reshape(-1, WIDTH), WIDE),
        pack((layers.recurrent * halves[:, None]).reshape(-1, UNITS), WIDE),
        layers.gate_biases * halves,
        pack(layers.hidden, WIDE),
        layers.hidden_biases,
        pack(layers.output, NARROW),
        layers.output_biases,
    )
    if len(network.ready):
        _make_ready(network, new_memory(0, 0))
    return network


@inlined
def _step(network: Network, row: int, direction: int, memory: Memory, most: Array, total: Array) -> None:
    word, sums, cell, state = memory.word, memory.sums, memory.cell, memory.state
    if row < len(network.ready):
        word = network.ready[row, direction]
    else:
        _project(network, row, direction, memory, word)
    for block in range(_BLOCKS):
        multiply_wide(network.recurrent, direction * _BLOCKS + block, state[:UNITS], sums, block * WIDE)
    # Short loops, whose turns overlap. Each gate goes through tanh, since sigmoid(2x) = (1 + tanh(x)) / 2.
    for gate in range(GATES):
        sums[gate] = quick_tanh(sums[gate] + _F(word[gate]) * _F(1 / ONE))
    for unit in range(UNITS):
        kept = (_F(1) + sums[UNITS + unit]) * cell[unit]
        cell[unit] = _F(0.5) * (kept + (_F(1) + sums[unit]) * sums[2 * UNITS + unit])
        value = _F(0.5) * (_F(1) + sums[3 * UNITS + unit]) * quick_tanh(cell[unit])
        state[unit] = to_fixed(value)
        most[unit] = value if value > most[unit] else most[unit]
        total[unit] += value


@inlined
def _score_clause(network: Network, memory: Memory, pooled: Array, tokens: int, outputs: Array) -> None:
    values, sums = memory.values, memory.sums
    for unit in range(2 * UNITS):
        values[unit], values[2 * UNITS + unit] = (
            to_fixed(pooled[unit]),
            to_fixed(pooled[2 * UNITS + unit] / _F(tokens)),
        )
    multiply_wide(network.hidden, 0, values[:POOLED], sums, 0)
    for unit in range(HIDDEN):
        value = _within(sums[unit] + network.hidden_biases[unit], LARGEST)
        values[unit] = to_fixed(value if value > 0 else _F(0))
    multiply_narrow(network.output, 0, values[:HIDDEN], sums, 0)
    for output in range(OUTPUTS):
        outputs[output] = sums[output] + network.output_biases[output]


@inlined
def _tape(memory: Memory, step: Array) -> None:
    for gate in range(GATES):
        step[gate] = memory.sums[gate]
    for unit in range(UNITS):
        step[GATES + unit], step[GATES + UNITS + unit] = memory.cell[unit], memory.state[unit]


@pasted
def _read_passage(network: Network, clauses: Clauses, first: int, end: int, memory: Memory) -> None:
    lowest, highest = clauses.firsts[first], clauses.ends[end - 1] - 1
    for direction in range(2):
        for unit in range(UNITS):
            memory.state[unit], memory.cell[unit] = 0, 0
        for done in range(end - first):
            clause = end - 1 - done if direction else first + done
            most = memory.pooled[clause - first, direction * UNITS :]
            total = most[2 * UNITS :]
            for unit in range(UNITS):
                most[unit], total[unit] = -1, 0
            start, stop = clauses.firsts[clause], clauses.ends[clause]
            for step in range(stop - start):
                token = stop - 1 - step if direction else start + step
                following = memory.rows[min(max(token + 1 - 2 * direction, lowest), highest)]
                if following < len(network.ready):
                    for at in range(0, GATES, 32):
                        prefetch(network.ready[following, direction], at)
                _step(network, memory.rows[token] + 0, direction, memory, most, total)
                if len(memory.steps):
                    _tape(memory, memory.steps[token, direction])
    for clause in range(first, end):
        tokens = clauses.ends[clause] - clauses.firsts[clause]
        _score_clause(network, memory, memory.pooled[clause - first], tokens, memory.outputs[clause])
        if len(memory.activations):
            for unit in range(HIDDEN):
                memory.activations[clause, unit] = memory.values[unit]


@jit_internal
def encode_clauses(network: Network, clauses: Clauses, count: int, memory: Memory) -> None:
    """From the embeddings that `memory.rows` names for each token, fill `memory.outputs`."""
    first = 0
    while first < count:
        end = passage_end(clauses.firsts, clauses.ends, clauses.links[:count], first)
        _read_passage(network, clauses, first, end, memory)
        first = end
