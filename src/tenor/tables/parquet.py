"""Reading and writing Parquet."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from tenor.tables.cells import as_arrow
from tenor.tables.names import distinct
from tenor.tables.stream import BATCH_BYTES, ColumnBatch, ReadStatus, TableStream
from tenor.tables.writer import Writer

_ROW_GROUP_BYTES = 1 << 25


def _batches(file: pq.ParquetFile, status: ReadStatus) -> Iterator[ColumnBatch]:
    done = 0
    for batch in file.iter_batches(128, use_threads=False):
        done += len(batch)
        status.fraction_done = done / file.metadata.num_rows
        # The file's own sizes are no guide, because it stores a repeated text once.
        file.reader.set_batch_size(
            1 + min(len(batch) * BATCH_BYTES // (batch.nbytes + 1), 4 * len(batch), 1 << 15)
        )
        yield batch.columns


def read_parquet(stream: IO[bytes], status: ReadStatus) -> TableStream:
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    return TableStream(file.schema_arrow, _batches(file, status))


class ParquetWriter(Writer):
    def __init__(self, file: IO[bytes], schema: pa.Schema) -> None:
        fields = (field.with_name(name) for field, name in zip(schema, distinct(schema.names), strict=True))
        self._schema = pa.schema(fields, schema.metadata)
        self._writer = pq.ParquetWriter(file, self._schema)
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0

    def encode(self, batch: ColumnBatch) -> pa.RecordBatch:
        columns = [as_arrow(column, kind) for column, kind in zip(batch, self._schema.types, strict=True)]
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
