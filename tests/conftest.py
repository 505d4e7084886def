import csv
import io
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from tenor.cli.app import app
from tenor.errors import TenorError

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
            error = str(raised)
        out, err = capsysbinary.readouterr()
        return Run(out.decode(), err.decode(), error, status)

    return run


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tenor.second.stage.default_folder", lambda: tmp_path / "cache")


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
def small_blocks(monkeypatch):
    """Makes small files cross many block boundaries."""
    for module in ("streams", "json_rows", "loose", "plain_text"):
        monkeypatch.setattr(f"tenor.tables.{module}.BLOCK_BYTES", 101)
    monkeypatch.setattr("tenor.tables.reading.SAMPLE_BYTES", 200)
