"""What the benchmarks share: their data, how they time and how they print."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
import pyarrow as pa

from recipes import corpora
from recipes.corpora import Row

RECORDS = platformdirs.user_cache_path("tenor") / "benchmarks"
_ROUNDS = 9
# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURE = """import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def arguments(description: str, **switches: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=corpora.DATA, help="the folder of corpora")
    for name, explanation in switches.items():
        parser.add_argument("--" + name.replace("_", "-"), action="store_true", help=explanation)
    return parser.parse_args()


def polar(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["label"] in ("positive", "negative")]


def texts_of(rows: Iterable[Row]) -> list[str]:
    return [row["text"] for row in rows]


def export(data: Path, size: int, corpus: str = "amazon_stars", splits: tuple[str, ...] = ()) -> pa.Table:
    """Reviews as a shop might export them. The scoring kernel was not tuned on the default corpus."""
    rows = pa.Table.from_pylist(corpora.read(data, corpus, *splits))
    generator = np.random.default_rng(0)
    rows = rows.take(np.resize(generator.permutation(len(rows)), size))
    return pa.table(
        {
            "id": np.arange(size),
            "date": np.datetime64("2024-01-01") + generator.integers(0, 730, size),
            "product": rows["domain"],
            "stars": rows["stars"],
            "text": rows["text"],
        }
    )


def print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def record(name: str, figures: dict) -> None:
    """Keep figures for `benchmarks.plot`."""
    RECORDS.mkdir(parents=True, exist_ok=True)
    (RECORDS / f"{name}.json").write_text(json.dumps(figures))


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def typical_seconds(job: Callable[[], object]) -> float:
    """The median of as many runs as fit in a second, or of one."""
    runs = [seconds(job)]
    while sum(runs) < 1:
        runs.append(seconds(job))
    return statistics.median(runs)


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def speeds_in_turns(systems: dict[str, tuple[Callable, list[str]]]) -> dict[str, float]:
    """Median MB/s. Systems take turns, so that a busy spell slows them alike, and each warms up first."""
    times = {name: [] for name in systems}
    for _ in range(_ROUNDS):
        for name, (run, texts) in systems.items():
            run(texts[: 1 + len(texts) // 10])
            times[name].append(seconds(partial(run, texts)))
    return {name: megabytes(systems[name][1]) / statistics.median(taken) for name, taken in times.items()}


def duration(elapsed: float) -> str:
    return f"{elapsed:.3g} s" if elapsed >= 0.9995 else f"{elapsed * 1000:.3g} ms"


def run_command(*words: object, cache: Path | None = None) -> tuple[float, float]:
    """The seconds and peak megabytes of one run of `tenor`."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    line = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "tenor", *map(str, words)]
    elapsed, peak = map(float, subprocess.check_output(line, env=environment).split())
    return elapsed, peak / (1e6 if sys.platform == "darwin" else 1e3)
