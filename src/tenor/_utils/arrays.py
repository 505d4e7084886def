"""NumPy arrays as kernels take them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def read_only(array: Array) -> Array:
    """Numba compiles apart for writable and read-only arrays, so inputs are always made read-only."""
    view = array.view()
    view.flags.writeable = False
    return view


def all_read_only(value: Any) -> Any:
    """A named tuple, with each array in it, at any depth, contiguous and read-only."""
    if isinstance(value, tuple):
        return type(value)(*map(all_read_only, value))
    return read_only(np.ascontiguousarray(value)) if isinstance(value, np.ndarray) else value
