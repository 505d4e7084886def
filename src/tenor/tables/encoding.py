"""A file's bytes as UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa

from tenor._utils.arrow import string_array
from tenor.errors import TableError
from tenor.tables.stream import BATCH_BYTES, ReadStatus

# What Excel and Notepad write. Left to choose from all it knows, chardet misreads more short files.
_SAVED_AS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254
    cp1255 cp1256 cp874 cp932 cp949 gb18030 big5hkscs mac-roman cp866 koi8-r euc-jp"""
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # as "surrogateescape" decodes it
# The start of an emoji or a curly quote, or one accent. A code page seldom writes these by chance.
_TYPICAL_UTF8 = re.compile(rb"\xf0\x9f|\xe2\x80|\xc3[\x80-\xbf]\Z")
_WHOLE_SHARE, _TYPICAL_SHARE = 0.25, 0.05


def count_byte(data: bytes, byte: int, size: int = -1) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8, size) == byte))


def count_lines(data: bytes, size: int = -1) -> int:
    return count_byte(data, ord("\n"), size)


def _is_utf8(data: bytes) -> bool:
    """Ten times faster than decoding it."""
    try:
        string_array(np.array([0, len(data)], np.int32), data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _is_partly_utf8(data: bytes) -> bool:
    """chardet takes UTF-8 with one bad byte for a code page, and cchardet misreads the code pages."""
    runs = [run[0] for run in islice(_NOT_ASCII.finditer(data), 200)]
    whole = sum(not _BAD_BYTE.search(run.decode(errors="surrogateescape")) for run in runs)
    typical = sum(bool(_TYPICAL_UTF8.match(run)) for run in runs)
    return bool(runs) and (whole >= _WHOLE_SHARE * len(runs) or typical >= _TYPICAL_SHARE * len(runs))


def _detect(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(data, prefer_superset=True, include_encodings=_SAVED_AS.split())["encoding"]
    if encoding is None and not _is_utf8(data):
        raise TableError("This is not text, or a table in a format that tenor reads.")
    return (encoding or "utf-8").lower().removesuffix("-sig")


def _not_text(line: int, encoding: str) -> TableError:
    if encoding == "utf-8":
        return TableError(
            f"Line {line:,} has bytes that are not UTF-8, though other text in the file is. "
            "Give --encoding utf-8 to replace those bytes, or name the true encoding, such as cp1252."
        )
    return TableError(
        f"Line {line:,} is not {encoding} text. "
        "Name the file's encoding with --encoding, such as cp1252 or utf-16."
    )


def utf8_chunks(stream: IO[bytes], given: str | None, status: ReadStatus) -> Iterator[bytes]:
    """The stream's text, without any byte-order mark. Bad bytes are replaced only if UTF-8 was `given`.

    ASCII reads the same in the encodings that could follow it, so the question waits for the first
    line that is not ASCII, however far down that is.
    """
    encoding = given and codecs.lookup(given).name.removesuffix("-sig")
    decoder, line, first, first_foreign = None, 1, True, 0
    while True:
        chunk = stream.read(BATCH_BYTES)
        if not chunk[-1:].isascii():  # finish the character
            chunk += stream.readline(1 << 16)
        # UTF-16 without a mark may be all ASCII bytes, but starts with a NUL.
        is_wide = first and (
            b"\0" in chunk[:4] or chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        )
        if encoding is None and (is_wide or not chunk.isascii()):
            start = 0 if is_wide else _NOT_ASCII.search(chunk).start()  # type: ignore[union-attr]
            first_foreign = line + count_lines(chunk, start)
            is_utf8 = not is_wide and _is_partly_utf8(chunk)
            encoding = "utf-8" if is_utf8 else _detect(chunk[max(start - 60, 0) :])
            if encoding != "utf-8":
                status.notes.append(f"Read the text as {encoding}; --encoding changes that.")
        elif not given and encoding and not encoding.startswith("utf") and _is_partly_utf8(chunk):
            raise _not_text(first_foreign, "utf-8")
        last = not chunk
        if encoding is not None:
            is_lenient = given and encoding == "utf-8"
            errors = "surrogateescape" if is_lenient else "strict"
            decoder = decoder or codecs.getincrementaldecoder(encoding)(errors)
            if encoding != "utf-8" or decoder.getstate()[0] or not _is_utf8(chunk):
                try:
                    text = decoder.decode(chunk, last)
                    text, replaced = _BAD_BYTE.subn("\ufffd", text) if is_lenient else (text, 0)
                    status.bad_bytes, chunk = status.bad_bytes + replaced, text.encode()
                except UnicodeError as error:
                    raise _not_text(
                        line + count_lines(chunk[: getattr(error, "start", 0)]), encoding
                    ) from error
        if chunk:
            yield chunk.removeprefix(codecs.BOM_UTF8) if first else chunk
        if last:
            return
        line, first = line + count_lines(chunk), False
