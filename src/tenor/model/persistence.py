"""The model file: one safetensors file of plain arrays, checked before any kernel reads it."""

import json
import zlib
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from tenor._utils.atomic import write_whole
from tenor._utils.typing import Array
from tenor.cascade.cascade import Cascade
from tenor.errors import ModelFileError
from tenor.second_stage.deferral import rule_of
from tenor.stages.careful.weights import CarefulWeights, Judgement, Layers
from tenor.stages.fast.weights import FastWeights
from tenor.text.scanner import TokenizerTables
from tenor.version import __version__

FORMAT_VERSION = 2

# Each part's arrays, in order. Format 1 has no careful stage, and format 2 may have one.
_ONE_STAGE = {
    **dict.fromkeys(["alphabet.characters", "alphabet.cues", "fast.table"], "I64"),
    **{f"fast.{name}": "F64" for name in FastWeights._fields[1:]},
}
_TWO_STAGES = _ONE_STAGE | {
    "network.words": "I64",
    "network.embeddings": "I8",
    **{f"network.{name}": "F32" for name in Layers._fields[2:]},
    **{f"careful.{name}": "F64" for name in Judgement._fields},
}


def _checksum(arrays: list[Array], card: Any) -> int:
    checksum = zlib.crc32(json.dumps(card, sort_keys=True).encode())
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    return checksum


def write_model(path: Path, cascade: Cascade, card: dict[str, Any]) -> None:
    parts = cascade.scanner, cascade.fast, *(cascade.careful or ())
    arrays = [np.ascontiguousarray(array) for part in parts for array in part]
    names = _TWO_STAGES if cascade.careful else _ONE_STAGE
    # One key, because safetensors writes several in no fixed order.
    header = {
        "format": FORMAT_VERSION,
        "written_by": __version__,
        "card": card,
        "crc32": _checksum(arrays, card),
    }
    metadata = {"tenor": json.dumps(header, sort_keys=True)}
    write_whole(path, safetensors.numpy.save(dict(zip(names, arrays, strict=True)), metadata), ModelFileError)


def _read(path: Path) -> tuple[Cascade, dict[str, Any]]:
    """Raises ValueError, with the reason, for a damaged file."""
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads((file.metadata() or {}).get("tenor", "null"))
        if not isinstance(header, dict) or type(header.get("format")) is not int or header["format"] < 1:
            raise ValueError("it has no tenor header")
        if header["format"] > FORMAT_VERSION:
            raise ModelFileError(
                f"{path} is in model format {header['format']}, but tenor {__version__} reads formats up to "
                f"{FORMAT_VERSION}. Upgrade tenor to use it."
            )
        types = {name: file.get_slice(name).get_dtype() for name in file.keys()}  # noqa: SIM118
        names = _TWO_STAGES if header["format"] > 1 and len(types) > len(_ONE_STAGE) else _ONE_STAGE
        if types != names:
            raise ValueError("it does not hold the arrays of its format")
        # NumPy's own allocations get huge pages, which makes lookups faster.
        arrays = [file.get_tensor(name).copy() for name in names]
    card = header.get("card")
    if not isinstance(card, dict) or header.get("crc32") != _checksum(arrays, card):
        raise ValueError("its checksum does not match")
    rule_of(card)
    rest, kinds = iter(arrays), (TokenizerTables, FastWeights, Layers, Judgement)
    parts: list[Any] = [
        kind(*islice(rest, len(kind._fields))) for kind in kinds[: 4 if names is _TWO_STAGES else 2]
    ]
    for part in parts:
        if fault := part.fault():
            raise ValueError(fault)
    return Cascade(parts[0], parts[1], CarefulWeights(*parts[2:]) if parts[2:] else None), header


def read_model(path: Path) -> tuple[Cascade, dict[str, Any]]:
    """The stages, and the header that holds the card."""
    if not path.is_file():
        raise ModelFileError(f"There is no model file at {path}.")
    try:
        return _read(path)
    except ModelFileError:
        raise
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error}.") from error
    except (ValueError, RecursionError, safetensors.SafetensorError) as error:
        raise ModelFileError(
            f"{path} is damaged or is not a tenor model ({error}). Get a fresh copy."
        ) from error
