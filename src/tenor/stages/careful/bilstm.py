"""The encoder: embeddings and an LSTM in each direction, from a passage's tokens to a state for each token.

    i, f, o = sigmoid(W x + U h + b)      g = tanh(W x + U h + b)      c = f c + i g      h = o tanh(c)

Since sigmoid(2x) = (1 + tanh(x)) / 2, the weights of i, f and o are halved on loading, and all four gates go
through one tanh. Matrix products are in 16-bit fixed point, and the rest is in float32. A value
in fixed point is multiplied by ONE: that is everything in int16, and h in the carries and on the tape.
"""

from typing import NamedTuple

import numpy as np

from tenor._jit.activations import clip, fast_tanh
from tenor._jit.decorators import inlined, jit_internal, kernel
from tenor._jit.float32x16 import LANES, load, store
from tenor._jit.matvec import LARGEST, ONE, WIDE, empty_aligned, matvec_wide, pack, padded, round_up
from tenor._jit.references import by_reference
from tenor._jit.simd import prefetch, to_int64
from tenor._utils.arrays import Array, read_only
from tenor.stages.careful.weights import EMBEDDING_ONE, EncoderWeights, NetworkConfig

FORWARD, BACKWARD = range(2)
GATES = 4
INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE = range(GATES)
CELL, HIDDEN = GATES, GATES + 1  # they follow the gates in a row of the tape
# A longer passage is encoded a window at a time, which bounds the memory for its states.
WINDOW_TOKENS = 8192
# For this many of the commonest words, W x + b is worked out once, on loading.
_PROJECTED_WORDS = 1 << 14
_CACHE_LINE = 32  # in int16


class Encoder(NamedTuple):
    """`EncoderWeights` as kernels read them. Zeros pad the sizes to whole vectors, and change no result."""

    embeddings: Array
    input_projections: Array  # int16 (words, directions, GATES * units)
    input_weights: Array  # packed, for each direction
    recurrent_weights: Array
    gate_biases: Array
    units: int


class LstmBuffers(NamedTuple):
    """One thread's."""

    states: Array  # float32 (WINDOW_TOKENS, directions * units): the result
    carries: Array  # float32 (1 + windows + 1, directions, 2 * units): c and h, as each enters each window
    gates: Array  # float32 (GATES * units)
    projection: Array  # int16 (GATES * units): W x + b, for a word that is not in `input_projections`
    embedding: Array  # int16
    hidden: Array  # int16: h
    # Empty, except for fine-tuning: (tokens, directions, 6 * units), with the gates' tanh, CELL and HIDDEN.
    tape: Array


