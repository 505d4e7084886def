"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tenor.errors import TenorError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A draft that replaces `path` if the block succeeds, and is removed otherwise."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        yield path
        return
    path = path.resolve()  # write through a link
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(13, "the file is read-only")
    draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, failure: type[TenorError] = TenorError) -> None:
    try:
        with atomic_path(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise failure(f"Cannot write {path}: {error.strerror}.") from error
