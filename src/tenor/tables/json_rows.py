"""Reading JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from tenor.errors import TableError
from tenor.tables.cells import utf8
from tenor.tables.columns import listed, names_text, without_clash
from tenor.tables.loose import loose_source
from tenor.tables.source import BLOCK_BYTES, MAX_ROW_BYTES, Reading, ReadOptions, Source

_BLANKS = re.compile(r"[ \t\r\n]*")
# What may stand between two objects, outside an array and inside one.
_GAP, _COMMA = re.compile(r"[ \t\r\n]*(?={)"), re.compile(r"[ \t\r\n]*,[ \t\r\n]*(?={)")
_decode = json.JSONDecoder(parse_float=Decimal, strict=False).raw_decode


class _Cursor:
    """Steps through JSON a value at a time, holding only the text it needs."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.text, self.at, self.line = chunks, "", 0, 1

    def _read_more(self) -> bool:
        self.line += self.text.count("\n", 0, self.at)
        self.text, self.at = self.text[self.at :], 0
        if len(self.text) > MAX_ROW_BYTES:
            raise TableError(f"The JSON value at line {self.line:,} is over 100 MB. Save one review a line.")
        # Doubling keeps the retries on one long value linear.
        more = b"".join(
            islice(self.chunks, 1 + min(len(self.text), MAX_ROW_BYTES - len(self.text)) // BLOCK_BYTES)
        )
        self.text += more.decode()
        return bool(more)

    def fail(self, reason: str, at: int) -> TableError:
        return TableError(
            f"Line {self.line + self.text.count(chr(10), 0, at):,} is not valid JSON: {reason}."
        )

    def peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        while True:
            self.at = _BLANKS.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def objects(self, gap: re.Pattern[str]) -> Iterator[tuple[Any, int]]:
        """Quickly, the values at hand that another object follows. `value` sees to all that is unusual."""
        with suppress(RecursionError, ValueError, ArithmeticError):
            while True:
                value, end = _decode(self.text, self.at)
                if not (found := gap.match(self.text, end)):
                    return
                size, self.at = end - self.at, found.end()
                yield value, size

    def value(self) -> tuple[Any, int]:
        self.peek()
        while True:
            try:
                value, end = _decode(self.text, self.at)
                size = end - self.at
                if end + 16 < len(self.text) or not self._read_more():  # a number may go on
                    self.at += size
                    return value, size
            except json.JSONDecodeError as error:
                place = error.pos - self.at
                cut_off = error.pos + 16 > len(self.text) or error.msg.startswith("Unterminated")
                if not (cut_off and self._read_more()):
                    raise self.fail(
                        error.msg.lower().removesuffix(" starting at"), self.at + place
                    ) from error
            except (RecursionError, ValueError, ArithmeticError) as error:
                raise self.fail("it is nested too deeply or holds too long a number", self.at) from error


def _values(cursor: _Cursor) -> Iterator[tuple[Any, int]]:
    """Each top-level value or, of a top-level array, each item."""
    while first := cursor.peek():
        if first != "[":
            yield from cursor.objects(_GAP)
            yield cursor.value()
            continue
        cursor.at += 1
        while cursor.peek() != "]":
            yield from cursor.objects(_COMMA)
            yield cursor.value()
            if cursor.peek() not in (",", "]"):
                raise cursor.fail("expecting ',' or ']'", cursor.at)
            cursor.at += cursor.peek() == ","
        cursor.at += 1


def _unwrap(document: dict[str, Any], options: ReadOptions, reading: Reading) -> list[Any]:
    """The rows in a file that is one object."""
    if any(isinstance(value, str) and names_text(key, options.text) for key, value in document.items()):
        return [document]
    values = list(document.values())
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if any(names_text(key, options.text) for key in document):  # pandas' default: {column: {row: cell}}
            return [{key: column[row] for key, column in document.items()} for row in values[0]]
        return [{without_clash(["key"], list(row))[0]: key} | row for key, row in document.items()]
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    objects = [key for key, value in lists.items() if isinstance(value[0], dict)]
    if len(lists) == len(document) and not objects and len(set(map(len, values))) == 1:  # {column: [cells]}
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    found = [key for key in lists if names_text(key, ())] or objects
    if len(found) > 1:
        raise TableError(
            f"The file holds several lists: {listed(found)}. Save the reviews as a JSON array of their own."
        )
    if found:
        reading.notes.append(f"Read the rows under the key {found[0]!r}.")
    return lists[found[0]] if found else [document]


def read_json(chunks: Iterator[bytes], options: ReadOptions, reading: Reading) -> Source:
    values = _values(cursor := _Cursor(chunks))
    is_object = cursor.peek() == "{"
    first = list(islice(values, 2))
    if is_object and len(first) == 1:
        rows = _unwrap(first[0][0], options, reading)
        first = [(row, first[0][1] // len(rows)) for row in rows]
    objects = (
        (value if isinstance(value, dict) else {"text": value}, size) for value, size in chain(first, values)
    )
    return loose_source(
        objects, () if first else options.text or ["text"], lambda key: utf8(key).decode(), reading
    )
