"""The command line that the recipes share."""

import argparse
from pathlib import Path

from recipes import corpora


def parse_arguments(description: str, needed_corpus: str, output: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("work", type=Path, help="a folder of your own for the steps' results")
    parser.add_argument("--data", type=Path, default=corpora.DATA, help="the folder of corpora")
    parser.add_argument("--output", type=Path, default=output)
    arguments = parser.parse_args()
    if not (arguments.data / f"{needed_corpus}.parquet").exists():
        parser.error(f"{arguments.data} does not hold the corpora; docs/model-card.md lists them")
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments
