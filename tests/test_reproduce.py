import re

import numpy as np
import pytest

import tenor
from tenor.errors import TableError
from tenor.estimators import HCRFClassifier
from tenor.reproduce.folds import Experiment
from tenor.reproduce.inputs import Labelled, read_amazon, read_polarity, read_unlabelled
from tests.conftest import SHARED, needs_shared, to_csv
from tests.toy_reviews import toy_reviews

DATA = SHARED / "data"


def figure(report, row, column):
    line = next(line for line in report.splitlines() if line.startswith(f"| {row} |"))
    return float(line.split("|")[1 + column].split()[0])


@needs_shared
def test_the_quick_two_stage_run(cli, tmp_path):
    words = DATA / "pang_lee_v2.parquet", DATA / "imdb_unlabelled.parquet", "--cache", tmp_path / "cache"
    report = cli("reproduce", "two-stage", *words, "--quick", "-o", tmp_path).out
    assert (tmp_path / "two-stage.md").read_text("utf-8") == report
    assert re.findall(r"### Table (\d):", report) == list("1234")
    assert figure(report, "DiffPosNeg", 2) > 65 and figure(report, "BoW", 4) > 82
    assert len(list((tmp_path / "cache").iterdir())) == 5


@needs_shared
def test_the_quick_hcrf_run(cli, tmp_path):
    report = cli(
        "reproduce",
        "hcrf",
        DATA / "amazon_stars.parquet",
        "--quick",
        "-o",
        tmp_path,
        "--review",
        "Good. Bad.",
    ).out
    assert "17 categories" in report and "not the paper's sample" in report and "given reviews" in report
    assert figure(report, "HCRF", 2) > figure(report, "HCRF, initial values", 2) + 3
    assert (tmp_path / "hmm-states.png").read_bytes().startswith(b"\x89PNG")


@needs_shared
def test_the_papers_own_reviews():
    paper = (SHARED / "papers" / "sadamitsu2008_hcrf.txt").read_text("utf-8").splitlines()
    razor, watch = (next(line for line in paper if word in line) for word in ("razor very", "scuba"))
    data = read_amazon(DATA / "amazon_stars.parquet", 200)
    assert len(data.texts) == 13_593
    plain, several = (
        HCRFClassifier(multiple_reversals=flag).fit(data.texts, data.labels) for flag in (False, True)
    )
    assert plain.predict([razor])[0] == several.predict([watch])[0] == 1
    denial, contrast, *rest = several.reversals(watch)
    assert contrast.text.startswith("but") and len(rest) == 4
    assert denial.probability > 5 * contrast.probability
    assert [sentence.reversed for sentence in tenor.analyze(razor).sentences[:3]] == [False, False, True]


def test_the_original_folders_are_read(tmp_path):
    texts, labels = toy_reviews(200)
    for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
        path = tmp_path / "polarity" / "txt_sentoken" / ["neg", "pos"][label] / f"cv{row * 5:03}_{row}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "polarity" / "README.txt").write_text("About the corpus")
    data = read_polarity(tmp_path / "polarity")
    assert sorted(zip(data.texts, data.labels, data.folds, strict=True)) == sorted(
        zip(texts, labels, np.arange(200) // 20, strict=True)
    )
    for name in ("train/unsup", "train/pos"):
        (tmp_path / "imdb" / name).mkdir(parents=True)
        (tmp_path / "imdb" / name / "0_0.txt").write_text(f"From {name}")
    assert (
        read_unlabelled(tmp_path / "imdb")
        == read_unlabelled(tmp_path / "imdb/train/unsup")
        == ["From train/unsup"]
    )


def test_the_amazon_sample_prefers_whole_reviews_and_skips_three_stars(tmp_path):
    rows = [
        [f"A review, {extent} {stars}", f"{stars},0", "Toys" if stars > 1 else "ｔｏｙｓ.", extent]
        for stars in range(1, 6)
        for extent in ("cut", "whole")
        for _ in range(30)
    ]
    (tmp_path / "a.csv").write_text(to_csv([["Text", "Stars", "Category", "extent"], *rows], delimiter=";"))
    data = read_amazon(tmp_path / "a.csv", 40)
    assert "of 1 categories" in data.description
    assert [sum(word in text for text in data.texts) for word in ("whole", "cut", "3")] == [120, 40, 0]
    assert (data.labels == [text[-1] in "45" for text in data.texts]).all()
    assert np.bincount(data.folds[data.labels == 1]).tolist() == [8] * 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text\nGood\n", "needs a column called 'label'"),
        ("text,label\nGood,happy\n", "'happy'"),
        ("text,label\nGood,pos\n", "50 positive"),
    ],
)
def test_unusable_corpora_are_named(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(TableError, match=message):
        read_polarity(tmp_path / "a.csv")


def test_folds_never_train_on_what_they_test_and_intervals_are_right():
    run = Experiment(Labelled(np.empty(100), np.ones(100, int), np.arange(100) % 10, ""), quick=False)
    for fold in run.folds:
        assert (
            sorted([*fold.test, *fold.following, *fold.rest])
            == sorted([*fold.test, *fold.training])
            == list(range(100))
        )
    answers = np.arange(100) < 80
    assert run.accuracy(answers) == "80.00 (71.1–86.7)"
    assert run.gain(np.ones(100), answers) == "+20.00 (+12.1 to +27.9)"
