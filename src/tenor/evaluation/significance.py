"""Telling real differences from noise, when many are tested."""

import numpy as np
from scipy.stats import hypergeom

from tenor._utils.typing import Array

RISK = 0.05


def fisher(hits: Array, rows: Array, other_hits: Array, other_rows: Array) -> Array:
    """Two-sided exact p-values, by doubling a tail, that two shares are the same. The arguments broadcast."""
    hits, rows, other_hits, other_rows = np.broadcast_arrays(hits, rows, other_hits, other_rows)
    total, both = np.maximum(rows + other_rows, 1), hits + other_hits
    expected = both * rows / total
    # A difference within two standard errors can never pass, so it is not worth the exact sum.
    far = (hits - expected) ** 2 > 4 * expected * (1 - rows / total) * (1 - both / total)
    chances, law = np.ones(hits.shape), hypergeom(total[far], both[far], rows[far])
    chances[far] = 2 * np.where(hits[far] > expected[far], law.sf(hits[far] - 1), law.cdf(hits[far]))
    return chances.clip(max=1)


def real(chances: Array) -> Array:
    """Holm's correction: the chance that any of those flagged is noise is at most RISK."""
    order = np.argsort(chances, axis=None, kind="stable")
    flags = np.empty(chances.size, bool)
    flags[order] = np.logical_and.accumulate(chances.flat[order] * np.arange(chances.size, 0, -1) <= RISK)
    return flags.reshape(chances.shape)
