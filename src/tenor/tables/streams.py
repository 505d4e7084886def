"""A file's bytes as UTF-8."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa

from tenor.arrays import string_array
from tenor.errors import TableError
from tenor.tables.source import BLOCK_BYTES

# What Excel and Notepad write. Left to choose from all it knows, chardet misreads more short files.
_SAVED_AS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254
    cp1255 cp1256 cp874 cp932 cp949 gb18030 big5hkscs mac-roman"""
_LONG_ASCII = re.compile(rb"(?<![\0-\x7f])[\0-\x7f]{121,}")
# In English, a curly apostrophe is often the only sign of Excel for the Mac, and chardet takes it for Õ.
_MAC_APOSTROPHE = re.compile(rb"[a-zI]\xd5(?:s|t|m|d|ve|re|ll)\b")


def count_lines(data: bytes, size: int = -1) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8, size) == ord("\n")))


def _is_utf8(data: bytes) -> bool:
    """Ten times faster than decoding it."""
    try:
        string_array(np.array([0, len(data)], np.int32), data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _detect(data: bytes) -> str:
    import chardet

    if b"\0" not in data:  # chardet weighs only the start, which may have no accent
        data = _LONG_ASCII.sub(lambda run: run[0][:60] + run[0][-60:], data)
    found = chardet.detect(
        data, max_bytes=len(data), prefer_superset=True, include_encodings=_SAVED_AS.split()
    )
    encoding = (found["encoding"] or "utf-8").lower().removesuffix("-sig")
    return "mac-roman" if encoding.startswith("windows-125") and _MAC_APOSTROPHE.search(data) else encoding


def utf8_chunks(stream: IO[bytes], encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """The stream's text, less any byte-order mark.

    ASCII reads the same in the encodings that could follow it, so the question waits for the first
    chunk that is not ASCII, however far down that is.
    """
    decoder, line, first = None, 1, True
    while True:
        chunk = stream.read(BLOCK_BYTES)
        if not chunk[-1:].isascii():  # finish the character
            chunk += stream.readline(1 << 16)
        # UTF-16 without a mark is all ASCII bytes, but begins with a NUL.
        if encoding is None and (not chunk.isascii() or (first and b"\0" in chunk[:2])):
            encoding = _detect(chunk)
            if encoding != "utf-8":
                notes.append(f"Read the text as {encoding}; --encoding changes that.")
        last = not chunk
        if encoding is not None:
            decoder = decoder or codecs.getincrementaldecoder(encoding)()
            try:
                if encoding != "utf-8" or decoder.getstate()[0] or not _is_utf8(chunk):
                    chunk = decoder.decode(chunk, last).encode()
            except UnicodeError as error:
                line += count_lines(chunk[: getattr(error, "start", 0)])
                raise TableError(
                    f"Line {line:,} is not {encoding} text. Name the file's encoding with --encoding, "
                    "such as cp1252 or utf-16."
                ) from error
        if last:
            return
        yield chunk.removeprefix(codecs.BOM_UTF8) if first else chunk
        line, first = line + count_lines(chunk), False
