"""Tables whose columns and types are known only at the end, as in JSON and Excel."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import EllipsisType, NoneType
from typing import IO, Any

import numpy as np
import pyarrow as pa

from tenor.arrays import bitmap, number_array, strings
from tenor.errors import TableError
from tenor.tables.cells import ABSENT
from tenor.tables.source import BLOCK_BYTES, Block, Column, Reading, Source

MAX_COLUMNS = 16_384
_BLOCK_CELLS = 100_000
_FIRST_DAY = date(1970, 1, 1).toordinal()
_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    date: pa.date32(),
    datetime: pa.timestamp("us"),
    time: pa.time64("us"),
    timedelta: pa.duration("us"),
}


def _kinds(cells: list[Any], types: set[type]) -> set[type]:
    kinds = types - {NoneType, EllipsisType}
    if int in kinds and (largest := max([abs(cell) for cell in cells if type(cell) is int])) > 1 << 53:
        kinds.add(_LongInt if largest < 1 << 63 else str)
    if Decimal in kinds:
        decimals = {cell for cell in cells if type(cell) is Decimal}
        exact = all(Decimal(repr(float(cell))) == cell for cell in decimals)
        kinds = kinds - {Decimal} | {float if exact else str}
    return kinds


def _packed(cells: list[Any], types: set[type]) -> Column:
    """As Arrow where that changes no cell, since all that follows is then many times faster."""
    valid = bitmap(np.array([cell is not None for cell in cells])) if NoneType in types else None
    with suppress(UnicodeError, OverflowError):  # half a surrogate pair; a long integer
        if types <= {str, NoneType}:
            return strings([cell.encode() if cell else b"" for cell in cells], valid)
        if types <= {int, NoneType}:
            return number_array(np.array([cell or 0 for cell in cells], np.int64), valid)
        if types <= {date, NoneType}:
            days = np.array([cell.toordinal() if cell else 0 for cell in cells], np.int32) - _FIRST_DAY
            return number_array(days, valid).view(pa.date32())
    return cells


class _LongInt:
    """Marks a column with integers that a float would round."""


def _arrow_type(kinds: set[type]) -> pa.DataType:
    """A type that holds every cell exactly. Where there is none, cells are written as text."""
    widened: dict[frozenset[type], type] = {frozenset({int, float}): float, frozenset({int, _LongInt}): int}
    kind = next(iter(kinds)) if len(kinds) == 1 else widened.get(frozenset(kinds), str)
    return _TYPES.get(kind, pa.string())


def _batches(
    rows: Iterable[tuple[dict[Any, Any], int]], keys: dict[Any, None]
) -> Iterator[list[dict[Any, Any]]]:
    batch, size = [], 0
    for row, row_size in rows:
        if not row.keys() <= keys.keys():
            keys.update(dict.fromkeys(row))
            if len(keys) > MAX_COLUMNS:
                raise TableError(f"The file has over {MAX_COLUMNS:,} columns. Each row should be one review.")
        batch.append(row)
        size += row_size
        if size > BLOCK_BYTES or len(batch) * len(keys) > _BLOCK_CELLS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _replay(spool: IO[bytes], blocks: int, keys: list[Any], reading: Reading) -> Iterator[Block]:
    with spool:
        spool.seek(0)
        for done in range(blocks):
            rows, columns = pickle.load(spool)  # our own private file
            reading.share_done = (done + 1) / blocks
            yield [columns[key] if key in columns else [ABSENT] * rows for key in keys]


def loose_source(
    rows: Iterable[tuple[dict[Any, Any], int]],
    known: Iterable[Hashable],
    name: Callable[[Any], str],
    reading: Reading,
) -> Source:
    """Read all `rows`, each with its size in bytes, to a temporary file and stream them from there."""
    keys, blocks = dict.fromkeys(known), 0
    kinds: dict[Any, set[type]] = defaultdict(set)
    spool = tempfile.TemporaryFile()  # noqa: SIM115 (`_replay` closes it)
    for batch in _batches(rows, keys):
        columns = {}
        for key in keys:
            cells = [row.get(key, ABSENT) for row in batch]
            types = set(map(type, cells))
            kinds[key] |= _kinds(cells, types)
            columns[key] = _packed(cells, types)
        pickle.dump((len(batch), columns), spool, pickle.HIGHEST_PROTOCOL)
        blocks += 1
    schema = pa.schema([(name(key), _arrow_type(kinds[key])) for key in keys])
    return Source(schema, _replay(spool, blocks, list(keys), reading))
