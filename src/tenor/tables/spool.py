"""Tables whose columns and types are known only at the end, as in JSON, workbooks and several files.

Their batches wait in a private temporary file.
"""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from tenor._utils.arrow import bitmap, number_array, strings
from tenor.errors import TableError
from tenor.tables.answers import by_question
from tenor.tables.cells import ABSENT, STRING_TYPES, as_values, decoded
from tenor.tables.stream import (
    BATCH_CELLS,
    MAX_COLUMNS,
    Column,
    ColumnBatch,
    KeyPath,
    ReadStatus,
    TableStream,
    check_width,
)

MAX_DEPTH = 200
TOO_DEEP = f"nested too deeply: the limit is {MAX_DEPTH} levels"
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
_LONG_INT = "integers that a float would round"
# Types that hold every cell of a mixed column exactly.
_WIDENED = {
    frozenset({pa.int64(), pa.float64()}): pa.float64(),
    frozenset({pa.int64(), _LONG_INT}): pa.int64(),
    frozenset({pa.date32(), pa.timestamp("us")}): pa.timestamp("us"),
}


def _kinds(cells: list[Any], types: set[type]) -> set[Any]:
    kinds = {_TYPES.get(own, pa.string()) for own in types - {NoneType, type(ABSENT), Decimal}}
    if int in types and (largest := max([abs(cell) for cell in cells if type(cell) is int])) > 1 << 53:
        kinds.add(_LONG_INT if largest < 1 << 63 else pa.string())
    if Decimal in types:
        decimals = {cell for cell in cells if type(cell) is Decimal}
        exact = all(Decimal(repr(float(cell))) == cell for cell in decimals)
        kinds.add(pa.float64() if exact else pa.string())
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


def find_paths(cells: list[Any], paths: dict[KeyPath, None], at: KeyPath | None = (), depth: int = 1) -> None:
    """Add the paths of the values in the objects among `cells`. Of lists, only a form's answers have any."""
    children, items = defaultdict[str, list[Any]](list), list[Any]()
    for cell in cells:
        if type(cell) is list and not (answers := by_question(cell)):
            items += cell
        elif type(cell) in (dict, list):
            for key, value in (cell if type(cell) is dict else answers).items():
                children[key].append(value)
    if depth > MAX_DEPTH and (children or items):
        raise TableError(f"A value is {TOO_DEEP}.")
    for key, values in chain(children.items(), [(None, items)]):
        path = None if at is None or key is None or len(paths) >= MAX_COLUMNS else (*at, key)
        if path:
            paths[path] = None
        if not {dict, list}.isdisjoint(map(type, values)):
            find_paths(values, paths, path, depth + 1)


def _with_times(column: Column) -> Column:
    """A spreadsheet stores midnight as a bare date."""
    return [datetime.combine(cell, time()) if type(cell) is date else cell for cell in as_values(column)]


class Spool:
    """Columns are known by any keys, and come out in the order in which those were first seen."""

    def __init__(self, stack: ExitStack, known: Iterable[Hashable] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        stack.callback(self._close)
        self._batches = 0
        self.kinds: dict[Any, set[Any]] = {key: set() for key in known}
        self._paths = defaultdict[Any, dict[KeyPath, None]](dict)

    def _close(self) -> None:
        with suppress(OSError):  # on a full disk, closing tries the failed write again
            self._file.close()

    def _stored(self, key: Hashable, column: Column) -> Column:
        kinds = self.kinds.setdefault(key, set())
        if not isinstance(column := decoded(column), list):
            if column.null_count < len(column):
                kinds.add(pa.string() if column.type in STRING_TYPES else column.type)
            if column.type == pa.int64() and _LONG_INT not in kinds:
                kinds |= _kinds(column.drop_null().to_pylist() or [0], {int})
            return pa.concat_arrays([column])  # a slice would be pickled with all that it was cut from
        types = set(map(type, column))
        kinds |= _kinds(column, types)
        if dict in types or list in types:
            find_paths(column, self._paths[key])
        return _packed(column, types)

    def add(self, columns: Mapping[Any, Column], rows: int) -> None:
        stored = {key: self._stored(key, column) for key, column in columns.items()}
        check_width(len(self.kinds))
        pickle.dump((rows, stored), self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()
        self._batches += 1

    def _replay(self, status: ReadStatus) -> Iterator[ColumnBatch]:
        timed = [key for key, kinds in self.kinds.items() if kinds == {pa.date32(), pa.timestamp("us")}]
        self._file.seek(0)
        for done in range(self._batches):
            rows, columns = pickle.load(self._file)  # our own private file
            status.fraction_done = (done + 1) / self._batches
            columns |= {key: _with_times(columns[key]) for key in timed if key in columns}
            step = rows if len(columns) == len(self.kinds) else 1 + BATCH_CELLS // len(self.kinds)
            for start in range(0, rows, step):
                absent = [ABSENT] * min(step, rows - start)
                yield [columns[key][start : start + step] if key in columns else absent for key in self.kinds]

    def table(self, name: Callable[[Any], str], status: ReadStatus) -> TableStream:
        """A column whose cells no one type holds exactly is text."""
        schema = pa.schema(
            (name(key), next(iter(kinds)) if len(kinds) == 1 else _WIDENED.get(frozenset(kinds), pa.string()))
            for key, kinds in self.kinds.items()
        )
        nested = {index: list(self._paths[key]) for index, key in enumerate(self.kinds) if key in self._paths}
        return TableStream(schema, self._replay(status), nested)
