"""Forward-backward: sums over all state paths of a chain.

A path q of T steps weighs  prod_t transitions[links[t], q[t-1], q[t]] * potentials[t, q[t]].
Potentials and transitions are exponentiated scores, (T, K) and (links, K + 1, K), in float64; row K of
each transition table is the start of the chain. Sums are rescaled before they can leave float64's range,
provided that a step's weights stay within 1e-100 to 1e100. K is an argument so that a constant unrolls.
"""

import math

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array

_SMALL, _LARGE = 1e-100, 1e100


@inlined
def forward(
    potentials: Array, links: Array, transitions: Array, steps: int, states: int, alpha: Array
) -> float:
    """The log of the summed weight of all paths. Fills `alpha` (T, K), each row up to a scale of its own."""
    log_scale, total = 0.0, 0.0
    for state in range(states):
        alpha[0, state] = transitions[links[0], states, state] * potentials[0, state]
        total += alpha[0, state]
    for step in range(1, steps):
        if not _SMALL < total < _LARGE:
            log_scale += math.log(total)
            for state in range(states):
                alpha[step - 1, state] /= total
        link, total = links[step], 0.0
        # alpha[t, j] = potentials[t, j] * sum_i alpha[t-1, i] * transitions[i, j]
        for state in range(states):
            arriving = 0.0
            for source in range(states):
                arriving += alpha[step - 1, source] * transitions[link, source, state]
            alpha[step, state] = arriving * potentials[step, state]
            total += arriving * potentials[step, state]
    return log_scale + math.log(total)


@inlined
def backward(
    potentials: Array,
    links: Array,
    transitions: Array,
    steps: int,
    states: int,
    alpha: Array,
    beta: Array,
    weight: float,
    counts: Array,
) -> None:
    """Turn `forward`'s `alpha` into each step's state probabilities, in place.

    Those are the gradient of `forward` in the log potentials. Its gradient in the log transitions, times
    `weight`, is added to `counts`. `beta` is scratch space of 2K.
    """
    for state in range(states):
        beta[state] = 1.0
    for step in range(steps - 1, -1, -1):
        total = 0.0
        for state in range(states):
            alpha[step, state] *= beta[state]
            total += alpha[step, state]
        for state in range(states):
            alpha[step, state] /= total
            beta[states + state] = potentials[step, state] * beta[state]
        link = links[step]
        if step == 0:
            for state in range(states):
                counts[link, states, state] += weight * alpha[0, state]
            break
        # beta[t-1, i] = sum_j transitions[i, j] * potentials[t, j] * beta[t, j]
        total = 0.0
        for source in range(states):
            beta[source] = 0.0
            for state in range(states):
                beta[source] += transitions[link, source, state] * beta[states + state]
            total += alpha[step - 1, source] * beta[source]
        scale = 0.0
        for source in range(states):
            share = weight * alpha[step - 1, source] / total
            for state in range(states):
                counts[link, source, state] += share * transitions[link, source, state] * beta[states + state]
            scale += beta[source]
        for source in range(states):
            beta[source] /= scale
