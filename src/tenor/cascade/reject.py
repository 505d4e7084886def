"""The reject rule of Nguyen et al. (section 2), and choosing its thresholds."""

from typing import Any

import numpy as np

from tenor.jit import Array, inlined, plain

_GRID = np.arange(100, 49, -1) / 100


@inlined
def is_rejected(positive: Any, for_positive: float, for_negative: float) -> Any:
    """Whether the first stage passes a row on, given its P(positive).

    The thresholds, τ1 and τ2, apply to the rows that it calls positive and negative.
    """
    return (positive >= 0.5) & (positive < for_positive) | (positive < 0.5) & (1 - positive < for_negative)


def rejected(positive: Array, thresholds: tuple[float, float]) -> Array:
    """`is_rejected` for many rows."""
    found: Array = plain(is_rejected)(positive, *thresholds)
    return found


def tune_thresholds(
    positive: Array, first_right: Array, second_right: Array, caution: float = 1.0
) -> tuple[float, float]:
    """The thresholds, in steps of 0.01, at which the first stage gains most rows over the second.

    Each gain counts `caution` standard errors less, since on a few hundred rows the largest is mostly
    luck. Among equals, the thresholds that reject fewest rows win.
    """
    gain = first_right.astype(int) - second_right
    accepted = np.array([~rejected(positive, (level, level)) for level in _GRID])
    best = []
    for side in (positive >= 0.5, positive < 0.5):
        rows = accepted & side
        merits = rows @ (gain + 1e-3 / len(gain)) - caution * np.sqrt(rows @ np.abs(gain))
        best.append(float(_GRID[merits.argmax()]))  # the strictest of those that accept the same rows
    return best[0], best[1]
