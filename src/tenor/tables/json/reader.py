"""Reading JSON and JSON Lines as a table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

from tenor.errors import TableError
from tenor.tables.cells import ABSENT, utf8
from tenor.tables.grid import read_grid
from tenor.tables.json.levels import find_rows
from tenor.tables.json.shapes import EACH, as_rows, flattened, keyed_rows, list_items
from tenor.tables.json.values import ValueBatch, read_values
from tenor.tables.names import GROUP_WORDS, distinct, plain_name, words_of
from tenor.tables.spool import Spool
from tenor.tables.stream import BATCH_BYTES, BATCH_CELLS, KeyPath, ReadOptions, ReadStatus, TableStream

# Past these, a table is nearly all empty cells, and may be far larger than its file.
_WIDE, _MAX_EMPTY_CELLS, _MIN_FILLED = 1000, 4_000_000, 0.01
_MAX_EMPTY_ROWS = 1_000_000

# A field of an object that holds the rows is known by its depth and its key; a row's own, by its key.
_Parents = dict[tuple[int, str], Any]
_Group = tuple[_Parents, list[Any]]


def _is_list_of_objects(value: Any) -> bool:
    return type(value) is list and (not value or type(value[0]) is dict)


def _without_lists(fields: dict[str, Any]) -> dict[str, Any]:
    """Lists of objects are other tables, which each row would repeat whole."""
    return {
        key: _without_lists(value) if type(value) is dict else value
        for key, value in fields.items()
        if not _is_list_of_objects(value)
    }


class _Walk:
    """Follows a path down to the rows, and keeps the fields of each list's items on the way."""

    def __init__(self, is_document: bool) -> None:
        self.is_document, self.childless = is_document, 0

    def _items(self, items: list[Any], path: KeyPath, parents: _Parents) -> Iterator[_Group]:
        if not path:
            yield parents, items
            return
        for item in items:
            fields = _without_lists(item) if type(item) is dict else {}
            own = {
                (len(path), key): value
                for key, value in fields.items()
                if key != path[0] or (type(value) is dict and value)
            }
            yield from self._value(item, path, parents | own)

    def _value(self, value: Any, path: KeyPath, parents: _Parents) -> Iterator[_Group]:
        if self.is_document and not path:
            value = as_rows(value)
        if type(value) is list and value:
            yield from self._items(list_items(value), path, parents)
        elif type(value) is not dict or not value:
            self.childless += 1
        elif not path:  # XML turned into JSON gives an only child without its list
            yield parents, [value]
        elif path[0] == EACH and EACH not in value:
            rows = keyed_rows(value)
            yield from self._items(rows, path if EACH in rows[0] else path[1:], parents)
        else:
            if self.is_document:  # of an envelope, only what names the product is kept
                named = ((key, own) for key, own in _without_lists(value).items() if key != path[0])
                parents = parents | {
                    (len(path), key): own for key, own in named if words_of(key) & GROUP_WORDS
                }
            yield from self._value(value.get(path[0]), path[1:], parents)

    def groups(self, top: list[Any], path: KeyPath) -> Iterator[_Group]:
        """Rows, with the fields that they inherit."""
        return self._value(top[0], path, {}) if self.is_document and path else self._items(top, path, {})


