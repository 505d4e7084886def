"""In Python an error names keywords, and on the command line it names options."""

import re

import pytest

import tenor
from tests.conftest import to_csv
from tests.test_calibrating import costly, reviews

KEYWORDS = (
    "max_error", "max_disagreement", "budget", "adapt", "second", "sample", "seed", "scale", "mapping",
    "cache", "labels", "url", "max_calls", "concurrency", "timeout",
)  # fmt: skip
TEXTS, STARS = reviews(400)
# Texts that tenor has no opinion of, so that it defers them.
FACTS = [f"The box is {width} cm wide." for width in range(400)]


def unmapped(texts):
    return ["LABEL_0"] * len(texts)


def mostly_unmapped(texts):
    return ["negative"] + ["LABEL_0"] * (len(texts) - 1)


def spec(function):
    return f"python:{function.__module__}:{function.__name__}"


def assert_names_keyword(message, keyword):
    assert keyword in message
    assert not re.search("--[a-z]", message)


def assert_names_option(message, option):
    assert option in message
    assert [keyword for keyword in KEYWORDS if f"{keyword}=" in message] == []
    assert "Python" not in message


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)

    def write(texts, labels):
        (tmp_path / "in.csv").write_text(to_csv([["text", "label"], *zip(texts, labels, strict=True)]))
        return "in.csv"

    return write


@pytest.mark.parametrize(
    ("labels", "keywords", "words", "keyword", "option"),
    [
        ([0, 1, 2], {}, [], "scale=(0, 2)", "--scale 0..2"),
        ([0, 1, 2], {}, [], "mapping={2: 'positive'}", "--map 2=positive"),
        ([1, 5], {"scale": (3, 3)}, ["--scale", "3..3"], "scale=(1, 5)", "--scale 1..5"),
        (["pos", "neg", "n"], {}, [], "mapping={'n': 'neutral'}", "--map n=neutral"),
        (["{gut}", "schlecht"], {}, [], "mapping={'{gut}': 'positive'}", "--map '{gut}=positive'"),
    ],
)
def test_unclear_labels(cli, file, labels, keywords, words, keyword, option):
    labels = labels * 10
    texts = TEXTS[: len(labels)]
    with pytest.raises(tenor.LabelError) as raised:
        tenor.train(texts, labels, **keywords)
    assert_names_keyword(str(raised.value), keyword)
    run = cli("train", file(texts, labels), "-o", "m.tenor", "--label", "label", *words)
    assert_names_option(run.error, option)


@pytest.mark.parametrize(
    ("model", "keywords", "words", "keyword", "option"),
    [
        ("openai:m", {}, [], "url=", "--second-url"),
        (spec(costly), {"cache": "in.csv"}, ["--cache", "in.csv"], "cache=", "--cache"),
        (spec(costly), {"timeout": 0}, ["--timeout", 0], "timeout=", "--timeout"),
        (spec(unmapped), {}, [], "labels={'LABEL_0': 'negative'}", "--second-label 'LABEL_0=negative'"),
    ],
)
def test_second_stages(cli, file, model, keywords, words, keyword, option):
    path = file(FACTS, STARS)
    with pytest.raises(tenor.TenorError) as raised:
        tenor.score(FACTS, second=tenor.SecondStage(model, **keywords))
    assert_names_keyword(str(raised.value), keyword)
    assert_names_option(cli("score", path, "--second", model, *words).error, option)


def test_the_cause_of_a_failed_row(cli, file):
    with pytest.warns(tenor.SecondStageWarning) as caught:
        tenor.score(FACTS, second=mostly_unmapped)
    assert_names_keyword(str(caught[0].message), "labels=")
    run = cli("score", file(FACTS, STARS), "--second", spec(mostly_unmapped))
    assert_names_option(run.err, "--second-label")


@pytest.mark.parametrize(
    ("settings", "keyword", "option"),
    [
        ({}, "max_error=", "--max-error"),
        ({"max_disagreement": 0.1}, "second=", "--second"),
        ({"budget": 0.1, "second": spec(costly), "sample": 5}, "sample=", "--sample"),
        ({"budget": 0.1, "second": spec(costly), "max_calls": 5}, "max_calls=", "--max-calls"),
        ({"budget": 0.1, "second": spec(mostly_unmapped)}, "labels=", "--second-label"),
    ],
)
def test_targets(cli, file, settings, keyword, option):
    keywords = dict(settings)
    if "second" in keywords:
        limit = keywords.pop("max_calls", None)
        keywords["second"] = tenor.SecondStage(keywords["second"], max_calls=limit, cache=False)
    with pytest.raises(tenor.TenorError) as raised:
        tenor.calibrate(TEXTS, **keywords)
    assert_names_keyword(str(raised.value), keyword)
    words = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    assert_names_option(cli("calibrate", file(TEXTS, STARS), "-o", "m.tenor", *words).error, option)


@pytest.mark.parametrize(
    ("keywords", "keyword"),
    [
        ({"max_error": 0.1}, "max_error="),
        ({"budget": 0.1, "sample": 0}, "sample="),
        ({"budget": 0.1, "labels": STARS, "mapping": ["a"]}, "mapping="),
    ],
)
def test_mistakes_that_only_python_allows(keywords, keyword):
    with pytest.raises(tenor.TenorError) as raised:
        tenor.calibrate(TEXTS, **keywords)
    assert_names_keyword(str(raised.value), keyword)
