"""The reject rule of Nguyen et al. (section 2), and choosing its thresholds."""

import numpy as np

from tenor.jit import Array

_GRID = np.arange(100, 49, -1) / 100


def rejected(positive: Array, thresholds: tuple[float, float]) -> Array:
    """Which rows the first stage passes on, given its P(positive).

    The thresholds, τ1 and τ2, apply to the rows that it calls positive and negative.
    """
    return np.where(positive >= 0.5, positive < thresholds[0], 1 - positive < thresholds[1])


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
