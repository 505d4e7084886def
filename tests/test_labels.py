import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tenor import LabelError
from tenor.evaluation.labels import read_labels

LETTERS = "+-0~?"  # positive, negative, neutral, mixed, unusable


def read(cells, **options):
    return "".join(LETTERS[code] for code in read_labels(cells, **options).codes)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 2, 3, 4, 5], "--~++"),
        ([1.0, 2.5, 3.0, 3.5, 5.0, float("nan")], "--~++?"),
        (["1,0", "4,5", " 5 ", "", None, "N/A"], "-++???"),
        (range(1, 11), "----~~++++"),
        ([0, 1, 1], "-++"),
        (["5e+00", "１", "-", "-", "-"], "+-???"),
        (["+", "-"], "+-"),
        ([1, 5] * 6 + [36], "-+" * 6 + "?"),
        ([-1, 0, 1], "-0+"),
        ([-2, -1, 0, 1, 2], "--~++"),
        ([True, False], "+-"),
        (["TRUE", "false", "Yes", "no", "Y", "N"], "+-+-+-"),
        (["Positive", "NEG", "neu", "pos.", "Very Negative", "Mixed", "__label__positive", "+"], "+-0+-~++"),
        (["Recommended", "Not Recommended", "👍"], "+-+"),
        (
            ["4 out of 5", "1.0 out of 5 stars", "3/5", "6/10", "Rated 9 out of 10", "0/10", "85/100"],
            "+-~~+-+",
        ),
        (["1 star", "2 Stars", "four stars"], "--+"),
        (["★★★★☆", "★☆☆☆☆", "⭐️⭐️⭐️"], "+-~"),
    ],
)
def test_labels_as_people_have_them(cells, expected):
    assert read(cells) == expected


@pytest.mark.parametrize(
    "holder",
    [np.array, pd.Series, pl.Series, pa.array, iter, lambda cells: pd.Series(cells, dtype="category")],
)
def test_any_column_holds_labels(holder):
    assert read(holder([5, 1, 3])) == "+-~"
    assert read(holder([True, False])) == "+-"


@pytest.mark.parametrize(
    "cells",
    [[1, 2], [0, 1, 2], [1, 2, 3], [0, 2, 4], [1, 2, 3, 4], range(6), range(1, 8), range(11), [10, 90]],
)
def test_an_ambiguous_scale_names_the_keyword(cells):
    with pytest.raises(LabelError, match="scale="):
        read(cells)


def test_the_options_settle_it():
    assert read([1, 2], scale=(1, 2)) == "-+"
    assert read([0, 1, 2], scale=(0, 2)) == "-0+"
    assert read([1, 2, 6], scale=(6, 1)) == "++-"
    assert read([0, 1, 5], scale=(1, 5)) == "?-+"
    assert (
        read(
            ["gut", "Schlecht", "egal", "pos"],
            mapping={"GUT": "positive", "schlecht": "Negative", "egal": "skip"},
        )
        == "+-?+"
    )
    assert read([1, 3, 5], mapping={3: "negative"}) == "--+"


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["gut", "schlecht"] * 3, {}, "'gut'.*mapping="),
        (["pos", "neg"] * 50 + ["so-so"] * 10, {}, "'so-so'.*mapping="),
        (["pos", "neg", "n"], {}, "negative or neutral"),
        (["LABEL_0", "LABEL_1"], {}, "mapping="),
        ([1, 5], {"mapping": {1: "great"}}, "not 'great'"),
        ([1, 5], {"mapping": ["a"]}, "is a dict"),
        ([1, 5], {"scale": (3, 3)}, "worst rating and the best"),
    ],
)
def test_unclear_labels_stop_the_run(cells, options, message):
    with pytest.raises(LabelError, match=message):
        read(cells, **options)


def test_bad_labels_are_counted_and_named():
    labels = read_labels([1, 2, 4, 5] * 100 + [2019, 0, "oops", None, ""])
    assert labels.counts() == {"positive": 200, "negative": 200}
    assert labels.unusable == {"2019": 1, "0": 1, "oops": 1, "": 2}
    assert labels.mapping == {"1": "negative", "2": "negative", "4": "positive", "5": "positive"}


def test_a_rare_side_is_not_a_stray():
    assert read([5] * 300 + [1]).endswith("+-")
    assert read([4, 5] * 300 + [1]).endswith("+-")
    assert read([0] * 300 + [1]).endswith("-+")
    assert read([0, 1] * 300 + [-1]).endswith("-+?")  # there it usually marks a missing label
