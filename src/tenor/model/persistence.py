"""The model file: one safetensors file of plain arrays, checked before any kernel reads it."""

import json
import zlib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from tenor._utils.arrays import Array
from tenor._utils.atomic import write_whole
from tenor.cascade.cascade import Cascade
from tenor.errors import ModelFileError
from tenor.model.migrations import format_2_array_types, format_2_to_3
from tenor.model.schema import FORMAT_VERSION, array_types, assemble, flatten
from tenor.second_stage.deferral import rule_of
from tenor.version import __version__

Header = dict[str, Any]


def _checksum(header: Header, arrays: Iterable[Array]) -> int:
    covered = [header["card"], header["config"]] if header["format"] >= 3 else header["card"]
    checksum = zlib.crc32(json.dumps(covered, sort_keys=True).encode())
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    return checksum


def to_bytes(cascade: Cascade, card: dict[str, Any]) -> bytes:
    config, arrays = flatten(cascade)
    header = {"format": FORMAT_VERSION, "written_by": __version__, "config": config, "card": card}
    header["crc32"] = _checksum(header, arrays.values())
    # One key, because safetensors writes several in no fixed order.
    return safetensors.numpy.save(arrays, {"tenor": json.dumps(header, sort_keys=True)})


def write_model(path: Path, cascade: Cascade, card: dict[str, Any]) -> None:
    write_whole(path, to_bytes(cascade, card), ModelFileError)


def _parse(
    source: object, metadata: dict[str, str], names: Collection[str], read_array: Callable[[str], Array]
) -> tuple[Cascade, Header]:
    """Raises ValueError, with the reason, for a damaged file."""
    header = json.loads(metadata.get("tenor", "null"))
    if not isinstance(header, dict) or type(version := header.get("format")) is not int or version < 1:
        raise ValueError("it has no tenor header")
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{source} is in model format {version}, but tenor {__version__} reads formats up to "
            f"{FORMAT_VERSION}. Upgrade tenor to use it."
        )
    has_config = version >= 3
    types = array_types(header.get("config")) if has_config else format_2_array_types(version, len(names))
    # NumPy's own allocations get huge pages, which makes lookups faster.
    arrays = {name: read_array(name).copy() for name in types if name in names}
    if len(names) != len(types) or {name: array.dtype for name, array in arrays.items()} != types:
        raise ValueError("it does not hold the arrays of its format")
    if not isinstance(header.get("card"), dict) or header.get("crc32") != _checksum(header, arrays.values()):
        raise ValueError("its checksum does not match")
    rule_of(header["card"])
    if not has_config:
        header["config"], arrays = format_2_to_3(arrays)
    return assemble(header["config"], arrays), header


def from_bytes(content: bytes) -> tuple[Cascade, Header]:
    """For what `to_bytes` gave. safetensors offers the metadata only of a file on disk."""
    arrays, size = safetensors.numpy.load(content), int.from_bytes(content[:8], "little")
    return _parse("The pickle", json.loads(content[8 : 8 + size])["__metadata__"], arrays, arrays.__getitem__)


def read_model(path: Path) -> tuple[Cascade, Header]:
    """The cascade, and the header that holds the card and the config."""
    if not path.is_file():
        raise ModelFileError(f"There is no model file at {path}.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return _parse(path, file.metadata() or {}, file.keys(), file.get_tensor)
    except ModelFileError:
        raise
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error}.") from error
    # The last two are for a type that NumPy lacks.
    except (ValueError, RecursionError, safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise ModelFileError(
            f"{path} is damaged or is not a tenor model ({error}). Get a fresh copy."
        ) from error
