"""Thresholds with a guarantee, and `tenor calibrate`."""

import json
import random

import numpy as np
import pytest
from scipy.stats import binom

import tenor
from tenor.model.model import cascade_of
from tenor.risk_control import learn_then_test
from tenor.second_stage.deferral import is_deferred
from tests.conftest import to_csv
from tests.test_user_training import JARGON, THINGS

PLAIN = {5: ["excellent", "wonderful", "perfect"], 1: ["terrible", "awful", "useless"]}


def allowed_breaks(trials):
    return binom.ppf(0.999, trials, learn_then_test.DELTA)


def population(rows, overconfidence, random):
    """Scores, and whether each one's sign is wrong."""
    logits = random.normal(3, 3, rows) * random.choice([1, -1], rows, p=[0.65, 0.35])
    return np.tanh(logits / 2).round(4), random.random(rows) < 0.002 + 1 / (
        1 + np.exp(np.abs(logits) / overconfidence)
    )


def broken_bounds(scores, wrong, rows, bound, trials):
    """How many calibrations on samples break each bound on all the rows, and the mean proportion answered."""
    random, breaks, answered = np.random.default_rng(1), np.zeros(2), []
    for _ in range(trials):
        pilot, sample = np.split(random.integers(len(scores), size=rows), [rows // 10])
        kept = ~is_deferred(
            scores, learn_then_test.bound_error(scores[pilot], scores[sample], wrong[sample], bound, 9)
        )
        breaks[0] += (wrong & kept).sum() > bound * kept.sum()
        answered.append(kept.mean())
        kept = ~is_deferred(scores, learn_then_test.bound_disagreement(scores[sample], wrong[sample], bound))
        breaks[1] += (wrong & kept).mean() > bound
    return breaks, np.mean(answered)


@pytest.mark.parametrize(
    ("rows", "bound", "overconfidence"), [(5000, 0.02, 1), (2500, 0.05, 1.5), (400, 0.1, 1)]
)
def test_bounds_hold_over_a_thousand_calibrations(rows, bound, overconfidence):
    breaks, answered = broken_bounds(
        *population(50_000, overconfidence, np.random.default_rng(0)), rows, bound, 1000
    )
    assert breaks.max() <= allowed_breaks(1000)
    assert answered > 0.3  # refusing everything would break no bound


def test_rows_needed():
    assert [learn_then_test.min_rows(bound, 0.025) for bound in (0.1, 0.05, 0.02, 0.01)] == [
        36,
        72,
        183,
        368,
    ]
    assert [learn_then_test.rows_for_power(bound, 0.025) for bound in (0.1, 0.05, 0.02, 0.01)] == [
        114,
        258,
        650,
        1303,
    ]
    assert learn_then_test.min_rows(0.01, 0.05) == 299


@pytest.mark.parametrize(("rows", "max_count"), [(1000, 4), (5000, 38), (20_000, 176)])
def test_how_many_disagreements_pass(rows, max_count):
    found = [
        learn_then_test.bound_disagreement(np.full(rows, 0.9), np.arange(rows) < count, 0.01)[0]
        for count in (max_count, max_count + 1)
    ]
    assert found[0] == 0 and found[1] > 0.9


def test_ties_stay_together():
    scores = np.array([0.3, -0.3, 0.2999, -0.2999, 1, 0])
    assert is_deferred(scores, (0.3, 0.3)).tolist() == [False, False, True, True, False, True]
    assert is_deferred(scores, (learn_then_test.NEVER, 0)).tolist() == [True, False, True, False, True, True]


def reviews(count, seed=0):
    """Four in five are plain. The others are in jargon that only the costly model knows."""
    draw = random.Random(seed)
    stars = draw.choices([5, 1], k=count)
    words = [draw.choice((JARGON if draw.random() < 0.2 else PLAIN)[rating]) for rating in stars]
    return ["The {} and the {} are {}.".format(*draw.sample(THINGS, 2), word) for word in words], stars


def costly(texts):
    return ["positive" if text.split()[-1][:-1] in JARGON[5] + PLAIN[5] else "negative" for text in texts]


def test_max_error_makes_a_queue(tmp_path):
    tenor.calibrate(*reviews(2000), max_error=0.02).save(tmp_path / "m.tenor")
    texts, stars = reviews(2000, 1)
    table = tenor.load(tmp_path / "m.tenor").score(texts)
    assert table.drop_columns("sentiment_note").equals(
        tenor.score(texts, "careful").drop_columns("sentiment_note")
    )
    kept = table["sentiment_note"].is_null().to_numpy()
    assert set(table["sentiment_note"].to_pylist()) == {None, "unsure"}
    assert 0.75 < kept.mean() < 0.97
    assert ((table["sentiment_score"].to_numpy() > 0) != (np.array(stars) == 5))[kept].mean() <= 0.02


def test_max_disagreement_and_fine_tuning():
    texts, deferral_rates = reviews(2000, 1)[0], []
    for adapt in (False, True):
        model = tenor.calibrate(reviews(1500)[0], max_disagreement=0.02, second=costly, adapt=adapt)
        table = model.score(texts, second=costly)
        assert (
            (table["sentiment_score"].to_numpy() > 0) != (np.array(costly(texts)) == "positive")
        ).mean() <= 0.02
        deferral_rates.append(table["sentiment_stage"].to_pylist().count("second") / len(texts))
    assert deferral_rates[1] < 0.02 < deferral_rates[0] < 0.25
    assert (model.card["calibration"]["adapted_on"], model.card["calibration"]["rows"]) == (500, 1000)


def test_budget_and_drift():
    model = tenor.calibrate(reviews(2000)[0], budget=0.1)
    assert model.score(reviews(2000, 1)[0])["sentiment_note"].to_pylist().count("unsure") == pytest.approx(
        200, abs=50
    )
    with pytest.warns(tenor.DriftWarning, match="calibrate again"):
        model.score([text for text in reviews(2000, 1)[0] if text.split()[-1][:-1] in JARGON[1]])
    with pytest.warns(tenor.DriftWarning, match="mode auto"):
        model.score(["Fine"], "fast")


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (200, {"max_error": 0.02}, "200 usable rows are too few. It takes at least 390"),
        (100, {"max_disagreement": 0.02, "second": costly}, "at least 149"),
        (500, {"max_disagreement": 0.02}, "second="),
        (500, {"max_disagreement": 0.02, "second": lambda texts: []}, "failed on most rows"),
        (500, {"budget": 10}, "between 0 and 1"),
        (500, {"budget": 0.1, "max_error": 0.1}, "one of"),
    ],
)
def test_what_cannot_be_certified(count, options, message):
    with pytest.raises(tenor.TenorError, match=message):
        tenor.calibrate(*reviews(count), **options)


