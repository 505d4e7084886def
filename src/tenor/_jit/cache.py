"""Compiled code on disk. A file that is missing, stale or damaged is a miss, so the cache heals itself."""

import hashlib
import os
import re
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from tenor._utils.atomic import atomic_path

_IMPORT = re.compile(rb"^from (tenor[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
_PACKAGE = Path(__file__).parents[1]


def folders() -> list[Path]:
    """Each is read, even if it is read-only, and the first that can be written is written."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "tenor"]
    return [_PACKAGE / "__pycache__", platformdirs.user_cache_path("tenor") / "kernels"]


def is_writable() -> bool:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return True
    return False


@cache
def _read_source(path: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files of the tenor modules that it imports."""
    source, modules = path.read_bytes(), []
    for module, enclosed, names in _IMPORT.findall(source):
        modules += [module, *(module + b"." + name for name in re.findall(rb"\w+", enclosed + names))]
    loaded = (sys.modules.get(module.decode()) for module in modules)
    return hashlib.sha256(source).digest(), [Path(str(module.__file__)) for module in loaded if module]


@cache
def source_digest(path: Path) -> bytes:
    """Covers all that the file imports, directly or not. Numba's own cache would watch the one file."""
    paths = [path]
    for known in paths:
        paths += [imported for imported in dict.fromkeys(_read_source(known)[1]) if imported not in paths]
    return hashlib.sha256(b"".join(sorted(_read_source(known)[0] for known in paths))).digest()


def load(name: str) -> bytes | None:
    for folder in folders():
        with suppress(OSError, zlib.error):
            return zlib.decompress((folder / name).read_bytes())
    return None


def save(name: str, content: bytes) -> None:
    """If no folder takes it, the next process compiles it again."""
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_path(folder / name) as draft:
                draft.write_bytes(zlib.compress(content, level=0))  # for the checksum, not for the size
            return
