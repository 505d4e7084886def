"""The tagger's file. It ships with the package, so it has no format that later releases must read."""

import json
from pathlib import Path
from typing import Any

import safetensors.numpy

from tenor._utils.arrays import from_flat, to_flat
from tenor.opinions.kernel import TaggerWeights


def write_tagger(path: Path, weights: TaggerWeights, card: dict[str, Any]) -> None:
    values = to_flat(weights)
    arrays = {name: value for name, value in values.items() if not isinstance(value, int | float)}
    config = {name: value for name, value in values.items() if name not in arrays}
    safetensors.numpy.save_file(arrays, path, {"tenor": json.dumps({"config": config, "card": card})})


def read_tagger(path: Path) -> tuple[TaggerWeights, dict[str, Any]]:
    """Its weights, and its card."""
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["tenor"])
        arrays = {name: file.get_tensor(name).copy() for name in file.keys()}  # noqa: SIM118
    return from_flat(TaggerWeights, arrays | header["config"]), header["card"]
