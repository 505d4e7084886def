"""The measure of accuracy that the recipe and the benchmarks share."""

import numpy as np

from recipes.corpora import Row


def balanced_accuracy(rows: list[Row], scores: np.ndarray) -> float:
    """In percent, on positive and negative rows, by the score's sign. Zero and NaN are wrong."""
    positive = np.array([row["label"] == "positive" for row in rows])
    return 50 * float((scores[positive] > 0).mean() + (scores[~positive] < 0).mean())
