"""The clause head: max and mean pooling of a clause's token states, and two dense layers over the result."""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.float32x16 import LANES, load, maximum, minimum, store
from tenor._jit.matvec import (
    LARGEST,
    NARROW,
    ONE,
    WIDE,
    empty_aligned,
    matvec_narrow,
    matvec_wide,
    pack,
    padded,
    round_up,
)
from tenor._utils.arrays import Array
from tenor.stages.careful.bilstm import padded_units
from tenor.stages.careful.features import ClauseOutput
from tenor.stages.careful.weights import ClauseHeadWeights, NetworkConfig

# The rows of a clause's pooled states.
MAX_POOL, SUM_POOL = range(2)
_OUTPUTS = len(ClauseOutput)


class ClauseBuffers(NamedTuple):
    """One thread's."""

    pooled: Array  # float32 (2, directions * units)
    activations: Array  # int16: a layer's input
    sums: Array  # float32: its output
    tape: Array  # empty, except for fine-tuning: int16 (clauses, hidden units), the hidden layer's output


def pad_clause_head(config: NetworkConfig, weights: ClauseHeadWeights) -> ClauseHeadWeights:
    """With zeros for the units that pad the encoder's states and the hidden layer."""
    hidden_units = round_up(config.hidden_units, WIDE)
    by_unit = weights.hidden_weights.reshape(config.hidden_units, -1, config.lstm_units)
    return ClauseHeadWeights(
        padded(by_unit, hidden_units, by_unit.shape[1], padded_units(config))
        .reshape(hidden_units, -1)
        .copy(),
        padded(weights.hidden_biases, hidden_units).copy(),
        padded(weights.output_weights, hidden_units).copy(),
        weights.output_biases.copy(),
    )


def pack_clause_head(config: NetworkConfig, weights: ClauseHeadWeights) -> ClauseHeadWeights:
    """As kernels read it."""
    head = pad_clause_head(config, weights)
    return head._replace(
        hidden_weights=pack(head.hidden_weights, WIDE), output_weights=pack(head.output_weights, NARROW)
    )


def new_clause_buffers(units: int, head: ClauseHeadWeights, taped_clauses: int = 0) -> ClauseBuffers:
    hidden_units = len(head.hidden_biases)
    return ClauseBuffers(
        pooled=empty_aligned((2, 2 * units), np.float32),
        activations=empty_aligned(max(4 * units, hidden_units), np.int16),
        sums=empty_aligned(hidden_units, np.float32),
        tape=empty_aligned((taped_clauses, hidden_units), np.int16),
    )


@inlined
def reset_pooling(pooled: Array) -> None:
    for at in range(0, pooled.shape[1], LANES):
        store(pooled[MAX_POOL], at, -1)  # no state is lower
        store(pooled[SUM_POOL], at, 0)


@inlined
def pool_states(states: Array, first: int, end: int, pooled: Array) -> None:
    """Add the tokens from `first` up to `end` to the pools."""
    width = pooled.shape[1]
    for at in range(0, width, LANES):
        # Rounding depends on the order of a sum, and released models sum in each direction's own.
        token, step = (first, 1) if at < width // 2 else (end - 1, -1)
        largest, total = load(pooled[MAX_POOL], at), load(pooled[SUM_POOL], at)
        for _ in range(end - first):
            state = load(states, token * width + at)
            largest, total, token = maximum(state, largest), total + state, token + step
        store(pooled[MAX_POOL], at, largest)
        store(pooled[SUM_POOL], at, total)


@inlined
def predict_clause(
    head: ClauseHeadWeights, clause: int, tokens: int, buffers: ClauseBuffers, outputs: Array
) -> None:
    """From the pooled states of its `tokens`, fill the clause's row of `outputs`."""
    pooled, activations, sums = buffers.pooled, buffers.activations, buffers.sums
    width = pooled.shape[1]
    for at in range(0, width, LANES):
        store(activations, at, load(pooled[MAX_POOL], at) * ONE)
        store(activations, width + at, load(pooled[SUM_POOL], at) / tokens * ONE)
    matvec_wide(head.hidden_weights, activations, sums)
    for unit in range(0, len(sums), LANES):
        relu = maximum(minimum(load(sums, unit) + load(head.hidden_biases, unit), LARGEST), 0)
        store(activations, unit, relu * ONE)
        if len(buffers.tape):
            store(buffers.tape[clause], unit, relu * ONE)
    matvec_narrow(head.output_weights, activations, sums)
    for output in range(_OUTPUTS):
        outputs[clause, output] = sums[output] + head.output_biases[output]
