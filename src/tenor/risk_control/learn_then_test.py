"""Thresholds with a guarantee, by Learn then Test (Angelopoulos et al. 2021).

Candidates are fixed before any label is seen, and tested from strict to loose until one fails, which
is fixed-sequence testing. A threshold is the minimum distance of a score from 0 at which tenor answers a
row itself.
"""

import math

import numpy as np
from scipy.stats import binom

from tenor._utils.arrays import Array

DELTA = 0.05  # the probability that a certified bound is false
NEVER = 2.0  # a threshold that no score reaches
# Even steps in log odds, so they are finest where scores crowd.
CANDIDATES = np.unique(np.tanh(np.linspace(0, 5.3, 213)).round(4))[::-1]


def min_rows(bound: float, delta: float) -> int:
    """Below this many, not even a sample without errors proves the bound."""
    return math.ceil(math.log(delta) / math.log1p(-bound))


def rows_for_power(bound: float, delta: float) -> int:
    """From this many on, the test has a power of 0.9 if the true rate is a quarter of the bound."""
    rows = np.arange(1, 6 * min_rows(bound, delta) + 20)
    allowed = binom.ppf(delta, rows, bound) - 1
    return int(rows[binom.cdf(allowed, rows, bound / 4) < 0.9].max() + 1)


def _accepted_counts(magnitudes: Array) -> Array:
    """For each candidate, how many of `magnitudes` reach it."""
    return np.asarray(len(magnitudes) - np.searchsorted(np.sort(magnitudes), CANDIDATES - 1e-9))


def _last_passed(p_values: Array, delta: float, start: int = 0) -> float:
    """The loosest candidate before the first whose test fails, testing from `start`."""
    passed = int(np.append(p_values[start:] > delta, True).argmax())
    return float(CANDIDATES[start + passed - 1]) if passed else NEVER


def bound_error(
    pilot_scores: Array, scores: Array, wrong: Array, bound: float, rows_per_pilot: float
) -> tuple[float, float]:
    """Each side's threshold, at which the error on the rows answered is at most `bound`.

    `pilot_scores` are of other rows, one for each `rows_per_pilot` of these. They choose where testing
    starts: too strict a start accepts too few rows to pass.
    """
    delta = DELTA / 2  # Bonferroni's correction for the two sides

    def threshold_for(sign: int) -> float:
        pilot = sign * pilot_scores
        expected_counts = _accepted_counts(pilot[pilot > 0]) * rows_per_pilot
        start_count = max(
            min(rows_for_power(bound, delta), expected_counts[-1] / 2), 1.25 * min_rows(bound, delta)
        )
        start = min(int(np.searchsorted(expected_counts, start_count)), len(CANDIDATES) - 1)
        on_side = sign * scores > 0
        errors, accepted = (
            _accepted_counts(sign * scores[on_side & wrong]),
            _accepted_counts(sign * scores[on_side]),
        )
        return _last_passed(binom.cdf(errors, accepted, bound), delta, start)

    return threshold_for(1), threshold_for(-1)


def bound_disagreement(scores: Array, differs: Array, bound: float) -> tuple[float, float]:
    """The threshold at which at most `bound` of all rows get an answer unlike the other model's."""
    disagreements = _accepted_counts(np.abs(scores[differs & (scores != 0)]))
    threshold = _last_passed(binom.cdf(disagreements, len(scores), bound), DELTA)
    return threshold, threshold


def meet_budget(scores: Array, budget: float) -> tuple[float, float]:
    """The threshold whose deferral rate is nearest to `budget`. A score of 0 is always deferred."""
    thresholds = np.append(np.unique(np.abs(scores[scores != 0])), NEVER)
    deferral_rates = np.searchsorted(np.sort(np.abs(scores)), thresholds) / len(scores)
    threshold = float(thresholds[np.abs(deferral_rates - budget).argmin()])
    return threshold, threshold
