"""The lines of dashes, and the count of rows, that database consoles and Markdown put around a table."""

import re

_RULER = r"(?>[-+|=:,;\t ]*?---)[-+|=:,;\t ]*+"  # it never backtracks, which would be quadratic
_ROW_COUNT = r"\(\d+ rows?(?: affected)?\)|\d+ rows? in set \([\d.]+ sec\)|\d+ rows selected\."
_IS_RULER, _FIRST_LINE = re.compile(_RULER).fullmatch, re.compile(rf"{_RULER}\r?\n".encode()).match
_IS_FOOTER = re.compile(rf"{_RULER}|{_ROW_COUNT}".encode()).fullmatch


def is_ruler(row: list[str]) -> bool:
    return bool(_IS_RULER("".join(row)))


def without_ruler(data: bytes) -> bytes:
    """`data` starts under the header."""
    ruler = _FIRST_LINE(data)
    return data[ruler.end() :] if ruler else data


def without_footer(data: bytes) -> bytes:
    """`data` is the end of the file, with no line break after it."""
    for _ in range(2):  # a ruler, and a count
        last_line = 1 + data.rfind(b"\n")
        if _IS_FOOTER(data, last_line):
            data = data[:last_line].rstrip(b"\r\n")
    return data
