"""Parsing JSON and JSON Lines into batches of top-level values. A large array comes as several."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from tenor.errors import TableError
from tenor.tables.encoding import count_byte, count_lines
from tenor.tables.spool import TOO_DEEP
from tenor.tables.stream import MAX_ROW_BYTES, MAX_ROW_VALUES

_STRICT = msgspec.json.Decoder(float_hook=Decimal)
_LENIENT = json.JSONDecoder(parse_float=Decimal, strict=False)
_NOT_BLANK = re.compile(r"[^ \t\r\n]")
# A whole value on the first line, and another after it.
_LINES = re.compile(rb'\s*(?:\{[^\n]*\}|\[[^\n]*\]|"[^\n]*")[ \t\r]*\n\s*["{\[]')
# What Python and JavaScript write and ijson cannot read: NaN, and half of a surrogate pair.
_NOT_A_NUMBER = re.compile(rb'(?<=[^\\]":) ?(?:NaN|-?Infinity)(?=\s*[,}])')
_ESCAPE = re.compile(rb"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..))")
_TOO_LARGE = "over 100 MB or holds over 10 million values. Save one review a line"


class ValueBatch(NamedTuple):
    values: list[Any]
    size: int  # in bytes
    is_lines: bool  # the file has a series of values, and not just one


def _count_values(data: bytes) -> int:
    """At most. Each takes some 70 bytes of memory, though it may be written in two."""
    return sum(count_byte(data, mark) for mark in b",{[")


def _is_too_large(size: int, values: int) -> bool:
    return size > MAX_ROW_BYTES or values > MAX_ROW_VALUES


def _parse(data: bytes, line: int) -> list[Any]:
    """The values in `data`, which starts on that line of the file."""
    try:
        return _STRICT.decode_lines(data)
    except (ValueError, ArithmeticError, RecursionError):
        # Python's own parser is slower, but takes NaN and cut-off emoji, and says where an error lies.
        text, values, at = data.decode(), [], 0
    try:
        while start := _NOT_BLANK.search(text, at):
            value, at = _LENIENT.raw_decode(text, at := start.start())
            values.append(value)
        return values
    except json.JSONDecodeError as error:
        at, cause = error.pos, "not valid JSON: " + error.msg.lower().removesuffix(" starting at")
    except RecursionError:
        cause = TOO_DEEP
    except (ValueError, ArithmeticError):
        cause = "not valid JSON: it holds too long a number"
    raise TableError(f"Line {line + text.count(chr(10), 0, at):,} is {cause}.")


def _lines(chunks: Iterator[bytes]) -> Iterator[ValueBatch]:
    held, size, values, line = list[bytes](), 0, 0, 1
    for chunk in chain(chunks, [b"\n"]):
        if end := chunk.rfind(b"\n") + 1:
            data = b"".join([*held, chunk[:end]])
            yield ValueBatch(_parse(data, line), len(data), True)
            held, size, values, line = [], 0, 0, line + count_lines(data)
        held.append(chunk[end:])
        size, values = size + len(held[-1]), values + _count_values(held[-1])
        if _is_too_large(size, values):
            raise TableError(f"Line {line:,} is {_TOO_LARGE}.")


def _strict(data: bytes) -> bytes:
    if b"NaN" in data or b"Infinity" in data:
        data = _NOT_A_NUMBER.sub(b"null", data)
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data)


def _streamed(chunks: Iterator[bytes], is_array: bool) -> Iterator[ValueBatch]:
    import ijson

    found, rest, size, values = ijson.sendable_list(), b"", 0, 0
    parser = ijson.items_coro(found, "item" if is_array else "", multiple_values=True)
    try:
        for chunk in chain(chunks, [b""]):
            data, comma, rest = (rest + chunk).rpartition(b",") if chunk else (rest, b"", b"")
            data += comma
            if data:
                parser.send(_strict(data))
            size += len(chunk)
            if found:
                yield ValueBatch([found[:]] if is_array else found[:], size, not is_array)
                size = values = 0
                found.clear()
            elif _is_too_large(size, values := values + _count_values(chunk)):
                raise TableError(f"A JSON value is {_TOO_LARGE}.")
        parser.close()
    except (ijson.JSONError, UnicodeError, ArithmeticError) as error:
        raise TableError(f"The file is not valid JSON: {str(error).splitlines()[0]}") from error
    yield ValueBatch([found[:]] if is_array else found[:], size, not is_array)


def read_values(start: bytes, chunks: Iterator[bytes]) -> Iterator[ValueBatch]:
    """`start` is the beginning of the file."""
    chunks = chain([start], chunks)
    if _LINES.match(start):
        yield from _lines(chunks)
        return
    held, size, values = [], 0, 0
    for chunk in chunks:
        held.append(chunk)
        size, values = size + len(chunk), values + _count_values(chunk)
        if _is_too_large(size, values):
            earlier = (held.pop(0) for _ in range(len(held)))
            yield from _streamed(chain(earlier, chunks), start.lstrip().startswith(b"["))
            return
    data = b"".join(held)
    held.clear()
    parsed = _parse(data, 1)
    del data
    yield ValueBatch(parsed, size, len(parsed) > 1)
