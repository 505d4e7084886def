"""Rows as JSON objects."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from types import NoneType
from typing import Any

import msgspec
import pyarrow as pa

from tenor.tables.cells import ABSENT, as_strings, as_values, decoded, to_json, utf8
from tenor.tables.stream import Column, ColumnBatch

_PLAIN = {str, int, float, bool, Decimal, NoneType, type(ABSENT)}
_encode = msgspec.json.Encoder(decimal_format="number").encode


def _values(column: Column) -> list[Any]:
    """msgspec would spell times, and whatever holds them, in a way of its own."""
    if not isinstance(column := decoded(column), list) and pa.types.is_timestamp(column.type):
        column = as_strings(column)
    values = as_values(column)
    if _PLAIN.issuperset(map(type, values)):
        return values
    return [cell if type(cell) in _PLAIN else msgspec.Raw(utf8(to_json(cell))) for cell in values]


class JsonObjects:
    """Writes batches that have these columns. An ABSENT cell is left out, with its key."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, keys = names, {f"key_{index}": name for index, name in enumerate(names)}
        self._row: Any = None
        with suppress(
            ValueError
        ):  # a Struct is three times faster than a dict, but takes no name with a quote
            self._row = msgspec.defstruct("Row", list(keys), rename=keys, gc=False)

    def encode(self, batch: ColumnBatch) -> list[bytes]:
        if self._row:
            with suppress(ValueError):  # half a surrogate pair
                rows = map(self._row, *map(_values, batch))
                return [msgspec.json.format(_encode(row), indent=0) for row in rows]
        pairs = (zip(self._names, row, strict=True) for row in zip(*map(as_values, batch), strict=True))
        return [utf8(to_json({name: cell for name, cell in row if cell is not ABSENT})) for row in pairs]

    def encode_array(self, batch: ColumnBatch) -> bytes:
        """Without spaces, for tenor's own columns."""
        return _encode(list(map(self._row, *map(as_values, batch))))
