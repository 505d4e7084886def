"""The bundled model and the readers on real data, where that is at hand."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import tenor
from benchmarks.opinions import bundled, negative_reviews
from benchmarks.report import PLANTED, false_alarms, flagged
from recipes import corpora
from recipes.measures import balanced_accuracy
from recipes.opinions import annotations, measures
from tenor.evaluation.metrics import predictions_of
from tests.conftest import SHARED, needs_shared
from tests.test_calibrating import allowed_breaks, broken_bounds

pytestmark = needs_shared


@pytest.mark.parametrize(
    ("name", "rows", "column", "read"),
    [
        (
            "appstore_danish_cp1252.csv",
            249,
            "review",
            partial(pd.read_csv, encoding="cp1252"),
        ),
        ("amazon_alexa_bom.tsv", 3150, "verified_reviews", pd.read_table),
        ("google_play_signal.xlsx", 180, "content", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_real_exports_keep_their_rows_and_letters(cli, name, rows, column, read):
    path = SHARED / "real_files" / name
    run, expected = cli("score", path, "--verbatim"), read(path, dtype=str, keep_default_na=False)
    assert len(expected) == rows
    assert run.theirs == [list(expected.columns), *expected.to_numpy().tolist()]
    assert f"Scored the text in {column!r}" in run.err


@pytest.mark.parametrize(("name", "floor"), [("memd", 67), ("dmaste", 60)])
def test_the_opinions_targets(name, floor):
    rows = annotations.public(corpora.DATA, name, "test")
    assert measures.exact_f1(rows, bundled(name, [row.text for row in rows]), "target") >= floor


def test_the_complaints_of_unseen_domains():
    rows = annotations.model_labelled(corpora.DATA, *corpora.UNSEEN)
    counts = measures.count_complaints(rows, bundled("unseen", [row.text for row in rows]))
    assert counts.precision >= 85
    assert counts.recall >= 67


def test_negative_reviews_of_events_get_a_complaint():
    for name, target in (("insurance", "claim"), ("apps_stars", "account")):
        covered, count, targets = negative_reviews(corpora.DATA, name, bundled)
        assert covered >= 0.85 * count
        assert target in targets


def test_the_opinion_labels_fit_their_reviews_and_only_the_test_set_has_test_rows():
    for name in (*annotations.training_domains(), *annotations.VALIDATION):
        training = {row["text"] for row in corpora.read(corpora.DATA, name, "train")}
        for row in annotations.model_labelled(corpora.DATA, name):
            assert row.text in training
            assert all(0 <= own.phrase[0] < own.phrase[1] <= len(row.text) for own in row.opinions)


@pytest.mark.parametrize(
    ("mode", "names", "floor"),
    [
        ("fast", corpora.REVIEWS, 91.5),
        ("fast", corpora.SHORT, 76),
        ("auto", corpora.REVIEWS, 93),
        ("auto", corpora.SHORT, 82),
    ],
)
def test_accuracy(mode, names, floor):
    found = []
    for name in names:
        rows = [row for row in corpora.read(corpora.DATA, name, "test") if row["label"] != "neutral"]
        found.append(
            balanced_accuracy(
                rows, tenor.score([row["text"] for row in rows], mode)["sentiment_score"].to_numpy()
            )
        )
    assert np.mean(found) >= floor


def unknown_share(names, shortest):
    texts = [
        row["text"]
        for name in names
        for row in corpora.read(corpora.DATA, name, "test")
        if len(row["text"]) >= shortest
    ]
    return tenor.score(texts)["sentiment_note"].to_pylist().count("unknown_language") / len(texts)


def test_languages():
    assert min(unknown_share([name], 50) for name in corpora.FOREIGN) >= 0.95
    assert unknown_share([*corpora.REVIEWS, *corpora.SHORT], 0) <= 0.005


def test_no_test_row_reaches_training():
    training = corpora.training_rows(corpora.DATA)
    assert {row["split"] for rows in training.values() for row in rows} == {"train", "dev"}
    tested = {row["text"] for name in training for row in corpora.read(corpora.DATA, name, "test")}
    assert not [
        row["text"]
        for rows in training.values()
        for row in rows
        if row["text"] in tested and len(row["text"]) > 80
    ]


def test_bounds_hold_on_real_rows():
    rows = [
        row
        for name in corpora.REVIEWS
        for row in corpora.read(corpora.DATA, name, "test")
        if row["label"] != "neutral"
    ]
    scores = predictions_of(tenor.score([row["text"] for row in rows], "careful")).scores
    wrong = (scores > 0) != [row["label"] == "positive" for row in rows]
    breaks, answered = broken_bounds(scores, wrong, 5000, 0.02, 1000)
    assert breaks.max() <= allowed_breaks(1000)
    assert answered > 0.7


def test_a_planted_complaint_rises_and_shuffled_dates_flag_little():
    rows = corpora.read(corpora.DATA, "yelp_restaurants")
    assert flagged(rows, PLANTED["restroom"], ("2014-04-01", "2014-06-30"), seed=1)
    assert false_alarms(rows, 30) <= 3