def _row_batches(groups: Iterable[_Group], row_bytes: int) -> Iterator[list[Any]]:
    """Rows as objects, in lists of about a batch's size."""
    pending, size = list[Any](), 0
    for parents, rows in groups:
        each = row_bytes + (len(str(parents)) if parents else 0)
        if parents or not {dict}.issuperset(map(type, rows)):
            rows = [parents | (row if type(row) is dict else {"text": row}) for row in rows]
        for start in range(0, len(rows), step := 1 + BATCH_BYTES // each):
            pending += (piece := rows[start : start + step])
            if (size := size + each * len(piece)) >= BATCH_BYTES // 2:
                yield pending
                pending, size = [], 0
    if pending:
        yield pending


class _Columns:
    """Turns rows into columns, and refuses a table that would be almost empty."""

    def __init__(self, spool: Spool) -> None:
        self.spool, self.rows, self.cells, self.empty_rows = spool, 0, 0, 0

    def add(self, rows: list[dict[Any, Any]]) -> None:
        keys = dict.fromkeys(rows[0])
        if len(every := set().union(*rows)) > len(keys):
            keys = dict.fromkeys(chain.from_iterable(rows))
        sizes = list(map(len, rows))
        self.rows, self.cells = self.rows + len(rows), self.cells + sum(sizes)
        self.empty_rows += sizes.count(0)
        width = len(every | self.spool.kinds.keys())
        if width > _WIDE and self.rows * width > max(_MAX_EMPTY_CELLS, self.cells / _MIN_FILLED):
            raise TableError(
                f"The rows have over {_WIDE:,} different keys, and each has only a few of them. "
                "Give the rows the same keys, and put any others inside one object."
            )
        if self.empty_rows > _MAX_EMPTY_ROWS:
            raise TableError(f"The file has over {_MAX_EMPTY_ROWS:,} empty objects. Each should be a review.")
        for start in range(0, len(rows), step := 1 + BATCH_CELLS // (len(keys) + 1)):
            piece = rows[start : start + step]
            self.spool.add({key: [row.get(key, ABSENT) for row in piece] for key in keys}, len(piece))


def _names(keys: list[Any]) -> list[str]:
    """A row's own fields keep their names, so a parent's that would clash is `parent_name`."""
    written = [utf8(key if type(key) is str else key[1]).decode() for key in keys]
    counts = Counter(map(plain_name, written))
    return distinct(
        [
            f"parent_{name}" if type(key) is tuple and counts[plain_name(name)] > 1 else name
            for key, name in zip(keys, written, strict=True)
        ]
    )


def _top(batch: ValueBatch) -> list[Any]:
    """The values at the top, with arrays opened, unless each line's array is a row of cells."""
    if not batch.is_lines and type(batch.values[0]) is list:
        return flattened(batch.values[0])
    return flattened(batch.values)


def _table(
    batches: Iterable[tuple[list[_Group], int]], spool: Spool, options: ReadOptions, status: ReadStatus
) -> TableStream:
    columns = _Columns(spool)
    for groups, size in batches:
        for pending in _row_batches(groups, 1 + size // max(sum(len(rows) for _, rows in groups), 1)):
            columns.add(pending)
    if not columns.rows:
        spool.kinds = {name: set() for name in options.text or ["text"]}
    keys = list(spool.kinds)
    table = spool.table(dict(zip(keys, _names(keys), strict=True)).__getitem__, status)
    table.inherited = {index for index, key in enumerate(keys) if type(key) is tuple}
    return table


def read_json(
    start: bytes, chunks: Iterator[bytes], options: ReadOptions, status: ReadStatus, stack: ExitStack
) -> TableStream:
    batches = (batch for batch in read_values(start, chunks) if batch.values)
    first = next(batches)
    is_document = not first.is_lines and type(first.values[0]) is dict
    if is_document and options.rows is None and type(rows := as_rows(first.values[0])) is list:
        first, is_document = ValueBatch([rows], first.size, False), False
    if not (top := _top(first)):
        return _table([], Spool(stack), options, status)
    path, walk = find_rows(top, is_document, options), _Walk(is_document)
    grouped: Iterator[tuple[list[_Group], int]]
    grouped = ((list(walk.groups(_top(batch), path)), batch.size) for batch in chain([first], batches))
    groups, _ = head = next(grouped)
    grouped = chain([head], grouped)
    if groups and groups[0][1] and all(type(row) is list for row in groups[0][1]):
        lists = (row for groups, _ in grouped for _, rows in groups for row in rows)
        table = read_grid((row if type(row) is list else [row] for row in lists), options, status, stack)
    else:
        table = _table(grouped, Spool(stack), options, status)
    table.rows_path = ".".join(path)
    if path and options.rows is None:
        status.notes.append(f"Read the rows under {table.rows_path!r}; --rows changes that.")
    if walk.childless and (groups or not is_document):
        status.notes.append(
            f"Left out the objects with nothing under {table.rows_path!r}: {walk.childless:,}."
        )
    return table
