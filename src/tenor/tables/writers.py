"""Writing CSV, TSV, JSON Lines, JSON and Parquet."""

from abc import ABC, abstractmethod
from typing import IO, Any

import numpy as np
import pyarrow as pa

from tenor.arrays import strings
from tenor.simd import WINDOW
from tenor.tables.cells import as_arrow, as_strings
from tenor.tables.csv_kernels import join_rows
from tenor.tables.formulas import find_formulas
from tenor.tables.json_objects import JsonObjects
from tenor.tables.names import distinct
from tenor.tables.source import Block
from tenor.text.batches import to_texts

_ROW_GROUP_BYTES = 1 << 25


class Writer(ABC):
    """Any thread may `encode` a block; one thread must `write` the results, in order."""

    guarded_cells = 0

    @abstractmethod
    def encode(self, block: Block) -> Any: ...

    @abstractmethod
    def write(self, encoded: Any) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Complete the file."""

    def close(self) -> None:  # noqa: B027
        """Let go of what was held, whether or not the file is complete."""


class DelimitedWriter(Writer):
    def __init__(self, file: IO[bytes], schema: pa.Schema, delimiter: str, verbatim: bool) -> None:
        self._file, self._delimiter, self._verbatim = file, ord(delimiter), verbatim
        self.write(self.encode([strings([name.encode()]) for name in schema.names]))

    def encode(self, block: Block) -> tuple[memoryview, int]:
        cells = pa.concat_arrays([*map(as_strings, block), strings([bytes(WINDOW)])])
        texts = to_texts(cells)
        is_text = [isinstance(column, list) or not pa.types.is_primitive(column.type) for column in block]
        guarded = find_formulas(cells, texts, np.repeat(is_text, len(block[0])) & (not self._verbatim))
        # Arrow's allocator reuses its pages, where NumPy's would ask the system for new ones.
        out = np.frombuffer(pa.allocate_buffer(2 * len(texts.data) + 4 * len(cells)), np.uint8)
        size = join_rows(texts.data, texts.offsets, guarded, len(block), self._delimiter, out)
        return out.data[:size], int(np.count_nonzero(guarded))

    def write(self, encoded: tuple[memoryview, int]) -> None:
        self._file.write(encoded[0])
        self.guarded_cells += encoded[1]


class JsonWriter(Writer):
    """One object a line, inside an array or not."""

    def __init__(self, file: IO[bytes], schema: pa.Schema, as_array: bool) -> None:
        self._file, self._as_array, self._started = file, as_array, False
        self._between = b",\n" if as_array else b"\n"
        self._objects = JsonObjects(distinct(schema.names))
        file.write(b"[\n" if as_array else b"")

    def encode(self, block: Block) -> bytes:
        return self._between.join(self._objects.encode(block))

    def write(self, encoded: bytes) -> None:
        self._file.write(self._between * self._started)
        self._file.write(encoded)
        self._started = True

    def finish(self) -> None:
        self._file.write(b"\n" * self._started + b"]\n" * self._as_array)


class ParquetWriter(Writer):
    def __init__(self, file: IO[bytes], schema: pa.Schema) -> None:
        import pyarrow.parquet as pq

        fields = (field.with_name(name) for field, name in zip(schema, distinct(schema.names), strict=True))
        self._schema = pa.schema(fields, schema.metadata)
        self._writer = pq.ParquetWriter(file, self._schema)
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0

    def encode(self, block: Block) -> pa.RecordBatch:
        columns = [as_arrow(column, kind) for column, kind in zip(block, self._schema.types, strict=True)]
        return pa.record_batch(columns, schema=self._schema)

    def write(self, encoded: pa.RecordBatch) -> None:
        self._waiting.append(encoded)
        self._waiting_bytes += encoded.nbytes
        if self._waiting_bytes > _ROW_GROUP_BYTES:
            self.finish()

    def finish(self) -> None:
        if self._waiting:
            self._writer.write_table(pa.Table.from_batches(self._waiting))
        self._waiting, self._waiting_bytes = [], 0

    def close(self) -> None:
        self._writer.close()