def test_wrong_labels_certify_nothing():
    texts, stars = reviews(2000)
    with pytest.raises(tenor.TenorError, match="Nothing is certified"):
        tenor.calibrate(texts, stars[::-1], max_error=0.05)


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(to_csv([["text", "stars"], *zip(*reviews(1000), strict=True)]))
    second = "--second", "python:tests.test_calibrating:costly"
    words = "calibrate", "in.csv", "-o", "m.tenor", "--max-disagreement", 0.02, *second
    assert "Would send" in cli(*words, "--dry-run").err
    assert "Raise --max-calls" in cli(*words, "--max-calls", 10).error
    assert not (tmp_path / "m.tenor").exists()
    shown = cli(*words, "--label", "stars").out
    for part in ("accuracy of both", "<- chosen", "at most 2% of all rows", "saves"):
        assert part in shown
    assert b"costly" not in (tmp_path / "m.tenor").read_bytes()[:20_000]
    assert "unsure" in cli("score", "in.csv", "--model", "m.tenor").column("sentiment_note")
    figures = json.loads(cli("evaluate", "in.csv", "--model", "m.tenor", "--json", *second).out)
    assert figures["accuracy"]["value"] >= 0.98
    assert figures["stages"]["second"]["accuracy"]["value"] == 1


@pytest.mark.parametrize(
    "calibration",
    [None, {}, {"least_scores": [0.5, "x"]}, {"least_scores": [0, 0], "mode": [], "referred": 0, "rows": 1}],
)
def test_a_malformed_calibration_is_refused(tmp_path, calibration):
    model = tenor.Model(cascade_of(tenor.load()), {})
    model.card["calibration"] = calibration
    model.save(tmp_path / "m.tenor")
    with pytest.raises(tenor.ModelFileError, match="calibration is malformed"):
        tenor.load(tmp_path / "m.tenor")
