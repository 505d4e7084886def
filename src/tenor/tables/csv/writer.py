"""Writing CSV and TSV."""

from typing import IO

import numpy as np
import pyarrow as pa

from tenor._jit.simd import WINDOW
from tenor._utils.arrow import strings
from tenor.tables.cells import as_strings
from tenor.tables.csv.formulas import find_formulas
from tenor.tables.csv.kernels import join_rows
from tenor.tables.stream import ColumnBatch
from tenor.tables.writer import Writer
from tenor.text.batches import to_texts


class DelimitedWriter(Writer):
    def __init__(self, file: IO[bytes], schema: pa.Schema, delimiter: str, verbatim: bool) -> None:
        self._file, self._delimiter, self._verbatim = file, ord(delimiter), verbatim
        self.write(self.encode([strings([name.encode()]) for name in schema.names]))

    def encode(self, batch: ColumnBatch) -> tuple[memoryview, int]:
        cells = pa.concat_arrays([*map(as_strings, batch), strings([bytes(WINDOW)])])
        texts = to_texts(cells)
        is_text = [isinstance(column, list) or not pa.types.is_primitive(column.type) for column in batch]
        guarded = find_formulas(cells, texts, np.repeat(is_text, len(batch[0])) & (not self._verbatim))
        # Arrow's allocator reuses its pages, where NumPy's would ask the system for new ones.
        out = np.frombuffer(pa.allocate_buffer(2 * len(texts.data) + 4 * len(cells)), np.uint8)
        size = join_rows(texts.data, texts.offsets, guarded, len(batch), self._delimiter, out)
        return out.data[:size], int(np.count_nonzero(guarded))

    def write(self, encoded: tuple[memoryview, int]) -> None:
        self._file.write(encoded[0])
        self.guarded_cells += encoded[1]
