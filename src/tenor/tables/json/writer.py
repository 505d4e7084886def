"""Writing JSON and JSON Lines."""

from typing import IO

import pyarrow as pa

from tenor.tables.json.objects import JsonObjects
from tenor.tables.names import distinct
from tenor.tables.stream import ColumnBatch
from tenor.tables.writer import Writer


class JsonWriter(Writer):
    """One object a line, inside an array or not."""

    def __init__(self, file: IO[bytes], schema: pa.Schema, as_array: bool) -> None:
        self._file, self._as_array, self._started = file, as_array, False
        self._between = b",\n" if as_array else b"\n"
        self._objects = JsonObjects(distinct(schema.names))
        file.write(b"[\n" if as_array else b"")

    def encode(self, batch: ColumnBatch) -> bytes:
        return self._between.join(self._objects.encode(batch))

    def write(self, encoded: bytes) -> None:
        self._file.write(self._between if self._started else b"")
        self._file.write(encoded)
        self._started = True

    def finish(self) -> None:
        self._file.write(b"\n" if self._started else b"")
        self._file.write(b"]\n" if self._as_array else b"")
