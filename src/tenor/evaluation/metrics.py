"""How good a table of answers is, given the rows' labels. Every figure is plain data, fit for JSON."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenor._utils.arrays import Array
from tenor.cascade.records import STAGES
from tenor.evaluation.labels import UNUSABLE
from tenor.stages.heads import MIXED, NEGATIVE, NEUTRAL, POSITIVE, SENTIMENTS

Metrics = dict[str, Any]

_Z = 1.959964  # every interval is at 95%
_BINS = 10
_COVERAGES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)


class Predictions(NamedTuple):
    """A row without an answer has the sentiment and stage -1, and a score of 0. A missing confidence is 0."""

    sentiments: Array
    scores: Array
    confidences: Array
    stages: Array


def predictions_of(table: pa.Table) -> Predictions:
    def indices(column: str, values: tuple[str, ...]) -> Any:
        return pc.index_in(table[column], pa.array(values)).fill_null(-1).to_numpy()

    scores, confidences = (
        table[f"sentiment_{name}"].fill_null(0).to_numpy() for name in ("score", "confidence")
    )
    return Predictions(
        indices("sentiment", SENTIMENTS), scores, confidences, indices("sentiment_stage", STAGES)
    )


def _estimate(value: float, low: float, high: float) -> Metrics:
    return {"value": round(float(value), 4), "low": round(float(low), 4), "high": round(float(high), 4)}


def proportion(flags: Array) -> Metrics | None:
    return wilson_interval(flags.sum(), len(flags))


def wilson_interval(count: Any, rows: Any) -> Metrics | None:
    """The proportion `count / rows`, with Wilson's score interval. None for no rows."""
    if not rows:
        return None
    value, shrinkage = count / rows, _Z**2 / rows
    centre = value + shrinkage / 2
    half_width = np.sqrt(shrinkage * value * (1 - value) + shrinkage**2 / 4)
    return _estimate(
        value, max((centre - half_width) / (1 + shrinkage), 0), (centre + half_width) / (1 + shrinkage)
    )


def right_sign(labels: Array, scores: Array) -> Array:
    """Whether each score is on its label's side. No answer is wrong."""
    return np.where(labels == POSITIVE, scores > 0, scores < 0)


def balanced_accuracy(labels: Array, scores: Array) -> Metrics | None:
    """The mean of the two sides' recall. Its interval joins theirs (Newcombe 1998)."""
    correct = right_sign(labels, scores)
    positive, negative = (proportion(correct[labels == side]) for side in (POSITIVE, NEGATIVE))
    if not positive or not negative:
        return None
    value = np.mean([correct[labels == side].mean() for side in (POSITIVE, NEGATIVE)])
    below, above = (
        np.hypot(positive[end] - positive["value"], negative[end] - negative["value"]) / 2
        for end in ("low", "high")
    )
    return _estimate(value, max(value - below, 0), min(value + above, 1))


def paired_gain(labels: Array, before: Array, after: Array) -> Metrics:
    """How much higher the balanced accuracy of the scores `after` is, on the same rows."""
    changes = right_sign(labels, after).astype(int) - right_sign(labels, before)
    sides = [changes[labels == side] for side in (POSITIVE, NEGATIVE)]
    value = float(np.mean([side.mean() for side in sides]))
    # Half a row won and half a row lost are added (Agresti and Min 2005), so that few rows prove little.
    half_width = _Z * np.sqrt(sum((side.var() + 1 / len(side)) / len(side) for side in sides)) / 2
    return _estimate(value, max(value - half_width, -1), min(value + half_width, 1))


def calibration(confidences: Array, correct: Array) -> Metrics:
    """The expected calibration error, and the bins of confidence that it sums."""
    indices = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    bins = [
        {
            "from": index / _BINS,
            "rows": int(in_bin.sum()),
            "confidence": round(float(confidences[in_bin].mean()), 4),
            "right": round(float(correct[in_bin].mean()), 4),
        }
        for index in range(_BINS)
        if (in_bin := indices == index).any()
    ]
    error = np.abs(np.bincount(indices, confidences - correct)).sum() / max(len(correct), 1)
    return {"error": round(float(error), 4), "bins": bins}


def _coverage(confidences: Array, correct: Array) -> list[Metrics]:
    """The error left when only the most confident rows are kept."""
    if not len(correct):
        return []
    thresholds = np.unique(np.quantile(confidences, 1 - np.array(_COVERAGES), method="lower"))
    points = []
    for threshold in thresholds[::-1]:
        kept = confidences >= threshold
        coverage, error = round(float(kept.mean()), 4), proportion(~correct[kept])
        points.append({"confidence": float(threshold), "share": coverage, "error": error})
    return points


def _classes(labels: Array, predicted: Array) -> tuple[Array, dict[int, str]]:
    """The predicted sentiments as the labels' classes, and those classes' names."""
    middles = [code for code in (NEUTRAL, MIXED) if (labels == code).any()]
    if len(middles) == 2:
        return predicted, dict(enumerate(SENTIMENTS))
    # Labels with one middle class, such as three stars, do not tell neutral from mixed.
    middle = middles[0] if middles else NEUTRAL
    names = {POSITIVE: "positive", NEGATIVE: "negative", middle: "middle"}
    return np.where(predicted >= NEUTRAL, middle, predicted), names


def measure(labels: Array, answers: Predictions, mistakes: int = 10) -> Metrics:
    """Accuracies are two-way, by the score's sign; the rest go by `sentiment`. Rows count from 1."""
    rows = np.flatnonzero(labels != UNUSABLE)
    labels, answers = labels[rows], Predictions(*(column[rows] for column in answers))
    polar, answered = labels < NEUTRAL, answers.sentiments >= 0
    sign_correct = right_sign(labels, answers.scores)
    predicted, names = _classes(labels, answers.sentiments)
    correct = predicted == labels
    has_confidence = answers.confidences > 0
    wrong = np.flatnonzero(polar & answered & (predicted < NEUTRAL) & ~correct)
    return {
        "rows": len(rows),
        "unanswered": int((~answered).sum()),
        "accuracy": proportion(sign_correct[polar]),
        "balanced_accuracy": balanced_accuracy(labels, answers.scores),
        "classes": {
            name: {
                "rows": int((labels == code).sum()),
                "precision": proportion(correct[predicted == code]),
                "recall": proportion(correct[labels == code]),
            }
            for code, name in names.items()
            if (labels == code).any()
        },
        "confusion": {
            name: {
                predicted_name: int((predicted[labels == code] == other).sum())
                for other, predicted_name in (names | {-1: "none"}).items()
            }
            for code, name in names.items()
            if (labels == code).any()
        },
        "calibration": calibration(answers.confidences[has_confidence], correct[has_confidence]),
        "coverage": _coverage(answers.confidences[has_confidence], correct[has_confidence]),
        "stages": {
            name: {
                "share": round(float(in_stage.mean()), 4),
                "accuracy": proportion(sign_correct[in_stage & polar]),
            }
            for stage, name in enumerate(STAGES)
            if (in_stage := answers.stages == stage).any()
        },
        "mistakes": [
            {
                "row": int(rows[index]) + 1,
                "label": SENTIMENTS[labels[index]],
                "sentiment": SENTIMENTS[answers.sentiments[index]],
                "confidence": float(answers.confidences[index]),
            }
            for index in wrong[np.argsort(-answers.confidences[wrong], kind="stable")][:mistakes]
        ],
    }
