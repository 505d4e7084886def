"""Sentiment and themes over time, and which of them are really rising or falling."""

import numpy as np

from tenor._utils.arrays import Array
from tenor.evaluation.metrics import Metrics, wilson_interval
from tenor.evaluation.significance import fisher, holm
from tenor.report.tally import tally

# The longest span, in days, that each unit serves.
_UNITS = {"day": 21, "week": 182, "month": 3 * 366, "quarter": 12 * 366, "year": np.inf}
_RECENT, _MAX_PERIODS = 4, 60


def _periods(days: Array) -> tuple[str, Array, list[str]]:
    """The unit, each review's period or -1, and the periods' names."""
    known = ~np.isnat(days)
    first, last = np.quantile(days[known].astype(int), (0.005, 0.995))
    unit = next(name for name, span in _UNITS.items() if last - first <= span)
    steps = days.astype("datetime64[D]" if unit in ("day", "week") else "datetime64[M]").astype(int)
    size, shift = {"week": (7, 3), "quarter": (3, 0), "year": (12, 0)}.get(
        unit, (1, 0)
    )  # weeks start on Monday
    numbers, indices = np.unique((steps[known] + shift) // size, return_inverse=True)
    starts = (
        (numbers * size - shift)
        .astype("datetime64[D]" if unit in ("day", "week") else "datetime64[M]")
        .astype(str)
    )
    names = [
        f"{start[:4]} Q{int(start[5:]) // 3 + 1}"
        if unit == "quarter"
        else start[:4]
        if unit == "year"
        else start
        for start in starts.tolist()
    ]
    periods = np.full(len(days), -1)
    periods[known] = indices
    return unit, periods, names


def _windows(sizes: Array) -> list[tuple[int, int, int]]:
    """What is tested: the periods from `start` up to `end`, against those from `since` up to `start`.

    Each recent period is set against the few before it, so that an old trend cannot hide a new one.
    """
    count, half = len(sizes), int(np.searchsorted(sizes.cumsum(), sizes.sum() / 2)) + 1
    # A last period with a handful of reviews does not use up a place.
    full = np.flatnonzero(sizes >= np.median(sizes) / 4)[-_RECENT:].tolist()
    windows = {(since, at, at + 1) for at in full for since in (0, max(at - _RECENT, 0))}
    return sorted(
        window for window in windows | {(0, full[0], count), (0, half, count)} if 0 < window[1] < window[2]
    )


def over_time(days: Array, judged: Array, distinct: Array, series: list[tuple[Metrics, Array]]) -> Metrics:
    """Each of `series` is a heading and its reviews. Shares count every row, and tests each text once."""
    unit, periods, names = _periods(np.where(judged, days, np.datetime64("NaT", "D")))
    members = [np.flatnonzero(judged), *(own for _, own in series)]
    counts, once = (tally(periods, len(names), members, counted) for counted in (judged, distinct))
    windows, changes = _windows(counts[0]), []
    if windows:
        inside = np.column_stack([once[:, start:end].sum(axis=1) for _, start, end in windows])
        before = np.column_stack([once[:, since:start].sum(axis=1) for since, start, _ in windows])
        p_values = fisher(inside[1:], inside[0], before[1:], before[0])
        for index in np.flatnonzero(holm(p_values).any(axis=1)):
            window = int(p_values[index].argmin())
            (since, start, end), own = windows[window], counts[1 + index]
            rising = (
                inside[1 + index, window] * before[0, window] > before[1 + index, window] * inside[0, window]
            )
            changes.append(
                series[index][0]
                | {
                    "series": int(index),
                    "direction": "rising" if rising else "falling",
                    "since": names[since],
                    "from": names[start],
                    "to": names[end - 1],
                    "share": wilson_interval(own[start:end].sum(), counts[0, start:end].sum()),
                    "share_before": wilson_interval(own[since:start].sum(), counts[0, since:start].sum()),
                    "p": float(f"{p_values[index, window]:.2g}"),
                }
            )
    shown = slice(-_MAX_PERIODS, None)
    return {
        "unit": unit,
        "periods": names[shown],
        "reviews": counts[0, shown].tolist(),
        "undated": int((judged & (periods < 0)).sum()),
        "series": [
            heading | {"reviews": own[shown].tolist()}
            for (heading, _), own in zip(series, counts[1:], strict=True)
        ],
        "changes": sorted(changes, key=lambda change: (change["direction"] != "rising", change["p"])),
    }
