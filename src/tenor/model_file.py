"""The model file: one safetensors file of plain arrays, checked before any kernel reads it."""

import json
import zlib
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from tenor.atomic import atomic_path
from tenor.errors import ModelFileError
from tenor.jit import Array
from tenor.stages.fast.stage import FastStage
from tenor.stages.fast.weights import FastWeights
from tenor.text.scanner import Alphabet
from tenor.version import __version__

FORMAT_VERSION = 1

_TENSORS = {
    "alphabet.characters": "I64",
    "alphabet.cues": "I64",
    "fast.table": "I64",
    "fast.steps": "F64",
    "fast.transitions": "F64",
    "fast.head": "F64",
    "fast.reticence": "F64",
}


def _checksum(arrays: list[Array], card: Any) -> int:
    checksum = zlib.crc32(json.dumps(card, sort_keys=True).encode())
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    return checksum


def write_model(path: Path, stage: FastStage, card: dict[str, Any]) -> None:
    arrays = [*stage.alphabet, *stage.weights]
    # One key, because safetensors writes several in no fixed order.
    header = {
        "format": FORMAT_VERSION,
        "written_by": __version__,
        "card": card,
        "crc32": _checksum(arrays, card),
    }
    metadata = {"tenor": json.dumps(header, sort_keys=True)}
    try:
        with atomic_path(path) as draft:
            draft.write_bytes(safetensors.numpy.save(dict(zip(_TENSORS, arrays, strict=True)), metadata))
    except OSError as error:
        raise ModelFileError(f"Cannot write {path}: {error.strerror}.") from error


def _read(path: Path) -> tuple[FastStage, dict[str, Any]]:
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
        if {name: file.get_slice(name).get_dtype() for name in file.keys()} != _TENSORS:  # noqa: SIM118
            raise ValueError("it does not hold the arrays of its format")
        # NumPy's own allocations get huge pages, which makes lookups faster.
        arrays = [file.get_tensor(name).copy() for name in _TENSORS]
    card = header.get("card")
    if not isinstance(card, dict) or header.get("crc32") != _checksum(arrays, card):
        raise ValueError("its checksum does not match")
    alphabet, weights = Alphabet(*arrays[:2]), FastWeights(*arrays[2:])
    if fault := alphabet.fault() or weights.fault():
        raise ValueError(fault)
    return FastStage(alphabet, weights), card


def read_model(path: Path) -> tuple[FastStage, dict[str, Any]]:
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
