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
    def places(column: str, values: tuple[str, ...]) -> Any:
        return pc.index_in(table[column], pa.array(values)).fill_null(-1).to_numpy()

    scores, confidences = (
        table[f"sentiment_{name}"].fill_null(0).to_numpy() for name in ("score", "confidence")
    )
    return Predictions(
        places("sentiment", SENTIMENTS), scores, confidences, places("sentiment_stage", STAGES)
    )


def _estimate(value: float, low: float, high: float) -> Metrics:
    return {"value": round(float(value), 4), "low": round(float(low), 4), "high": round(float(high), 4)}


def proportion(flags: Array) -> Metrics | None:
    return wilson_interval(flags.sum(), len(flags))


def wilson_interval(count: Any, rows: Any) -> Metrics | None:
    """With Wilson's interval. None for no rows."""
    if not rows:
        return None
    value, spread = count / rows, _Z**2 / rows
    centre, reach = value + spread / 2, np.sqrt(spread * value * (1 - value) + spread**2 / 4)
    return _estimate(value, max((centre - reach) / (1 + spread), 0), (centre + reach) / (1 + spread))


def right_sign(labels: Array, scores: Array) -> Array:
    """Whether each score is on its label's side. No answer is wrong."""
    return np.where(labels == POSITIVE, scores > 0, scores < 0)


def balanced_accuracy(labels: Array, scores: Array) -> Metrics | None:
    """The mean of the two sides' recall. Its interval joins theirs (Newcombe 1998)."""
    right = right_sign(labels, scores)
    first, second = (proportion(right[labels == side]) for side in (POSITIVE, NEGATIVE))
    if not first or not second:
        return None
    value = np.mean([right[labels == side].mean() for side in (POSITIVE, NEGATIVE)])
    below, above = (
        np.hypot(first[end] - first["value"], second[end] - second["value"]) / 2 for end in ("low", "high")
    )
    return _estimate(value, max(value - below, 0), min(value + above, 1))


def paired_gain(labels: Array, before: Array, after: Array) -> Metrics:
    """How much higher the balanced accuracy of the scores `after` is, on the same rows."""
    changes = right_sign(labels, after).astype(int) - right_sign(labels, before)
    sides = [changes[labels == side] for side in (POSITIVE, NEGATIVE)]
    value = float(np.mean([side.mean() for side in sides]))
    # Half a row won and half a row lost are added (Agresti and Min 2005), so that few rows prove little.
    reach = _Z * np.sqrt(sum((side.var() + 1 / len(side)) / len(side) for side in sides)) / 2
    return _estimate(value, max(value - reach, -1), min(value + reach, 1))


def calibration(confidences: Array, right: Array) -> Metrics:
    """The expected calibration error, and the bins of confidence that it sums."""
    places = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    bins = [
        {
            "from": place / _BINS,
            "rows": int(inside.sum()),
            "confidence": round(float(confidences[inside].mean()), 4),
            "right": round(float(right[inside].mean()), 4),
        }
        for place in range(_BINS)
        if (inside := places == place).any()
    ]
    error = np.abs(np.bincount(places, confidences - right)).sum() / max(len(right), 1)
    return {"error": round(float(error), 4), "bins": bins}


def _coverage(confidences: Array, right: Array) -> list[Metrics]:
    """The error left when only the most confident rows are kept."""
    least: Any = (
        np.unique(np.quantile(confidences, 1 - np.array(_COVERAGES), method="lower")) if len(right) else []
    )
    return [
        {"confidence": float(level), "share": round(float(kept.mean()), 4), "error": proportion(~right[kept])}
        for level in least[::-1]
        for kept in [confidences >= level]
    ]


def _classes(labels: Array, given: Array) -> tuple[Array, dict[int, str]]:
    """The answers as the labels' classes, and those classes' names."""
    names, middles = (
        dict(enumerate(SENTIMENTS)),
        [code for code in (NEUTRAL, MIXED) if (labels == code).any()],
    )
    if len(middles) == 2:
        return given, names
    # Labels with one middle class, such as three stars, do not tell neutral from mixed.
    middle = middles[0] if middles else NEUTRAL
    return np.where(given >= NEUTRAL, middle, given), {
        POSITIVE: "positive",
        NEGATIVE: "negative",
        middle: "middle",
    }


def measure(labels: Array, answers: Predictions, mistakes: int = 10) -> Metrics:
    """Accuracies are two-way, by the score's sign; the rest go by `sentiment`. Rows count from 1."""
    rows = np.flatnonzero(labels != UNUSABLE)
    labels, answers = labels[rows], Predictions(*(column[rows] for column in answers))
    polar, answered = labels < NEUTRAL, answers.sentiments >= 0
    signed, (given, names) = right_sign(labels, answers.scores), _classes(labels, answers.sentiments)
    right, rated = given == labels, answers.confidences > 0
    wrong = np.flatnonzero(polar & answered & (given < NEUTRAL) & ~right)
    return {
        "rows": len(rows),
        "unanswered": int((~answered).sum()),
        "accuracy": proportion(signed[polar]),
        "balanced_accuracy": balanced_accuracy(labels, answers.scores),
        "classes": {
            name: {
                "rows": int((labels == code).sum()),
                "precision": proportion(right[given == code]),
                "recall": proportion(right[labels == code]),
            }
            for code, name in names.items()
            if (labels == code).any()
        },
        "confusion": {
            name: {
                said: int((given[labels == code] == other).sum())
                for other, said in (names | {-1: "none"}).items()
            }
            for code, name in names.items()
            if (labels == code).any()
        },
        "calibration": calibration(answers.confidences[rated], right[rated]),
        "coverage": _coverage(answers.confidences[rated], right[rated]),
        "stages": {
            name: {"share": round(float(own.mean()), 4), "accuracy": proportion(signed[own & polar])}
            for stage, name in enumerate(STAGES)
            if (own := answers.stages == stage).any()
        },
        "mistakes": [
            {
                "row": int(rows[at]) + 1,
                "label": SENTIMENTS[labels[at]],
                "sentiment": SENTIMENTS[answers.sentiments[at]],
                "confidence": float(answers.confidences[at]),
            }
            for at in wrong[np.argsort(-answers.confidences[wrong], kind="stable")][:mistakes]
        ],
    }
