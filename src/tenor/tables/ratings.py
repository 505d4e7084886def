"""Columns that are named like a review's rating, but hold something else."""

import re
from collections.abc import Iterable, Sequence
from statistics import median

_NUMBER = re.compile(r"\s*-?\d{1,15}(?:[.,]\d+)?")
# Fewer rows than this may repeat their product's rating by chance.
_MIN_REPEATS = 5
# Fewer values than this above any usual scale may be a total, or codes for "no answer".
_MAX_RATING, _MIN_OUTLIERS = 10, 4


def _is_constant_within(groups: Sequence[str], cells: Sequence[str]) -> bool:
    pairs = [(group, cell) for group, cell in zip(groups, cells, strict=True) if group and cell]
    count = len({group for group, _ in pairs})
    return len(set(pairs)) == count <= len(pairs) - _MIN_REPEATS


def why_not_ratings(cells: Sequence[str], groupings: Iterable[Sequence[str]]) -> str | None:
    """What the cells seem to be, if not each review's rating. A grouping names each row's product."""
    numbers = {
        cell: float(found[0].replace(",", ".")) for cell in set(cells) if (found := _NUMBER.match(cell))
    }
    values = set(numbers.values())
    if not all(value.is_integer() for value in values):
        one_product = ["all"] * len(cells)
        if any(_is_constant_within(groups, cells) for groups in (one_product, *groupings)):
            return "a product's average"
        return None
    if sum(value > _MAX_RATING for value in values) < _MIN_OUTLIERS:
        return None
    # Ratings out of 100 fill their scale, whereas counts are mostly small and have a long tail.
    tail = sorted(values)[-2]  # the largest may be a total
    is_skewed = 5 * median(numbers[cell] for cell in cells if cell in numbers) < tail
    return "a count of votes" if is_skewed else None
