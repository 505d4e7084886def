"""NumPy arrays as kernels take them."""

from typing import Any, get_type_hints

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


def to_flat(value: Any, name: str = "") -> dict[str, Any]:
    """What a named tuple holds, at any depth, by dotted name."""
    if not isinstance(value, tuple):
        return {name: value}
    parts = (
        to_flat(getattr(value, field), f"{name}.{field}".lstrip(".")) for field in get_type_hints(type(value))
    )
    return {name: leaf for part in parts for name, leaf in part.items()}


def from_flat(named_tuple: Any, values: dict[str, Any], name: str = "") -> Any:
    """The reverse of `to_flat`."""
    if name in values:
        return values[name]
    fields = get_type_hints(named_tuple).items()
    return named_tuple(*(from_flat(own, values, f"{name}.{field}".lstrip(".")) for field, own in fields))
