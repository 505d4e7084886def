"""Comparing products or other groups, without ranking small ones on noise."""

import numpy as np

from tenor._utils.arrays import Array
from tenor.evaluation.metrics import Metrics, wilson_interval
from tenor.evaluation.significance import fisher, holm
from tenor.report.tally import tally

MIN_REVIEWS, MAX_GROUPS = 30, 40
_MAX_APART = 3


def compare_groups(
    groups: list[str], judged: Array, distinct: Array, series: list[tuple[Metrics, Array]]
) -> Metrics:
    """`series` holds the negative reviews, the positive ones, and then each theme's."""
    # Spellings that differ only in case or spacing are one group.
    spellings: dict[str, str] = {}
    named = [spellings.setdefault(" ".join(name.casefold().split()), name.strip()) for name in groups]
    numbers = {name: index for index, name in enumerate(sorted(set(named) - {""}))}
    names, owners = list(numbers), np.array([numbers.get(name, -1) for name in named], int)
    sizes = np.bincount(owners[distinct & (owners >= 0)], minlength=len(names))
    large = np.argsort(-sizes, kind="stable")[: min(MAX_GROUPS, (sizes >= MIN_REVIEWS).sum())]
    # Every other review falls in one last group.
    indices = np.full(len(names) + 1, len(large))
    indices[large] = np.arange(len(large))
    members = [np.flatnonzero(judged), *(own for _, own in series)]
    counts, once = (
        tally(indices[owners], len(large) + 1, members, counted) for counted in (judged, distinct)
    )
    rest = once.sum(axis=1, keepdims=True) - once
    p_values, more = fisher(once, once[0], rest, rest[0])[:, :-1], (once * rest[0] > rest * once[0])[:, :-1]
    differs, apart = holm(p_values[1]), holm(p_values[3:]) & more[3:]
    compared = [
        {
            "name": names[group],
            "reviews": int(counts[0, index]),
            "negative": wilson_interval(counts[1, index], counts[0, index]),
            "positive": wilson_interval(counts[2, index], counts[0, index]),
            "verdict": ("worse" if more[1, index] else "better") if differs[index] else None,
            "sets_it_apart": [
                series[2 + theme][0]
                | {
                    "share": wilson_interval(counts[3 + theme, index], counts[0, index]),
                    "share_elsewhere": wilson_interval(
                        counts[3 + theme].sum() - counts[3 + theme, index], counts[0].sum() - counts[0, index]
                    ),
                }
                for kind in ("complaint", "praise")
                for theme in [
                    int(theme)
                    for theme in np.argsort(p_values[3:, index], kind="stable")
                    if apart[theme, index] and series[2 + theme][0]["kind"] == kind
                ][:_MAX_APART]
            ],
        }
        for index, group in enumerate(large)
    ]
    # Only groups that really differ from the rest are ranked. Between them stand the others, by size.
    standing = {"worse": 0, None: 1, "better": 2}
    compared.sort(
        key=lambda own: (standing[own["verdict"]], -own["negative"]["value"] if own["verdict"] else 0)
    )
    return {
        "compared": compared,
        "other_groups": len(names) - len(large),
        "other_reviews": int(counts[0, -1]),
        "names": named,
    }
