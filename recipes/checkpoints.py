"""Keeping each long step of a recipe, so that a run that is stopped goes on from there."""

import pickle
from collections.abc import Callable
from pathlib import Path


def read_checkpoint(work: Path, name: str):
    return pickle.loads((work / f"{name}.pickle").read_bytes())


def checkpointed(work: Path, name: str, make: Callable):
    path = work / f"{name}.pickle"
    if not path.exists():
        print(f"Making {name}", flush=True)
        path.write_bytes(pickle.dumps(make()))
    return read_checkpoint(work, name)
