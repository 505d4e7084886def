"""Warm scoring time, as a ratio to another checkout's:  python -m benchmarks.compare OTHER/src

Each version runs in a process of its own, on one thread, and they take turns.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from recipes import corpora

_ROUNDS, _ROWS = 41, {"imdb": 2000, "apps_stars": 10_000}
_WORKER = """import json, sys, time, tenor
corpora = json.loads(input())
for line in sys.stdin:
    name, mode = line.split()
    started = time.perf_counter()
    tenor.score(corpora[name], mode, threads=1)
    print(time.perf_counter() - started, flush=True)"""


def _ask(worker: subprocess.Popen, line: str) -> float:
    print(line, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the folder that holds the other version's package")
    parser.add_argument("--data", type=Path, default=corpora.DATA)
    parser.add_argument("--modes", nargs="+", default=["fast", "auto", "careful"])
    arguments = parser.parse_args()
    texts = {
        name: [row["text"] for row in corpora.read(arguments.data, name, "train")[:rows]]
        for name, rows in _ROWS.items()
    }
    workers = [
        subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER],
            env=os.environ | {"PYTHONPATH": str(source)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for source in (Path(__file__).parents[1] / "src", arguments.other)
    ]
    for worker in workers:
        print(json.dumps(texts), file=worker.stdin)
    for mode in arguments.modes:
        for name in texts:
            rounds = [[_ask(worker, f"{name} {mode}") for worker in workers] for _ in range(1 + _ROUNDS)]
            print(f"{mode:<8}{name:<12}{median(ours / theirs for ours, theirs in rounds[1:]):.3f}")
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    main()
