"""How well the opinions that were found match the labelled ones."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from recipes.opinions.annotations import Annotated, Annotation, Span
from tenor.opinions.tags import NEGATIVE, OTHER

Found = list[list[Annotation]]
# What must be exactly right, beside the polarity. An opinion that lacks it is left out.
EXACT: dict[str, Callable[[Annotation], object]] = {
    "target": lambda opinion: opinion.target,
    "phrase": lambda opinion: opinion.phrase,
    "triplet": lambda opinion: opinion.phrase and (opinion.target, opinion.phrase),
}


def exact_f1(rows: list[Annotated], found: Found, part: str) -> float:
    """Micro-F1, in percent, over the positive and negative opinions."""

    def items(opinions_by_row: Iterable[list[Annotation]]) -> set:
        return {
            (row, EXACT[part](opinion), opinion.polarity)
            for row, opinions in enumerate(opinions_by_row)
            for opinion in opinions
            if EXACT[part](opinion) and opinion.polarity != OTHER
        }

    labelled, returned = items(row.opinions for row in rows), items(found)
    return 200 * len(labelled & returned) / (len(labelled) + len(returned))


def _overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and one[0] < other[1] and other[0] < one[1])


def phrases_overlap(one: Annotation, other: Annotation) -> bool:
    return _overlap(one.phrase, other.phrase)


def spans_overlap(one: Annotation, other: Annotation) -> bool:
    """Their phrases overlap, or their targets do."""
    return phrases_overlap(one, other) or _overlap(one.target, other.target)


class Complaints(NamedTuple):
    real: int  # of those returned
    returned: int
    found: int  # of those labelled
    labelled: int

    @property
    def precision(self) -> float:
        return 100 * self.real / self.returned

    @property
    def recall(self) -> float:
        return 100 * self.found / self.labelled


def count_complaints(
    rows: list[Annotated], found: Found, match: Callable[[Annotation, Annotation], bool] = spans_overlap
) -> Complaints:
    real, recalled = [], []
    for row, opinions in zip(rows, found, strict=True):
        labelled, returned = (
            [own for own in side if own.polarity == NEGATIVE] for side in (row.opinions, opinions)
        )
        real += [any(match(own, other) for other in labelled) for own in returned]
        recalled += [any(match(own, other) for other in returned) for own in labelled]
    return Complaints(sum(real), len(real), sum(recalled), len(recalled))
