"""The README's plot, from the last runs of `accuracy` and `speed`:  python -m benchmarks.plot"""

import json
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.common import RECORDS

# What each system learned from, by marker.
_TRAINING = {
    "o": ("trained on the seven review domains", ("tenor", "TF-IDF", "fastText")),
    "s": ("trained on other reviews", ("DistilBERT", "nlptown")),
    "^": ("a lexicon", ("VADER", "TextBlob")),
}
# Where a name goes, if not to the right of its point.
_LABEL_OFFSETS = {
    "tenor, careful": (-7, 0, "right"),
    "tenor, fast": (0, -12, "center"),
    "TF-IDF + LinearSVC": (0, -12, "center"),
    "VADER": (-7, 0, "right"),
}

if __name__ == "__main__":
    accuracy, speed = (json.loads((RECORDS / f"{name}.json").read_text()) for name in ("accuracy", "speed"))
    figure = Figure(figsize=(10, 4), layout="constrained")
    titles = {"reviews": "Seven review domains", "unseen domains": "Three domains that tenor never saw"}
    for axes, (group, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        for marker, (legend, prefixes) in _TRAINING.items():
            axes.plot([], [], marker, color="0.35", label=legend)
            for name in (name for name in accuracy[group] if name.startswith(prefixes)):
                point = speed["long"][name], accuracy[group][name]
                colour = "#0b5fb0" if name.startswith("tenor") else "0.35"
                right, up, side = _LABEL_OFFSETS.get(name, (7, 0, "left"))
                axes.plot(*point, marker, color=colour)
                axes.annotate(
                    name,
                    point,
                    (right, up),
                    textcoords="offset points",
                    ha=side,
                    va="center",
                    color=colour,
                    size=9,
                )
        axes.set(
            xscale="log", xlim=(0.005, 3000), title=title, xlabel="MB of long reviews a second, on one thread"
        )
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("balanced accuracy, %")
    figure.axes[1].legend(loc="lower right", frameon=False, fontsize=9)
    figure.savefig(Path(__file__).parents[1] / "docs" / "accuracy-speed.png", dpi=110)
