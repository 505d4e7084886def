"""Arrow arrays to and from NumPy's, by their buffers.

`pa.array` and `to_numpy` import pandas where it is installed, which adds a fifth to the command's start.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tenor._utils.arrays import Array


def bitmap(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def number_array(values: Array, valid: pa.Buffer | None = None) -> pa.Array:
    data = bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def string_array(offsets: Array, data: Any, valid: pa.Buffer | None = None) -> pa.Array:
    """`offsets` are int32."""
    return pa.Array.from_buffers(
        pa.string(), len(offsets) - 1, [valid, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


def strings(texts: Sequence[bytes], valid: pa.Buffer | None = None) -> pa.Array:
    return string_array(np.cumsum([0, *map(len, texts)], dtype=np.int32), b"".join(texts), valid)


def numbers_of(array: pa.Array, kind: type = np.int64) -> Array:
    """A null's place holds any number."""
    return np.frombuffer(array.buffers()[1], kind, len(array), array.type.byte_width * array.offset)


def flags_of(array: pa.Array) -> Array:
    """A boolean array that has no nulls."""
    bits = np.unpackbits(np.frombuffer(array.buffers()[1], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)
