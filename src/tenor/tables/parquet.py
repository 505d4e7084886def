"""Reading Parquet."""

from collections.abc import Iterator
from typing import IO

import pyarrow.parquet as pq

from tenor.tables.source import BLOCK_BYTES, Block, Reading, Source


def _blocks(file: pq.ParquetFile, reading: Reading) -> Iterator[Block]:
    done = 0
    for batch in file.iter_batches(128, use_threads=False):
        done += len(batch)
        reading.share_done = done / file.metadata.num_rows
        # The file's own sizes are no guide, because it stores a repeated text once.
        file.reader.set_batch_size(
            1 + min(len(batch) * BLOCK_BYTES // (batch.nbytes + 1), 4 * len(batch), 1 << 15)
        )
        yield batch.columns


def read_parquet(stream: IO[bytes], reading: Reading) -> Source:
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    return Source(file.schema_arrow, _blocks(file, reading))
