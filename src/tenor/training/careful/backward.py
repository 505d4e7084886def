"""The network's backward pass: a loss's gradient in each token's embedding, from the forward pass's tape."""

from typing import NamedTuple

import numpy as np

from tenor._jit.activations import fast_tanh
from tenor._jit.decorators import inlined, jit_internal
from tenor._jit.float32x16 import LANES, cumulative_max, equal, full, last_lane, load, maximum, store
from tenor._jit.matvec import NARROW, ONE, empty_aligned, matvec_narrow, pack, padded, round_up
from tenor._utils.arrays import Array
from tenor.stages.careful.bilstm import (
    CANDIDATE,
    CELL,
    FORGET_GATE,
    FORWARD,
    GATES,
    HIDDEN,
    INPUT_GATE,
    OUTPUT_GATE,
    pad_gates,
    padded_units,
)
from tenor.stages.careful.clause_head import pad_clause_head
from tenor.stages.careful.features import ClauseOutput
from tenor.stages.careful.network import NetworkBuffers
from tenor.stages.careful.passages import passage_end
from tenor.stages.careful.weights import CarefulStage, ClauseHeadWeights, NetworkConfig


class Backward(NamedTuple):
    """The weights as the backward pass reads them, and its buffers. `d_x` is the loss's gradient in x."""

    config: NetworkConfig
    lstm_weights: Array  # for each direction, the recurrent and the input weights, transposed and packed
    clause_head: ClauseHeadWeights  # padded
    d_outputs: Array  # (clauses, ClauseOutput): the input
    d_embeddings: Array  # (tokens, embedding size): the result
    d_pooled: Array  # the maxima of both directions, and then their means
    d_states: Array  # (directions, tokens, units): the part that comes from pooling
    d_cell: Array
    d_gates: Array
    d_gates_fixed: Array  # int16
    d_inputs: Array  # of one step: the hidden state before it, and then its embedding


def new_backward(stage: CarefulStage, tokens: int) -> Backward:
    config, units = stage.config, padded_units(stage.config)
    embedding_size = round_up(config.embedding_size, LANES)
    weights = (
        padded(stage.encoder.recurrent_weights, units),
        padded(stage.encoder.input_weights, embedding_size),
    )
    return Backward(
        config=config,
        lstm_weights=pack(pad_gates(np.concatenate(weights, axis=2), units).swapaxes(1, 2), NARROW),
        clause_head=pad_clause_head(config, stage.clause_head),
        d_outputs=empty_aligned((tokens, len(ClauseOutput)), np.float32),
        d_embeddings=empty_aligned((tokens, embedding_size), np.float32),
        d_pooled=empty_aligned(4 * units, np.float32),
        d_states=empty_aligned((2, tokens, units), np.float32),
        d_cell=empty_aligned(units, np.float32),
        d_gates=empty_aligned(GATES * units, np.float32),
        d_gates_fixed=empty_aligned(GATES * units, np.int16),
        d_inputs=empty_aligned(round_up(units + embedding_size, NARROW), np.float32),
    )


@inlined
def _dense_backward(head: ClauseHeadWeights, activations: Array, d_outputs: Array, d_pooled: Array) -> None:
    d_pooled[:] = 0
    for unit in range(len(activations)):
        if activations[unit] > 0:
            d_unit = np.float32(0)
            for output in range(len(d_outputs)):
                d_unit += d_outputs[output] * head.output_weights[output, unit]
            for at in range(0, len(d_pooled), LANES):
                store(d_pooled, at, load(d_pooled, at) + d_unit * load(head.hidden_weights[unit], at))


@inlined
def pooling_backward(states: Array, offset: int, d_max: Array, d_mean: Array, d_states: Array) -> None:
    """For one clause, whose tokens' states start at column `offset` of the rows of `states`.

    The gradient of a maximum goes to the first token that reaches it.
    """
    for unit in range(0, d_states.shape[1], LANES):
        largest, unclaimed = full(-np.inf), load(d_max, unit)
        for token in range(len(states)):
            largest = maximum(load(states[token], offset + unit), largest)
        for token in range(len(states)):
            claimed = unclaimed * equal(load(states[token], offset + unit), largest)
            store(d_states[token], unit, claimed + load(d_mean, unit) / len(states))
            unclaimed -= claimed


