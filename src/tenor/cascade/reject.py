"""The reject rule of Nguyen et al. (section 2), and choosing its thresholds."""

import numpy as np

from tenor.jit import Array

_GRID = np.arange(100, 49, -1) / 100


def rejected(positive: Array, thresholds: tuple[float, float]) -> Array:
    """Which rows the first stage passes on, given its P(positive).

    The thresholds, τ1 and τ2, apply to the rows that it calls positive and negative.
    """
    return np.where(positive >= 0.5, positive < thresholds[0], 1 - positive < thresholds[1])


def tune_thresholds(positive: Array, first_right: Array, second_right: Array) -> tuple[float, float]:
    """The thresholds, in steps of 0.01, that get most rows right; among equals, those that reject fewest."""
    gain = first_right.astype(int) - second_right
    accepted = np.array([~rejected(positive, (level, level)) for level in _GRID])
    # Each side is a problem of its own. Of thresholds that accept the same rows, the strictest comes first.
    merits = (
        (accepted & side) @ (gain + 0.5 / (len(gain) + 1)) for side in (positive >= 0.5, positive < 0.5)
    )
    tau1, tau2 = (float(_GRID[merit.argmax()]) for merit in merits)
    return tau1, tau2
