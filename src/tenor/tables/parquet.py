"""Reading Parquet."""

from collections.abc import Iterator
from typing import IO

import pyarrow.parquet as pq

from tenor.tables.source import BLOCK_BYTES, Block, Reading, Source

# Dictionary encoding hides the size of repeated texts, so the rows are capped as well.
_MOST_ROWS = 8192


def _blocks(file: pq.ParquetFile, reading: Reading) -> Iterator[Block]:
    done = 0
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        rows = min(1 + group.num_rows * BLOCK_BYTES // (group.total_byte_size + 1), _MOST_ROWS)
        for batch in file.iter_batches(rows, row_groups=[number], use_threads=False):
            done += len(batch)
            reading.share_done = done / file.metadata.num_rows
            yield batch.columns


def read_parquet(stream: IO[bytes], reading: Reading) -> Source:
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    return Source(file.schema_arrow, _blocks(file, reading))
