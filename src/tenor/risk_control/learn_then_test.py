"""Thresholds with a guarantee, by Learn then Test (Angelopoulos et al. 2021).

Candidates are fixed before any label is seen, and tested from strict to loose until one fails. A threshold
is the least distance of a score from 0 at which tenor answers a row itself.
"""

import math

import numpy as np
from scipy.stats import binom

from tenor._utils.arrays import Array

DELTA = 0.05  # the chance that a calibration's bound is false
NEVER = 2.0  # a threshold that no score reaches
# Even steps in log odds, so they are finest where scores crowd.
CANDIDATES = np.unique(np.tanh(np.linspace(0, 5.3, 213)).round(4))[::-1]


def fewest_rows(bound: float, delta: float) -> int:
    """Below this many, not even a spotless sample proves the bound."""
    return math.ceil(math.log(delta) / math.log1p(-bound))


def comfortable_rows(bound: float, delta: float) -> int:
    """From this many on, a test passes nine times in ten if the true rate is a quarter of the bound."""
    rows = np.arange(1, 6 * fewest_rows(bound, delta) + 20)
    allowed = binom.ppf(delta, rows, bound) - 1
    return int(rows[binom.cdf(allowed, rows, bound / 4) < 0.9].max() + 1)


def _reaching(strengths: Array) -> Array:
    """For each candidate, how many of `strengths` reach it."""
    return np.asarray(len(strengths) - np.searchsorted(np.sort(strengths), CANDIDATES - 1e-9))


def _last_passed(p_values: Array, delta: float, start: int = 0) -> float:
    passed = int(np.append(p_values[start:] > delta, True).argmax())
    return float(CANDIDATES[start + passed - 1]) if passed else NEVER


def bound_error(
    planning: Array, scores: Array, wrong: Array, bound: float, scale: float
) -> tuple[float, float]:
    """Each side's threshold, at which the rows answered are wrong at most `bound` of the time.

    `planning` holds scores of other rows, one for each `scale` of these. They choose where testing starts:
    too strict a start accepts too few rows to pass.
    """
    found = []
    for side in (1, -1):
        own, expected = side * scores > 0, _reaching(side * planning[side * planning > 0]) * scale
        wanted = max(
            min(comfortable_rows(bound, DELTA / 2), expected[-1] / 2), 1.25 * fewest_rows(bound, DELTA / 2)
        )
        start = min(int(np.searchsorted(expected, wanted)), len(CANDIDATES) - 1)
        p_values = binom.cdf(_reaching(side * scores[own & wrong]), _reaching(side * scores[own]), bound)
        found.append(_last_passed(p_values, DELTA / 2, start))
    return found[0], found[1]


def bound_disagreement(scores: Array, differs: Array, bound: float) -> tuple[float, float]:
    """The threshold at which at most `bound` of all rows get an answer unlike the other model's."""
    level = _last_passed(
        binom.cdf(_reaching(np.abs(scores[differs & (scores != 0)])), len(scores), bound), DELTA
    )
    return level, level


def spend_budget(scores: Array, budget: float) -> tuple[float, float]:
    """The threshold that refers the share nearest to `budget`. A score of 0 is always referred."""
    levels = np.append(np.unique(np.abs(scores[scores != 0])), NEVER)
    shares = np.searchsorted(np.sort(np.abs(scores)), levels) / len(scores)
    level = float(levels[np.abs(shares - budget).argmin()])
    return level, level
