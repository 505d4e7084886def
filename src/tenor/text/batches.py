"""Whatever holds a user's texts, as batches: lists or Arrow arrays."""

import numbers
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time, timedelta
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from tenor._utils.arrays import Array, read_only
from tenor._utils.arrow import flags_of
from tenor.errors import TenorError

# A batch takes a few milliseconds: enough to hide Python's overhead, and short enough to share out.
BATCH_BYTES = 1 << 22
_ROW_BYTES = 1500
_FIRST_ROWS, _MIN_CHUNK_ROWS = 32, 256

Batch: TypeAlias = list[Any] | pa.Array


class Texts(NamedTuple):
    """Text i is `data[offsets[i] : offsets[i + 1]]`. Both are read-only, so kernels compile once."""

    data: Array  # uint8
    offsets: Array  # int64


def as_text(cell: Any) -> str:
    """One cell's text. A missing value has none, and is never the word "nan"."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, pa.Scalar):
        return as_text(cell.as_py())
    if cell is None or type(cell).__name__ == "NAType":
        return ""
    if isinstance(cell, numbers.Number | np.generic | date | time | timedelta):
        return str(cell) if cell == cell else ""
    raise TenorError(f"A text must be a string, a number or missing, not a {type(cell).__name__}.")


def encode(text: str) -> bytes:
    """UTF-8 in which half of a surrogate pair, as cut-off emoji leave, is still one character."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()


def to_texts(batch: Batch) -> Texts:
    if isinstance(batch, list):  # `pa.array` would leave a UTF-8 copy attached to each string
        cells = [encode(as_text(cell)) for cell in batch]
        offsets = np.cumsum([0, *map(len, cells)], dtype=np.int64)
        return Texts(np.frombuffer(b"".join(cells), np.uint8), read_only(offsets))
    batch = batch.cast(pa.large_string())
    offsets = np.frombuffer(batch.buffers()[1], np.int64, len(batch) + 1, 8 * batch.offset)
    if batch.null_count and ((offsets[1:] > offsets[:-1]) & flags_of(batch.is_null())).any():
        return to_texts(batch.fill_null(""))  # Arrow lets a null hide bytes
    return Texts(read_only(np.frombuffer(batch.buffers()[2] or b"", np.uint8)), read_only(offsets))


def _rows_in_batch(size: int, mean_size: int) -> int:
    return 1 + size // (mean_size + _ROW_BYTES)


def _arrow_batches(column: pa.ChunkedArray, size: int) -> Iterator[Batch]:
    stored = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if stored not in (pa.string(), pa.large_string()) and column.type != pa.string_view():
        yield from _python_batches((cell for chunk in column.chunks for cell in chunk.to_pylist()), size)
        return
    if column.num_chunks > 1 + len(column) // _MIN_CHUNK_ROWS:  # a copy costs less than so many calls
        column = pa.chunked_array([column.cast(pa.large_string()).combine_chunks()])
    for chunk in column.chunks:
        sample = chunk[:_FIRST_ROWS].cast(pa.large_string())
        rows = _rows_in_batch(size, sample.nbytes // max(len(sample), 1))
        for start in range(0, len(chunk), rows):
            yield chunk.slice(start, rows)


def _python_batches(cells: Iterable[Any], size: int) -> Iterator[Batch]:
    rest, start, rows = iter(cells), 0, _FIRST_ROWS
    while batch := cells[start : start + rows] if type(cells) is list else list(islice(rest, rows)):
        yield batch
        start += rows
        sample = batch[:: 1 + len(batch) // 16]
        rows = _rows_in_batch(size, sum(len(cell) for cell in sample if isinstance(cell, str)) // len(sample))


def batches(texts: Any, size: int = BATCH_BYTES) -> Iterator[Batch]:
    """Cut an iterable, or a pandas, Polars or Arrow column, into batches. A lone string is one text."""
    if isinstance(texts, str | bytes):
        return iter([[texts]])
    if isinstance(texts, Mapping) or hasattr(texts, "columns") or getattr(texts, "ndim", 1) != 1:
        raise TenorError(f"Pass one column of texts, such as table['text'], not a {type(texts).__name__}.")
    if isinstance(texts, pa.Array):
        return _arrow_batches(pa.chunked_array([texts]), size)
    # Objects and pandas categories may mix strings and numbers, which Arrow refuses.
    mixed = str(getattr(texts, "dtype", "")).lower() in ("object", "category")
    if hasattr(texts, "__arrow_c_stream__") and not mixed:
        return _arrow_batches(pa.chunked_array(texts), size)
    if not isinstance(texts, Iterable):
        raise TenorError(f"Pass a list or a column of texts, not a {type(texts).__name__}.")
    return _python_batches(texts.tolist() if hasattr(texts, "tolist") else texts, size)


def text_list(texts: Any) -> list[str]:
    if isinstance(texts, str):
        raise TenorError("Pass a list, not one string.")
    return [
        as_text(cell)
        for batch in batches(texts)
        for cell in (batch if isinstance(batch, list) else batch.to_pylist())
    ]
