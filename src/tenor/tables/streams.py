"""A file's bytes as UTF-8."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from tenor.errors import TableError
from tenor.tables.source import BLOCK_BYTES


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _detect(data: bytes) -> str:
    import chardet

    return chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"] or "utf-8"


def utf8_chunks(stream: IO[bytes], encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """The stream's text, less any byte-order mark.

    ASCII reads the same in the encodings that could follow it, so the question waits for the first
    chunk that is not ASCII, however far down that is.
    """
    decoder, line, first = None, 1, True
    while True:
        chunk = stream.read(BLOCK_BYTES) + stream.readline(1 << 16)
        # UTF-16 without a mark is all ASCII bytes, but begins with a NUL.
        if encoding is None and (not chunk.isascii() or (first and b"\0" in chunk[:2])):
            encoding = _detect(chunk)
            if not re.match("utf-8", encoding, re.IGNORECASE):
                notes.append(f"Read the text as {encoding}; --encoding changes that.")
        last = not chunk
        if encoding is not None:
            try:
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(chunk, last)
                chunk = (text.removeprefix("\ufeff") if first else text).encode()
            except UnicodeError as error:
                line += count_lines(chunk[: getattr(error, "start", 0)])
                raise TableError(
                    f"Line {line:,} is not {encoding} text. Name the file's encoding with --encoding, "
                    "such as cp1252 or utf-16."
                ) from error
        if last:
            return
        line, first = line + count_lines(chunk), False
        yield chunk
