"""Choosing the thresholds of the two-stage classifier's reject rule on a development set."""

import numpy as np

from tenor._utils.arrays import Array
from tenor.cascade.gate import is_rejected

_GRID = np.arange(100, 49, -1) / 100


def tune_thresholds(
    positive: Array, first_right: Array, second_right: Array, caution: float = 1.0
) -> tuple[float, float]:
    """The thresholds, in steps of 0.01, at which the first stage gains most rows over the second.

    Each gain counts `caution` standard errors less, since on a few hundred rows the largest is mostly
    luck. Among equals, the thresholds that reject fewest rows win.
    """
    gain = first_right.astype(int) - second_right
    accepted = np.array([~is_rejected(positive, level, level) for level in _GRID])
    best = []
    for side in (positive >= 0.5, positive < 0.5):
        rows = accepted & side
        merits = rows @ (gain + 1e-3 / len(gain)) - caution * np.sqrt(rows @ np.abs(gain))
        best.append(float(_GRID[merits.argmax()]))  # the strictest of those that accept the same rows
    return best[0], best[1]
