"""A table's columns and the values nested in them, under dotted names such as `review.text`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from tenor.tables.answers import by_question
from tenor.tables.cells import ABSENT, as_strings, as_values
from tenor.tables.stream import Column, ColumnBatch, KeyPath


def holds_objects(cell: Any) -> bool:
    """An object, or a list of anything but text."""
    if type(cell) is list:
        return any(item is not None and type(item) is not str for item in cell)
    return type(cell) is dict


def _flattened(cell: Any) -> Any:
    return None if holds_objects(cell) else "\n".join(filter(None, cell)) if type(cell) is list else cell


class Field(NamedTuple):
    name: str
    column: int
    path: KeyPath = ()

    def cells(self, batch: ColumnBatch) -> Column:
        cells = batch[self.column]
        for key in self.path:
            if isinstance(cells, pa.StructArray) and cells.type.get_field_index(key) >= 0:
                cells = cells.flatten()[cells.type.get_field_index(key)]  # null where the parent is
            else:
                cells = [
                    (cell if type(cell) is dict else by_question(cell)).get(key) for cell in as_values(cells)
                ]
        return cells

    def texts(self, batch: ColumnBatch) -> pa.Array:
        """A list of strings is joined. An object has no text, since it may hold anything about anyone."""
        cells = self.cells(batch)
        if isinstance(cells, list) or pa.types.is_nested(cells.type):
            cells = list(map(_flattened, as_values(cells)))
        return as_strings(cells)


def _struct_paths(kind: pa.DataType) -> Iterator[KeyPath]:
    for child in kind if pa.types.is_struct(kind) else ():
        yield (child.name,)
        yield from ((child.name, *path) for path in _struct_paths(child.type))


def fields_of(schema: pa.Schema, nested: Mapping[int, Sequence[KeyPath]]) -> list[Field]:
    """The columns, then what is nested in them. `nested` has the paths that the schema does not show."""
    return [Field(column.name, index) for index, column in enumerate(schema)] + [
        Field(".".join((column.name, *path)), index, path)
        for index, column in enumerate(schema)
        for path in nested.get(index) or _struct_paths(column.type)
    ]


def _without_key(cell: Any, path: KeyPath) -> Any:
    if path[0] in (answers := by_question(cell)):
        return list(_without_key(answers, path).values())
    if type(cell) is not dict or path[0] not in cell:
        return cell
    changed = cell | {path[0]: _without_key(cell[path[0]], path[1:]) if path[1:] else ABSENT}
    return {key: value for key, value in changed.items() if value is not ABSENT}


def without_path(column: Column, path: KeyPath) -> Column:
    """The column without one nested value. A struct with nothing left is null: Parquet has no such type."""
    if not isinstance(column, pa.StructArray):
        return [_without_key(cell, path) for cell in column] if isinstance(column, list) else column
    children = {
        child.name: without_path(cells, path[1:]) if child.name == path[0] else cells
        for child, cells in zip(column.type, column.flatten(), strict=True)
        if (child.name,) != path
    }
    if not children:
        return pa.nulls(len(column), pa.string())
    return pa.StructArray.from_arrays(list(children.values()), list(children), mask=column.is_null())
