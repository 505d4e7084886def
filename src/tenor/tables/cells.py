"""One cell or column in the form that another format needs, with its value unchanged."""

import base64
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import simplejson

from tenor._utils.arrow import bitmap, flags_of, number_array, numbers_of, strings
from tenor.tables.stream import Column

# A key that one JSON object lacks, which is not the same as null.
ABSENT = msgspec.UNSET
STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())
_CAST_AS_TEXT = (*STRING_TYPES, pa.float32(), pa.bool_(), pa.date32())
_STEPS, _END = 10_000, 100


def _json_default(value: Any) -> Any:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else cell_text(value)


# Decimals keep a number's digits: 4.50 stays 4.50. JSON has no NaN, so that becomes null.
to_json = simplejson.JSONEncoder(
    ensure_ascii=False, ignore_nan=True, encoding=None, default=_json_default
).encode


def utf8(text: str) -> bytes:
    """Half of a surrogate pair, which JSON can hold and UTF-8 cannot, is written as its escape."""
    return text.encode(errors="backslashreplace")


def cell_text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is ABSENT or cell != cell:
        return None
    if isinstance(cell, bool | list | dict):
        return str(to_json(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, date | time) and not isinstance(cell, datetime):
        return cell.isoformat()
    return format(cell, "f") if isinstance(cell, Decimal) and abs(cell.adjusted()) < 40 else str(cell)


def as_values(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    if getattr(column.type, "unit", None) == "ns":  # Python's times stop at microseconds
        try:
            kind = pa.timestamp("us", column.type.tz) if pa.types.is_timestamp(column.type) else None
            column = column.cast(kind or (pa.time64 if pa.types.is_time(column.type) else pa.duration)("us"))
        except pa.ArrowInvalid:
            column = column.cast(pa.string())
    try:
        values: list[Any] = column.to_pylist()
    except OverflowError:  # a year past 9999, which databases use for "never"
        values = column.cast(pa.string()).to_pylist()
    return values


@cache
def _fractions() -> pa.Array:
    return number_array(np.arange(-_STEPS, _STEPS + 1) / _STEPS).cast(pa.string())


def _float_strings(column: pa.Array) -> pa.Array:
    """Scores have four decimals, and looking those up is five times faster than printing them."""
    values = numbers_of(column, np.float64)
    steps = np.rint(values.clip(-1, 1) * _STEPS) + 0.0
    if (steps / _STEPS).tobytes() == values.tobytes() and not np.isnan(steps).any():
        valid = bitmap(flags_of(column.is_valid()))
        return _fractions().take(number_array(steps.astype(np.int32) + _STEPS, valid))
    return pc.if_else(column.is_nan(), pa.nulls(len(column), pa.string()), column.cast(pa.string()))


def _time_strings(column: pa.Array) -> pa.Array:
    """As Python writes them. Raises ArrowInvalid if one has nanoseconds."""
    texts = column.cast(pa.timestamp("us")).cast(pa.string())
    zone = "+00:00" if column.type.tz else ""
    return pc.binary_replace_slice(pc.replace_substring(texts, ".000000", ""), _END, _END, zone)


def decoded(column: Column) -> Column:
    return column.dictionary_decode() if isinstance(column, pa.DictionaryArray) else column


def as_strings(column: Column) -> pa.Array:
    if not isinstance(column := decoded(column), list):
        if pa.types.is_timestamp(column.type) and column.type.tz in (None, "UTC", "+00:00"):
            with suppress(pa.ArrowInvalid):
                return _time_strings(column)
        if column.type == pa.float64():
            return _float_strings(column)
        if column.type in _CAST_AS_TEXT or pa.types.is_integer(column.type):
            return column.cast(pa.string())
    elif column and column[0] is ABSENT and column.count(ABSENT) == len(column):
        return pa.nulls(len(column), pa.string())
    texts = [cell_text(cell) for cell in as_values(column)]
    return strings(
        [utf8(text or "") for text in texts], bitmap(np.array([text is not None for text in texts], bool))
    )


def as_arrow(column: Column, kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        return as_strings(column)
    if not isinstance(column, list):
        if column.type == kind:
            return column
        return pa.nulls(len(column), kind) if column.null_count == len(column) else column.cast(kind)
    return pa.array(
        [None if cell is ABSENT else float(cell) if type(cell) is Decimal else cell for cell in column], kind
    )


def take(column: Column, rows: Any) -> Column:
    return (
        [column[row] for row in rows.tolist()]
        if isinstance(column, list)
        else column.take(number_array(rows))
    )
