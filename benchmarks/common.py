"""What the benchmarks share: their data and how they print."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from recipes import corpora
from recipes.corpora import Row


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


def print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
