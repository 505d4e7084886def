import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from tenor.evaluation.metrics import (
    Predictions,
    balanced_accuracy,
    calibration,
    measure,
    paired_gain,
    proportion,
)


def answered(labels, random, right=0.8):
    sentiments = np.where(random.random(len(labels)) < right, labels, random.integers(-1, 4, len(labels)))
    scores = np.where(sentiments == 1, -1, 1) * (sentiments >= 0) * random.random(len(labels))
    return Predictions(
        sentiments, scores, np.abs(scores), np.where(sentiments < 0, -1, random.integers(0, 2, len(labels)))
    )


def test_figures_equal_scikit_learn_s():
    random = np.random.default_rng(0)
    labels = random.choice([0, 1, 2, 3, -1], 600, p=[0.5, 0.2, 0.1, 0.1, 0.1])
    answers = answered(labels.clip(0), random)
    figures, usable, polar = measure(labels, answers), labels >= 0, (labels == 0) | (labels == 1)
    by_sign = np.select([answers.scores > 0, answers.scores < 0], [0, 1], 9)[polar]
    assert figures["accuracy"]["value"] == pytest.approx(
        metrics.accuracy_score(labels[polar], by_sign), abs=1e-4
    )
    expected = metrics.recall_score(labels[polar], by_sign, labels=[0, 1], average="macro")
    assert figures["balanced_accuracy"]["value"] == pytest.approx(expected, abs=1e-4)
    pair = labels[usable], answers.sentiments[usable]
    precisions, recalls, _, _ = metrics.precision_recall_fscore_support(*pair, labels=range(4))
    assert [entry["precision"]["value"] for entry in figures["classes"].values()] == pytest.approx(
        precisions, abs=1e-4
    )
    assert [entry["recall"]["value"] for entry in figures["classes"].values()] == pytest.approx(
        recalls, abs=1e-4
    )
    confusion = metrics.confusion_matrix(*pair, labels=[0, 1, 2, 3, -1])[:4]
    assert [list(row.values()) for row in figures["confusion"].values()] == confusion.tolist()
    assert figures["coverage"][-1]["share"] == 1
    assert sum(stage["share"] for stage in figures["stages"].values()) == pytest.approx(
        1 - figures["unanswered"] / figures["rows"], abs=1e-3
    )
    mistakes = figures["mistakes"]
    assert [entry["confidence"] for entry in mistakes] == sorted(
        (entry["confidence"] for entry in mistakes), reverse=True
    )
    assert all(labels[entry["row"] - 1] == 1 - answers.sentiments[entry["row"] - 1] for entry in mistakes)


def test_a_middling_rating_may_be_neutral_or_mixed():
    answers = Predictions(np.array([2, 3, 0]), np.full(3, 0.1), np.full(3, 0.5), np.zeros(3))
    figures = measure(np.array([3, 3, 3]), answers)
    assert figures["confusion"] == {"middle": {"positive": 1, "negative": 0, "middle": 2, "none": 0}}
    assert figures["accuracy"] is figures["balanced_accuracy"] is None


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (7, 10), (200, 200)])
def test_wilson_s_interval(right, rows):
    found = proportion(np.arange(rows) < right)
    assert (found["low"], found["high"]) == pytest.approx(
        binomtest(right, rows).proportion_ci(method="wilson"), abs=1e-4
    )


def test_intervals_cover_the_truth():
    random, labels, misses = np.random.default_rng(0), np.repeat([0, 1], [150, 30]), np.zeros(2)
    for _ in range(1000):
        luck = random.random(180)
        before, after = (np.where(luck < rate, 1, -1) * (1 - 2 * labels) for rate in (0.85, 0.9))
        found = balanced_accuracy(labels, after), paired_gain(labels, before, after)
        misses += [
            not entry["low"] <= truth <= entry["high"]
            for entry, truth in zip(found, (0.9, 0.05), strict=True)
        ]
    assert misses.max() <= 70


def test_calibration_error():
    found = calibration(np.array([0.95, 0.95, 1.0, 0.55]), np.array([True, False, True, True]))
    assert found["error"] == pytest.approx((0.9 + 0.45) / 4)
    assert [(entry["from"], entry["rows"]) for entry in found["bins"]] == [(0.5, 1), (0.9, 3)]
