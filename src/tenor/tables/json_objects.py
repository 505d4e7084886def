"""Rows as JSON objects, without a Python object for each cell."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenor.arrays import flags_of, strings
from tenor.jit import Array, inlined, kernel
from tenor.simd import WINDOW, between, copy_bytes, lowest_bit
from tenor.tables.cells import ABSENT, STRING_TYPES, as_strings, as_values, decoded, to_json, utf8
from tenor.tables.source import Block, Column
from tenor.text.batches import to_texts

# How a cell's text goes in. A READY cell is JSON already or, if it is empty, is left out with its key.
_NULL, _READY, _STRING, _FLOAT = range(4)
_QUOTE, _BACKSLASH, _OPEN, _CLOSE, _COMMA, _BLANK, _DOT, _ZERO, _NINE, _MINUS = b'"\\{}, .09-'
_ESCAPES = np.array([to_json(chr(byte))[1:-1] for byte in range(_BACKSLASH + 1)], "S6")
_ESCAPED, _ESCAPE_SIZES = _ESCAPES[:, None].view(np.uint8), np.strings.str_len(_ESCAPES)
_NULL_WORD = np.frombuffer(b"null", np.uint8)


@inlined
def _put_string(out: Array, size: int, data: Array, start: int, end: int) -> int:
    out[size] = _QUOTE
    size += 1
    while start < end:
        marks = between(data, start, 0, _BLANK - 1) | between(data, start, _QUOTE, _QUOTE)
        plain = min(lowest_bit(marks | between(data, start, _BACKSLASH, _BACKSLASH)), end - start)
        copy_bytes(out, size, data, start, WINDOW)  # a copy of fixed size is one instruction
        size, start = size + plain, start + plain
        if plain < WINDOW and start < end:
            copy_bytes(out, size, _ESCAPED[data[start]], 0, _ESCAPED.shape[1])
            size, start = size + _ESCAPE_SIZES[data[start]], start + 1
    out[size] = _QUOTE
    return size + 1


@inlined
def _is_whole(data: Array, start: int, end: int) -> bool:
    while start < end and (_ZERO <= data[start] <= _NINE or data[start] == _MINUS):
        start += 1
    return start == end


@kernel
def _join(data: Array, offsets: Array, forms: Array, columns: int, out: Array) -> int:
    """The texts are the cells, column after column; then each key; then what comes before each row."""
    cells, size = len(forms), 0
    rows, lead = cells // columns, offsets[cells + columns]
    for row in range(rows):
        copy_bytes(out, size, data, lead, offsets[cells + columns + 1] - lead)
        size += offsets[cells + columns + 1] - lead + 1
        out[size - 1], opened = _OPEN, size
        for column in range(columns):
            cell, key, key_end = column * rows + row, offsets[cells + column], offsets[cells + column + 1]
            start, end, form = offsets[cell], offsets[cell + 1], forms[cell]
            if form == _READY and start == end:
                continue
            out[size], out[size + 1] = _COMMA, _BLANK
            size += 2 * (size > opened)
            copy_bytes(out, size, data, key, key_end - key)
            size += key_end - key
            if form == _STRING:
                size = _put_string(out, size, data, start, end)
            elif form == _NULL:
                copy_bytes(out, size, _NULL_WORD, 0, 4)
                size += 4
            else:
                copy_bytes(out, size, data, start, end - start)
                size += end - start
                out[size], out[size + 1] = _DOT, _ZERO  # so that 1.0 is read back as a float
                size += 2 * (form == _FLOAT and _is_whole(data, start, end))
        out[size] = _CLOSE
        size += 1
    return size


def _ready(cell: Any) -> bytes:
    if type(cell) is Decimal or type(cell) is int:  # as the encoder would, but sooner
        return str(cell).encode()
    return b"" if cell is ABSENT else utf8(to_json(cell))


def _cells(column: Column) -> tuple[pa.Array, Array]:
    """Each cell's text and form."""
    if not isinstance(column := decoded(column), list):
        if column.type == pa.float64():
            finite = pc.and_kleene(pc.is_finite(column), column.is_valid())
            return as_strings(column), flags_of(finite) * np.uint8(_FLOAT)
        is_string = column.type in (*STRING_TYPES, pa.date32()) or pa.types.is_timestamp(column.type)
        if is_string or column.type == pa.bool_() or pa.types.is_integer(column.type):
            texts = as_strings(column)
            return texts, flags_of(texts.is_valid()) * np.uint8(_STRING if is_string else _READY)
    return strings(list(map(_ready, as_values(column)))), np.full(len(column), _READY, np.uint8)


class JsonObjects:
    """Writes blocks that have these columns. `lead` comes before each object."""

    def __init__(self, names: Sequence[str], lead: bytes) -> None:
        keys = [utf8(to_json(name)) + b": " for name in names]
        self._tail = strings([*keys, lead, bytes(WINDOW)])
        self._each_row = sum(len(key) + 8 for key in keys) + len(lead) + 2

    def encode(self, block: Block) -> memoryview:
        cells, forms = zip(*map(_cells, block), strict=True)
        texts = to_texts(pa.concat_arrays([*cells, self._tail]))
        room = _ESCAPED.shape[1] * len(texts.data) + self._each_row * len(block[0])
        out = np.frombuffer(pa.allocate_buffer(room), np.uint8)
        return out.data[: _join(texts.data, texts.offsets, np.concatenate(forms), len(block), out)]
