"""The reject rule of Nguyen et al. (section 2)."""

from typing import Any

from tenor._jit.decorators import inlined, plain
from tenor._utils.typing import Array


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
