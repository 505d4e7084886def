"""Significance tests, with a correction for multiple comparisons."""

import numpy as np
from scipy.stats import hypergeom

from tenor._utils.arrays import Array

ALPHA = 0.05


def fisher(hits: Array, rows: Array, other_hits: Array, other_rows: Array) -> Array:
    """Fisher's exact test of two proportions: two-sided p-values, by doubling a tail. Arguments broadcast."""
    hits, rows, other_hits, other_rows = np.broadcast_arrays(hits, rows, other_hits, other_rows)
    total, total_hits = np.maximum(rows + other_rows, 1), hits + other_hits
    expected = total_hits * rows / total
    # A difference within two standard errors can never pass, so it is not worth the exact sum.
    worth_testing = (hits - expected) ** 2 > 4 * expected * (1 - rows / total) * (1 - total_hits / total)
    p_values, null = (
        np.ones(hits.shape),
        hypergeom(total[worth_testing], total_hits[worth_testing], rows[worth_testing]),
    )
    observed = hits[worth_testing]
    p_values[worth_testing] = 2 * np.where(
        observed > expected[worth_testing], null.sf(observed - 1), null.cdf(observed)
    )
    return p_values.clip(max=1)


def holm(p_values: Array) -> Array:
    """Which tests are significant by Holm's method, at a family-wise error rate of ALPHA."""
    order = np.argsort(p_values, axis=None, kind="stable")
    significant = np.empty(p_values.size, bool)
    significant[order] = np.logical_and.accumulate(
        p_values.flat[order] * np.arange(p_values.size, 0, -1) <= ALPHA
    )
    return significant.reshape(p_values.shape)
