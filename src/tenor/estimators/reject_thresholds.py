"""Choosing the thresholds of the two-stage classifier's reject rule on a development set."""

import numpy as np

from tenor._utils.arrays import Array
from tenor.cascade.gate import is_rejected

_GRID = np.arange(100, 49, -1) / 100


def tune_thresholds(
    p_positive: Array, first_correct: Array, second_correct: Array, standard_errors: float = 1.0
) -> tuple[float, float]:
    """The thresholds, in steps of 0.01, at which the first stage gains most rows over the second.

    Each gain is lowered by `standard_errors`, since on a few hundred rows the largest is mostly
    noise. Among equals, the thresholds that reject fewest rows win.
    """
    gain = first_correct.astype(int) - second_correct
    accepted = np.array([~is_rejected(p_positive, threshold, threshold) for threshold in _GRID])

    def best_threshold(side: Array) -> float:
        rows = accepted & side
        lower_bounds = rows @ (gain + 1e-3 / len(gain)) - standard_errors * np.sqrt(rows @ np.abs(gain))
        return float(_GRID[lower_bounds.argmax()])  # the strictest of those that accept the same rows

    return best_threshold(p_positive >= 0.5), best_threshold(p_positive < 0.5)
