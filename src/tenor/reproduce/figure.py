"""Figure 1 of Sadamitsu et al., as a picture."""

import io

from matplotlib.figure import Figure

from tenor.reproduce.hcrf import Curve


def draw(curve: Curve) -> bytes:
    """A PNG."""
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(curve.states, curve.accuracy, "o-", color="black")
    left.set(xlabel="states", ylabel="accuracy, %")
    right.plot(curve.states, curve.wrong_perplexity, "s--", label="under the wrong label")
    right.plot(curve.states, curve.true_perplexity, "o-", label="under the right label")
    right.set(xlabel="states", ylabel="held-out perplexity")
    right.legend(frameon=False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
