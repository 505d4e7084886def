"""Telling real differences from noise, when many are tested."""

import numpy as np
from scipy.stats import hypergeom

from tenor._utils.arrays import Array

ALPHA = 0.05


def fisher(hits: Array, rows: Array, other_hits: Array, other_rows: Array) -> Array:
    """Two-sided exact p-values, by doubling a tail, that two shares are the same. The arguments broadcast."""
    hits, rows, other_hits, other_rows = np.broadcast_arrays(hits, rows, other_hits, other_rows)
    total, both = np.maximum(rows + other_rows, 1), hits + other_hits
    expected = both * rows / total
    # A difference within two standard errors can never pass, so it is not worth the exact sum.
    far = (hits - expected) ** 2 > 4 * expected * (1 - rows / total) * (1 - both / total)
    p_values, law = np.ones(hits.shape), hypergeom(total[far], both[far], rows[far])
    p_values[far] = 2 * np.where(hits[far] > expected[far], law.sf(hits[far] - 1), law.cdf(hits[far]))
    return p_values.clip(max=1)


def holm(p_values: Array) -> Array:
    """Holm's correction: the chance that any of those flagged is noise is at most RISK."""
    order = np.argsort(p_values, axis=None, kind="stable")
    flags = np.empty(p_values.size, bool)
    flags[order] = np.logical_and.accumulate(p_values.flat[order] * np.arange(p_values.size, 0, -1) <= ALPHA)
    return flags.reshape(p_values.shape)