@inlined
def _lstm_step_backward(
    back: Backward, step: Array, previous: Array, has_previous: bool, d_state: Array
) -> float:
    """Fill `d_gates`, and take `d_cell` one step back. Returns the largest gradient's magnitude.

    `step` and `previous` are rows of the tape, where a gate is t = tanh(x / 2), for a sigmoid of (1 + t) / 2.
    """
    d_gates, units, largest = back.d_gates, len(back.d_cell), full(0)
    for unit in range(0, units, LANES):
        input_gate, forget_gate = (
            load(step, INPUT_GATE * units + unit),
            load(step, FORGET_GATE * units + unit),
        )
        candidate, output_gate = load(step, CANDIDATE * units + unit), load(step, OUTPUT_GATE * units + unit)
        tanh_cell = fast_tanh(load(step, CELL * units + unit))
        previous_cell = load(previous, CELL * units + unit) if has_previous else full(0)
        d_hidden = load(d_state, unit) + load(back.d_inputs, unit)
        d_cell = load(back.d_cell, unit) + d_hidden * 0.5 * (1 + output_gate) * (1 - tanh_cell * tanh_cell)
        store(back.d_cell, unit, d_cell * 0.5 * (1 + forget_gate))
        store(d_gates, INPUT_GATE * units + unit, d_cell * candidate * 0.25)
        store(d_gates, FORGET_GATE * units + unit, d_cell * previous_cell * 0.25)
        store(d_gates, CANDIDATE * units + unit, d_cell * 0.5 * (1 + input_gate))
        store(d_gates, OUTPUT_GATE * units + unit, d_hidden * tanh_cell * 0.25)
    for at in range(0, GATES * units, LANES):
        gate = load(step, at)
        d_gate = load(d_gates, at) * (1 - gate * gate)
        store(d_gates, at, d_gate)
        largest = maximum(maximum(d_gate, 0 - d_gate), largest)
    return last_lane(cumulative_max(largest))  # type: ignore[no-any-return]


@inlined
def _inputs_backward(back: Backward, direction: int, largest: float, d_embedding: Array) -> None:
    """From `d_gates`, fill `d_inputs` and add to the token's `d_embedding`."""
    # Scaled so that the largest is 8, the gradients lose little in fixed point.
    scale, units = largest / np.float32(8) + np.float32(1e-20), len(back.d_cell)
    for at in range(0, GATES * units, LANES):
        store(back.d_gates_fixed, at, load(back.d_gates, at) * (np.float32(1) / scale) * ONE)
    matvec_narrow(back.lstm_weights[direction], back.d_gates_fixed, back.d_inputs)
    for unit in range(0, units, LANES):
        store(back.d_inputs, unit, load(back.d_inputs, unit) * scale)
    for at in range(0, len(d_embedding), LANES):
        store(d_embedding, at, load(d_embedding, at) + load(back.d_inputs, units + at) * scale)


@jit_internal
def backpropagate(back: Backward, bounds: Array, links: Array, count: int, buffers: NetworkBuffers) -> None:
    """After a taped `encode_clauses` with the same arguments, fill `d_embeddings` from `d_outputs`."""
    tape, units = buffers.lstm.tape, len(back.d_cell)
    back.d_embeddings[: bounds[count]] = 0
    for clause in range(count):
        start, stop = bounds[clause], bounds[clause + 1]
        _dense_backward(back.clause_head, buffers.clause.tape[clause], back.d_outputs[clause], back.d_pooled)
        for direction in range(2):
            d_max, d_mean = back.d_pooled[direction * units :], back.d_pooled[(2 + direction) * units :]
            offset = direction * tape.shape[2] + HIDDEN * units
            pooling_backward(tape[start:stop], offset, d_max, d_mean, back.d_states[direction][start:stop])
    first = 0
    while first < count:
        end = passage_end(back.config, bounds, links, first, count)
        start, stop = bounds[first], bounds[end]
        for direction in range(2):
            back.d_cell[:], back.d_inputs[:] = 0, 0
            # From the last token that this direction read to its first.
            token, step = (stop - 1, -1) if direction == FORWARD else (start, 1)
            while start <= token < stop:
                has_previous = start <= token + step < stop
                previous = tape[token + step if has_previous else token, direction]
                d_state = back.d_states[direction, token]
                largest = _lstm_step_backward(back, tape[token, direction], previous, has_previous, d_state)
                _inputs_backward(back, direction, largest, back.d_embeddings[token])
                token += step
        first = end
