"""Where in memory a batch's texts lie, so that a kernel can read Arrow's or Python's own UTF-8 in place."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tenor._jit.decorators import kernel_with_gil
from tenor._jit.simd import intrinsic
from tenor._utils.typing import Array
from tenor.text.batches import Batch, Texts, to_texts

_I64, _POINTER = ir.IntType(64), ir.IntType(8).as_pointer()


class Spans(NamedTuple):
    addresses: Array  # int64
    sizes: Array  # int64
    owner: Any  # keeps the bytes alive


@intrinsic
def bytes_at(_: Any, address: Any, size: Any) -> Any:
    """A view of `size` bytes. Numba's `carray` would need the reference counting that kernels go without."""
    kind = types.Array(types.uint8, 1, "C", readonly=True)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(kind)(context, builder)
        data = builder.inttoptr(args[0], _POINTER)
        context.populate_array(view, data=data, shape=[args[1]], strides=[_I64(1)], itemsize=1, meminfo=None)
        return view._getvalue()

    return kind(types.int64, types.int64), build


@intrinsic
def _utf8_of(_: Any, items: Any, place: Any) -> Any:
    """The address and size of the UTF-8 of an item in the list `items`. With none, the address is 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def call(name: str, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in values])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

        item = call("PyList_GetItem", _POINTER, builder.inttoptr(args[0], _POINTER), args[1])
        size = cgutils.alloca_once(builder, _I64)
        address = call("PyUnicode_AsUTF8AndSize", _POINTER, item, size)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):
            call("PyErr_Clear", ir.VoidType())
        return context.make_tuple(
            builder, signature.return_type, [builder.ptrtoint(address, _I64), builder.load(size)]
        )

    return types.UniTuple(types.int64, 2)(types.int64, types.int64), build


@kernel_with_gil
def _locate(items: int, addresses: Array, sizes: Array) -> bool:
    for place in range(len(addresses)):
        addresses[place], sizes[place] = _utf8_of(items, place)
        if addresses[place] == 0:
            return False
    return True


def spans_of(texts: Texts) -> Spans:
    return Spans(texts.data.ctypes.data + texts.offsets[:-1], np.diff(texts.offsets), texts)


def to_spans(batch: Batch) -> Spans:
    """A list must be one that nothing else will change. Copying it to Arrow would hold the GIL far longer."""
    if type(batch) is list:
        spans = Spans(np.empty(len(batch), np.int64), np.empty(len(batch), np.int64), batch)
        if _locate(id(batch), spans.addresses, spans.sizes):
            return spans
    return spans_of(to_texts(batch))
