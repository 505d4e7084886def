"""A table of any format, as column names and a stream of batches."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa

from tenor.errors import TableError

BATCH_BYTES, BATCH_CELLS = 1 << 20, 200_000
MAX_ROW_BYTES, MAX_ROW_VALUES, MAX_COLUMNS = 100_000_000, 10_000_000, 16_384
MAX_HEADER_ROW = 10_000

# Cells that need not share a type, as in JSON and Excel, stay Python values so that none is changed.
Column: TypeAlias = pa.Array | list[Any]
ColumnBatch = list[Column]
# The keys that lead from a cell to a value nested inside it.
KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the file. Whatever is left out is worked out from the file."""

    text: tuple[str, ...] = ()
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None  # from 1; 0 for none
    sheet: str | None = None
    rows: str | None = None


@dataclass
class TableStream:
    """`schema` has the types that Parquet would give the columns. Names may repeat.

    The other attributes refer to columns by their index.
    """

    schema: pa.Schema
    batches: Iterator[ColumnBatch]
    nested: dict[int, list[KeyPath]] = field(default_factory=dict)  # those that the schema does not show
    questions: dict[int, str] = field(default_factory=dict)  # a survey's wording, from its extra header rows
    inherited: set[int] = field(default_factory=set)  # those of the JSON objects that hold the rows
    rows_path: str = ""  # where the rows lie in a JSON file
    files: dict[str, set[int]] = field(default_factory=dict)  # the columns that each of several files has


@dataclass
class ReadStatus:
    """What the user should hear about a file while it is read, and afterwards."""

    notes: list[str] = field(default_factory=list)
    blank_rows: int = 0
    repeated_headers: int = 0
    bad_bytes: int = 0
    fraction_done: float | None = None


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TableError(f"The file has over {MAX_COLUMNS:,} columns. Each row should be one review.")


def string_schema(names: list[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


def columns_of(table: pa.Table) -> ColumnBatch:
    return [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
    ]
