"""Charts as inline SVG. They hold no text of the user's."""

import io
import re

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tenor.evaluation.metrics import Metrics, wilson_interval

# Told apart without colour vision too, by line and marker.
_STYLES = {"bad": ("#b4500a", "-", "v"), "good": ("#0b5fb0", "--", "o")}
_MIN_REVIEWS = 5


def time_chart(over_time: Metrics, indices: list[int], wide: bool) -> str:
    """The share of each period's reviews in the series at `indices`, with its interval."""
    figure = Figure(figsize=(6.4, 2.6) if wide else (3.2, 1.7))
    figure.subplots_adjust(*((0.08, 0.1, 0.96, 0.97) if wide else (0.15, 0.16, 0.91, 0.96)))
    axes, totals, tops = figure.subplots(), over_time["reviews"], [0.01]
    for index in indices:
        series = over_time["series"][index]
        colour, line, marker = _STYLES["bad" if series["kind"] == "complaint" or index == 0 else "good"]
        shares = [
            wilson_interval(count, total) if total >= _MIN_REVIEWS else None
            for count, total in zip(series["reviews"], totals, strict=True)
        ]
        value, low, high = (
            np.array([own[part] if own else np.nan for own in shares]) for part in ("value", "low", "high")
        )
        axes.fill_between(range(len(totals)), low, high, color=colour, alpha=0.16, linewidth=0)
        axes.plot(
            value,
            color=colour,
            linestyle=line,
            marker=marker,
            markersize=3,
            linewidth=1.2,
            label=series["theme"] if wide else None,
        )
        if any(shares):  # the wide intervals of thin periods may run off the top
            tops += [1.15 * np.nanmax(value), np.nanmedian(high)]
    ticks = np.unique(np.linspace(0, len(totals) - 1, 6 if wide else 3).round().astype(int))
    axes.set_xticks(ticks, [over_time["periods"][tick] for tick in ticks])
    axes.set_ylim(0, min(max(tops), 1.02))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if max(tops) > 0.03 else 1))
    axes.tick_params(labelsize=8, length=2)
    axes.spines[["top", "right"]].set_visible(False)
    if wide:
        axes.legend(frameon=False, fontsize=8, ncols=2)
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": str(indices)}),
        io.StringIO() as drawn,
    ):
        figure.savefig(
            drawn,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        )
        svg = drawn.getvalue()
    return re.sub(r"<defs>\s*<style.*?</defs>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
