"""Reading memory by its address, and Python's strings through CPython's public C API."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from tenor._jit.compiler import cgutils
from tenor._jit.simd import call_named, intrinsic

_VOID, _I32, _I64, _POINTER = ir.VoidType(), ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()


def array_at(context: Any, builder: Any, array_type: Any, address: Any, shape: list[Any]) -> Any:
    """Emit a C-contiguous view of the memory at an address."""
    view, item_type = (
        context.make_array(array_type)(context, builder),
        context.get_data_type(array_type.dtype),
    )
    strides = [_I64(context.get_abi_sizeof(item_type))]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    data = builder.inttoptr(address, item_type.as_pointer())
    context.populate_array(view, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return view._getvalue()


@intrinsic
def bytes_at(_: Any, address: Any, size: Any) -> Any:
    """A view of `size` bytes. Numba's `carray` would need the reference counting that kernels go without."""
    array_type = types.Array(types.uint8, 1, "C", readonly=True)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return array_at(context, builder, array_type, args[0], [args[1]])

    return array_type(types.int64, types.int64), build


@intrinsic
def locate_utf8(_: Any, items: Any, index: Any, is_ascii: Any, owners: Any) -> Any:
    """The address and size of `items[index]` as UTF-8. The address is 0 if it is no string, or a broken one.

    `items` and `owners` are the addresses of lists, and `is_ascii` that of `str.isascii`. An ASCII string is
    its own UTF-8. Any other is encoded into bytes that `owners` keeps, because the copy that CPython would
    make stays attached to the caller's string for good.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        call = partial(call_named, builder)
        items, is_ascii, owners = (builder.inttoptr(args[at], _POINTER) for at in (0, 2, 3))
        address, size = (cgutils.alloca_once_value(builder, zero) for zero in (_POINTER(None), _I64(0)))
        item = call("PyList_GetItem", _POINTER, items, args[1])
        answer = call("PyObject_CallOneArg", _POINTER, is_ascii, item)
        is_true = builder.icmp_unsigned(
            "==", answer, context.get_python_api(builder).get_c_object("_Py_TrueStruct")
        )
        call("Py_DecRef", _VOID, answer)
        with builder.if_else(is_true, likely=True) as (in_place, otherwise):
            with in_place:
                builder.store(call("PyUnicode_AsUTF8AndSize", _POINTER, item, size), address)
            with otherwise:
                with builder.if_then(cgutils.is_not_null(builder, answer)):
                    encoded = call("PyUnicode_AsUTF8String", _POINTER, item)
                    with builder.if_then(cgutils.is_not_null(builder, encoded)):
                        with builder.if_then(
                            cgutils.is_null(builder, call("PyList_Append", _I32, owners, encoded))
                        ):
                            call("PyBytes_AsStringAndSize", _I32, encoded, address, size)
                        call("Py_DecRef", _VOID, encoded)
                call("PyErr_Clear", _VOID)
        found = [builder.ptrtoint(builder.load(address), _I64), builder.load(size)]
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(types.int64, 2)(*[types.int64] * 4), build
