"""`tenor info`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from tenor.cli.formatting import one_line, percent
from tenor.cli.options import JsonOption
from tenor.model.bundled import ENGLISH
from tenor.model.persistence import read_model

_MAX_DEPTH = 6


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:,}" if type(value) is int else str(value)


def _lines(entries: dict[str, Any], depth: int) -> Iterator[str]:
    """A card may come from anyone, so nothing is assumed of its shape."""
    for key, value in entries.items():
        name = "  " * depth + one_line(key)
        if not isinstance(value, dict) or depth == _MAX_DEPTH:
            yield f"{name}: {one_line(_as_text(value), 400)}"
        elif value.keys() == {"value", "low", "high"} and all(type(part) is float for part in value.values()):
            yield f"{name}: {percent(value, '+' if key == 'gain' else '')}"
        else:
            yield f"{name}:" + ("" if value else " none")
            yield from _lines(value, depth + 1)


def info(
    model: Annotated[
        Path | None, typer.Argument(help="A model file. The default is the bundled model.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a model was trained on, its metrics and its format."""
    cascade, header = read_model(model or ENGLISH)
    entries = {
        "format": header["format"],
        "written_by": header.get("written_by"),
        "stages": cascade.stages,
        "config": header["config"],
        "card": header["card"],
    }
    print(json.dumps(entries, indent=2) if as_json else "\n".join(_lines(entries, 0)))
