"""Handing a named tuple of arrays and numbers to compiled code as one pointer.

Numba passes a tuple by value, seven words an array, and checks every array in each call from Python. For a
model and its buffers that costs more than scoring a short review, and lengthens compiling too.
"""

import struct
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox

from tenor._jit.compiler import define_attributes
from tenor._jit.pointers import array_at

Fields = TypeVar("Fields", bound=tuple[Any, ...])

_I64 = ir.IntType(64)
_known_types: dict[Any, Any] = {}


class _ReferenceType(types.Type):  # type: ignore[misc]
    """A pointer to words: each array's address and shape, and each number, in the order of the fields."""

    def __init__(self, tuple_type: Any) -> None:
        super().__init__(f"Reference({tuple_type})")
        self.tuple_type = tuple_type


def _leaves(value: Any) -> list[Any]:
    return [leaf for field in value for leaf in _leaves(field)] if isinstance(value, tuple) else [value]


def _words(leaf: Any) -> tuple[int, ...]:
    if isinstance(leaf, np.ndarray):
        if not leaf.flags.c_contiguous:
            raise ValueError("An array that is passed by reference must be C-contiguous.")
        return leaf.ctypes.data, *leaf.shape
    return struct.unpack("q", struct.pack("d", leaf)) if isinstance(leaf, float) else (int(leaf),)


def _type_of(fields: Any, leaves: list[Any]) -> _ReferenceType:
    """Numba's `typeof` would take longer than scoring the long text that new buffers are made for."""
    key = (
        type(fields),
        *(
            (leaf.dtype, leaf.ndim, leaf.flags.writeable) if isinstance(leaf, np.ndarray) else type(leaf)
            for leaf in leaves
        ),
    )
    if key not in _known_types:
        _known_types[key] = _ReferenceType(numba.typeof(fields))
    known: _ReferenceType = _known_types[key]
    return known


def _word_count(field_type: Any) -> int:
    if isinstance(field_type, types.BaseTuple):
        return sum(map(_word_count, field_type))
    return 1 + int(getattr(field_type, "ndim", 0))


class _Reference:
    def __init__(self, fields: Any) -> None:
        vars(self).update(fields._asdict())  # keeps the arrays alive, and lets Python read them too
        self._fields, leaves = fields, _leaves(fields)
        self._words = np.array([word for leaf in leaves for word in _words(leaf)], np.int64)
        self._address, self._numba_type_ = self._words.ctypes.data, _type_of(fields, leaves)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Reference, (self._fields,)


def by_reference(fields: Fields) -> Fields:
    """Its fields read as before. In compiled code, a named tuple among them is a reference too."""
    return cast(Fields, _Reference(fields))


def _field_type(reference: _ReferenceType, name: str) -> Any:
    field_type = dict(zip(reference.tuple_type.fields, reference.tuple_type, strict=True)).get(name)
    return _ReferenceType(field_type) if isinstance(field_type, types.BaseTuple) else field_type


def _load_field(context: Any, builder: Any, reference: _ReferenceType, words: Any, name: str) -> Any:
    earlier = reference.tuple_type.types[: reference.tuple_type.fields.index(name)]
    first, field_type = sum(map(_word_count, earlier)), _field_type(reference, name)
    if isinstance(field_type, _ReferenceType):
        return builder.gep(words, [_I64(first)])
    loaded = [builder.load(builder.gep(words, [_I64(first + at)])) for at in range(_word_count(field_type))]
    for word in loaded:  # so that it need not be loaded again after each store to an array
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
    if isinstance(field_type, types.Array):
        return array_at(context, builder, field_type, loaded[0], loaded[1:])
    if field_type == types.float64:
        return builder.bitcast(loaded[0], ir.DoubleType())
    return context.cast(builder, loaded[0], types.int64, field_type)


def _unbox(_: _ReferenceType, reference: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(reference, "_address")
    words = unboxer.builder.bitcast(unboxer.pyapi.long_as_voidptr(address), _I64.as_pointer())
    unboxer.pyapi.decref(address)
    return NativeValue(words)


register_model(_ReferenceType)(lambda manager, own: models.PrimitiveModel(manager, own, _I64.as_pointer()))
define_attributes(_ReferenceType, _field_type)
lower_getattr_generic(_ReferenceType)(_load_field)
unbox(_ReferenceType)(_unbox)
