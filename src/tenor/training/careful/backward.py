"""The gradient of the network's outputs in its word vectors, from what its forward pass taped."""

from typing import Any, NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, jit_internal
from tenor._jit.matvec import aligned, multiplier, pack
from tenor._utils.typing import Array
from tenor.stages.careful.bilstm import Memory, quick_tanh, to_fixed
from tenor.stages.careful.passages import passage_end
from tenor.stages.careful.weights import GATES, HIDDEN, OUTPUTS, POOLED, UNITS, WIDTH, Layers
from tenor.text.clauses import Clauses

_BACK = UNITS + WIDTH
_multiply_back = multiplier(_BACK)
_CELL, _STATE = GATES, GATES + UNITS
_F: Any = np.float32


class Backward(NamedTuple):
    gates: Array  # both directions' recurrent and input weights, transposed and packed
    hidden: Array
    output: Array
    outputs: Array  # (clauses, OUTPUTS): the slopes to send back
    vectors: Array  # (tokens, WIDTH): the result
    states: Array  # (tokens, 2, UNITS): slopes from pooling. The rest is scratch space.
    pooled: Array
    cell: Array
    slopes: Array
    fixed: Array
    sums: Array


def new_backward(layers: Layers, tokens: int, clauses: int) -> Backward:
    gates = np.concatenate([layers.recurrent, layers.inputs], axis=2).swapaxes(1, 2).reshape(-1, GATES)
    shapes = (clauses, OUTPUTS), (tokens, WIDTH), (tokens, 2, UNITS), POOLED, UNITS, GATES
    arrays = (
        pack(gates, _BACK),
        layers.hidden.copy(),
        layers.output.copy(),
        *(aligned(shape, _F) for shape in shapes),
        aligned(GATES, np.int16),
        aligned(_BACK, _F),
    )
    return Backward(*arrays)


@inlined
def _unpool(back: Backward, memory: Memory, clause: int, start: int, stop: int) -> None:
    pooled = back.pooled
    pooled[:] = 0
    for unit in range(HIDDEN):
        if memory.activations[clause, unit] > 0:
            slope = _F(0)
            for output in range(OUTPUTS):
                slope += back.outputs[clause, output] * back.output[output, unit]
            for place in range(POOLED):
                pooled[place] += slope * back.hidden[unit, place]
    for direction in range(2):
        most, of_most, of_mean = back.cell, pooled[direction * UNITS :], pooled[(2 + direction) * UNITS :]
        most[:] = -np.inf
        for token in range(start, stop):
            for unit in range(UNITS):
                state = memory.steps[token, direction, _STATE + unit]
                most[unit] = state if state > most[unit] else most[unit]
        for token in range(start, stop):
            for unit in range(UNITS):
                share = of_most[unit] * _F(memory.steps[token, direction, _STATE + unit] == most[unit])
                back.states[token, direction, unit] = share + of_mean[unit] / _F(stop - start)
                of_most[unit] -= share


@inlined
def _step_back(back: Backward, step: Array, before: Array, kept: float, token: int, direction: int) -> None:
    """`step` holds each gate's tanh. `kept` is 1, or 0 at a passage's start, where no cell came `before`."""
    slopes, half, one = back.slopes, _F(0.5), _F(1)
    for unit in range(UNITS):
        back.states[token, direction, unit] += back.sums[unit]
    for unit in range(UNITS):
        shown, of_state, showing = (
            quick_tanh(step[_CELL + unit]),
            back.states[token, direction, unit],
            step[3 * UNITS + unit],
        )
        back.cell[unit] += of_state * half * (one + showing) * (one - shown * shown)
        slopes[3 * UNITS + unit] = of_state * shown * half * half
    for unit in range(UNITS):
        of_cell = back.cell[unit]
        slopes[unit] = of_cell * step[2 * UNITS + unit] * half * half
        slopes[UNITS + unit] = of_cell * before[_CELL + unit] * kept * half * half
        slopes[2 * UNITS + unit] = of_cell * half * (one + step[unit])
        back.cell[unit] = of_cell * half * (one + step[UNITS + unit])
    bits = np.int32(0)
    for gate in range(GATES):
        slopes[gate] *= one - step[gate] * step[gate]
        bits = max(bits, _F(abs(slopes[gate])).view(np.int32))  # as integers, since those vectorise
    # Scaled so that the largest is 8, the slopes lose little in fixed point.
    scale = np.int32(bits).view(_F) / _F(8) + _F(1e-20)
    for gate in range(GATES):
        back.fixed[gate] = to_fixed(slopes[gate] * (one / scale))
    _multiply_back(back.gates, direction, back.fixed, back.sums, 0)
    for place in range(_BACK):
        back.sums[place] *= scale
    for unit in range(WIDTH):
        back.vectors[token, unit] += back.sums[UNITS + unit]


@jit_internal
def backpropagate(back: Backward, clauses: Clauses, count: int, memory: Memory) -> None:
    """From `back.outputs`, fill `back.vectors`. The clauses' tokens must start at 0 and have no gaps."""
    back.vectors[: clauses.ends[count - 1]] = 0
    for clause in range(count):
        _unpool(back, memory, clause, clauses.firsts[clause], clauses.ends[clause])
    first = 0
    while first < count:
        end = passage_end(clauses.firsts, clauses.ends, clauses.links[:count], first)
        start, stop = clauses.firsts[first], clauses.ends[end - 1]
        for direction in range(2):
            back.cell[:], back.sums[:] = 0, 0
            for left in range(stop - start - 1, -1, -1):
                token = stop - 1 - left if direction else start + left
                before = token + (2 * direction - 1) * (left > 0)
                steps = memory.steps[token, direction], memory.steps[before, direction]
                _step_back(back, steps[0], steps[1], _F(left > 0), token, direction)
        first = end