def padded_units(config: NetworkConfig) -> int:
    return round_up(config.lstm_units, WIDE // GATES)


def pad_gates(array: Array, units: int) -> Array:
    """(directions, GATES * fewer units, ...) as (directions, GATES * units, ...)."""
    inputs = array.shape[2:]
    return padded(array.reshape(2, GATES, -1, *inputs), units, *inputs).reshape(2, GATES * units, *inputs)


def new_lstm_buffers(encoder: Encoder, max_tokens: int, taped: bool = False) -> LstmBuffers:
    units = encoder.units
    return LstmBuffers(
        states=empty_aligned((WINDOW_TOKENS, 2 * units), np.float32),
        carries=empty_aligned((max_tokens // WINDOW_TOKENS + 3, 2, 2 * units), np.float32),
        gates=empty_aligned(GATES * units, np.float32),
        projection=empty_aligned(GATES * units, np.int16),
        embedding=empty_aligned(encoder.embeddings.shape[1], np.int16),
        hidden=empty_aligned(units, np.int16),
        tape=empty_aligned((max_tokens if taped else 0, 2, (HIDDEN + 1) * units), np.float32),
    )


@jit_internal
def _project(
    encoder: Encoder, token_id: int, direction: int, buffers: LstmBuffers, projection: Array
) -> None:
    """W x + b, for one word."""
    embedding, biases = encoder.embeddings[token_id], encoder.gate_biases[direction]
    for at in range(0, len(embedding), LANES):
        store(buffers.embedding, at, load(embedding, at) * (ONE / EMBEDDING_ONE))
    matvec_wide(encoder.input_weights[direction], buffers.embedding, buffers.gates)
    for at in range(0, len(biases), LANES):
        store(projection, at, clip(load(buffers.gates, at) + load(biases, at), float(LARGEST)) * ONE)


@kernel
def _project_common_words(encoder: Encoder, buffers: LstmBuffers) -> None:
    for token_id in range(len(encoder.input_projections)):
        for direction in range(2):
            _project(encoder, token_id, direction, buffers, encoder.input_projections[token_id, direction])


def build_encoder(config: NetworkConfig, weights: EncoderWeights) -> Encoder:
    units, embedding_size = padded_units(config), round_up(config.embedding_size, LANES)
    halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), units)
    encoder = Encoder(
        embeddings=read_only(padded(weights.embeddings, embedding_size)),
        input_projections=empty_aligned(
            (min(_PROJECTED_WORDS, len(weights.embeddings)), 2, GATES * units), np.int16
        ),
        input_weights=pack(pad_gates(weights.input_weights, units) * halves[:, None], WIDE),
        recurrent_weights=pack(pad_gates(weights.recurrent_weights, units) * halves[:, None], WIDE),
        gate_biases=pad_gates(weights.gate_biases, units) * halves,
        units=units,
    )
    _project_common_words(by_reference(encoder), by_reference(new_lstm_buffers(encoder, 0)))
    return encoder


@inlined
def _lstm_step(
    weights: Array, projection: Array, gates: Array, hidden: Array, cell: Array, state: Array
) -> None:
    """Advance `cell` and `hidden` by one token. `state` also gets h, before it is rounded to fixed point."""
    units = len(hidden)
    matvec_wide(weights, hidden, gates)
    # Two short loops, so that the processor overlaps their divisions.
    for at in range(0, GATES * units, LANES):
        store(gates, at, fast_tanh(load(gates, at) + load(projection, at) * (1 / ONE)))
    for unit in range(0, units, LANES):
        # Each of these three is twice the gate's sigmoid.
        input_gate = 1 + load(gates, INPUT_GATE * units + unit)
        forget_gate = 1 + load(gates, FORGET_GATE * units + unit)
        output_gate = 1 + load(gates, OUTPUT_GATE * units + unit)
        new_cell = 0.5 * (forget_gate * load(cell, unit) + input_gate * load(gates, CANDIDATE * units + unit))
        new_hidden = 0.5 * output_gate * fast_tanh(new_cell)
        store(cell, unit, new_cell)
        store(state, unit, new_hidden)
        store(hidden, unit, new_hidden * ONE)


@inlined
def _record(tape: Array, gates: Array, cell: Array, hidden: Array) -> None:
    for at in range(0, len(gates), LANES):
        store(tape, at, load(gates, at))
    for unit in range(0, len(hidden), LANES):
        store(tape, CELL * len(hidden) + unit, load(cell, unit))
        store(tape, HIDDEN * len(hidden) + unit, load(hidden, unit))


@jit_internal
def _run_lstm(
    encoder: Encoder,
    token_ids: Array,
    start: int,
    stop: int,
    window: int,
    direction: int,
    buffers: LstmBuffers,
) -> None:
    """One direction over one window of a passage. It leaves the carry for that direction's next window."""
    first = start + window * WINDOW_TOKENS
    last = min(first + WINDOW_TOKENS, stop) - 1
    token, step = (first, 1) if direction == FORWARD else (last, -1)
    units, projections, hidden = encoder.units, encoder.input_projections, buffers.hidden
    entering, carry = buffers.carries[1 + window, direction], buffers.carries[1 + window + step, direction]
    for unit in range(0, units, LANES):
        store(carry, unit, load(entering, unit))
        store(hidden, unit, load(entering, units + unit))
    cell = carry[:units]  # c is updated where the next window will find it

    while first <= token <= last:
        token_id, next_id = to_int64(token_ids[token]), token_ids[min(max(token + step, first), last)]
        if next_id < len(projections):
            for at in range(0, GATES * units, _CACHE_LINE):
                prefetch(projections[next_id, direction], at)
        if token_id < len(projections):
            projection = projections[token_id, direction]
        else:
            projection = buffers.projection
            _project(encoder, token_id, direction, buffers, projection)
        state = buffers.states[token - first, direction * units :]
        _lstm_step(encoder.recurrent_weights[direction], projection, buffers.gates, hidden, cell, state)
        if len(buffers.tape):
            _record(buffers.tape[token, direction], buffers.gates, cell, hidden)
        token += step

    for unit in range(0, units, LANES):
        store(carry, units + unit, load(hidden, unit))


@inlined
def encode_window(
    encoder: Encoder, token_ids: Array, start: int, stop: int, window: int, buffers: LstmBuffers
) -> None:
    """Fill `buffers.states` for one window of the passage that has the tokens from `start` up to `stop`.

    A passage's windows must be taken in order, from 0. Nearly
    every passage has only one.
    """
    if window == 0:
        last_window = (stop - start - 1) // WINDOW_TOKENS
        for at in range(0, 2 * encoder.units, LANES):
            store(buffers.carries[1, FORWARD], at, 0)
            store(buffers.carries[1 + last_window, BACKWARD], at, 0)
        for later in range(last_window, 0, -1):  # only for the carries
            _run_lstm(encoder, token_ids, start, stop, later, BACKWARD, buffers)
    _run_lstm(encoder, token_ids, start, stop, window, FORWARD, buffers)
    _run_lstm(encoder, token_ids, start, stop, window, BACKWARD, buffers)
