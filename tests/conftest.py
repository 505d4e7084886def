import csv
import io
import random
import shutil
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

import tenor
from tenor.cli.app import app
from tenor.errors import TenorError
from tests.strategies import PIECES

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
EXAMPLE = ROOT / "examples" / "reviews.csv"
TENOR = [sys.executable, "-m", "tenor"]
OURS = ["sentiment", "sentiment_score", "sentiment_confidence", "sentiment_stage", "sentiment_note"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the corpora are not in ../shared")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Run(NamedTuple):
    out: str
    err: str
    error: str | None
    status: int

    @property
    def table(self):
        assert self.error is None
        return parse_csv(self.out)

    @property
    def theirs(self):
        return [row[: -len(OURS)] for row in self.table]

    def column(self, name):
        header, *rows = self.table
        return [row[header.index(name)] for row in rows]


def parse_csv(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def to_csv(rows, **dialect):
    stream = io.StringIO(newline="")
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


@pytest.fixture
def cli(capsysbinary, monkeypatch):
    """Runs the command in this process."""

    def run(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(_Pipe(stdin))))
        error, status = None, 1
        try:
            status = app([str(word) for word in words], standalone_mode=False) or 0
        except TenorError as raised:
            error = raised.for_command_line
        out, err = capsysbinary.readouterr()
        return Run(out.decode(), err.decode(), error, status)

    return run


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tenor.second_stage.stage.default_folder", lambda: tmp_path / "cache")


class _Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.fixture
def score(cli, tmp_path):
    """Scores a file with the given content."""

    def run(content, *words, name="reviews.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("score", path, *words)

    return run


@pytest.fixture
def small_batches(monkeypatch):
    """Makes small files cross many block boundaries."""
    for module in ("encoding", "json.reader", "grid", "lines"):
        monkeypatch.setattr(f"tenor.tables.{module}.BATCH_BYTES", 101)
    monkeypatch.setattr("tenor.tables.sniffing.SAMPLE_BYTES", 200)


@pytest.fixture(scope="module")
def chromium():
    if not (
        path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    ):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def ten_thousand(tmp_path_factory):
    """Texts of every kind, a user's own model, and the answers that each interface must give."""
    rows = [row[-2:] for row in parse_csv((ROOT / "examples" / "shop.csv").read_text("utf-8"))[1:]]
    stars, reviews = zip(*rows, strict=True)
    words, draw = " ".join(reviews).split(), random.Random(0)
    texts = [*reviews, None, "", "Das Zimmer war leider sehr schmutzig und laut", "Fine. " * 20_000]
    while len(texts) < 10_000:
        start = draw.randrange(len(words))
        texts.append(" ".join(words[start : start + draw.choice([2, 9, 60])] + draw.choices(PIECES, k=3)))
    with warnings.catch_warnings(action="ignore", category=tenor.TrainingWarning):
        model = tenor.train(reviews, stars)
    model.save(path := tmp_path_factory.mktemp("model") / "mine.tenor")
    expected = model.score(texts)
    assert not expected.equals(tenor.score(texts))
    return texts, path, expected.to_pylist()
