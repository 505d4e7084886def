"""The decorators that every compiled function uses.

Only a kernel can be called from Python as compiled code. The other decorators leave the function as it is
for Python, which can call it if it uses no vector operation.
"""

from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_type_hints

import numba
from numba import types
from numba.extending import lower_builtin

from tenor._jit import compiler, linking
from tenor._jit.cache import source_digest
from tenor.errors import TenorError

Function = TypeVar("Function", bound=Callable[..., Any])

_RESULT_TYPES = {int: types.int64, float: types.float64, type(None): types.none}


def _read_source_now(function: Function) -> None:
    """Else an upgrade under a running process would have its old code cached under the new source's name."""
    source_digest(Path(function.__code__.co_filename))


def _kernel(function: Function, nogil: bool) -> Function:
    _read_source_now(function)
    if not numba.config.DISABLE_JIT:
        return cast(Function, linking.new_dispatcher(function, nogil=nogil))

    @wraps(function)
    def refuse(*_: Any) -> None:
        raise TenorError(
            "tenor's kernels use vector instructions, so they must be compiled. Unset NUMBA_DISABLE_JIT."
        )

    return cast(Function, refuse)


def kernel(function: Function) -> Function:
    """A function that Python calls. It releases the GIL and is cached on disk."""
    return _kernel(function, nogil=True)


def kernel_with_gil(function: Function) -> Function:
    """A `kernel` that looks at Python's objects."""
    return _kernel(function, nogil=False)


def _helper(function: Function, inline: bool) -> Function:
    @cache
    def compiled(*argument_types: Any) -> Any:
        return compiler.compile_helper(function, argument_types, inline)

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return compiler.call_helper(context, builder, compiled(*signature.args), values)

    compiler.define_typing(function, lambda *argument_types: compiled(*argument_types).signature)
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def jit_internal(function: Function) -> Function:
    """A helper, which is compiled into each kernel that calls it."""
    return _helper(function, inline=False)


def inlined(function: Function) -> Function:
    """A helper for hot loops, which is merged into its caller."""
    return _helper(function, inline=True)


def _result_type(annotation: Any) -> Any:
    members = get_args(annotation)
    return (
        types.Tuple([_RESULT_TYPES[member] for member in members]) if members else _RESULT_TYPES[annotation]
    )


def jit_shared(function: Function) -> Function:
    """A large helper, which is compiled and cached once for all the kernels that call it.

    Its result's type is taken from its annotation: None, an int, a float or a tuple of those.
    """

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        linking.start_compiling(shared := linking.SharedFunction(function, signature))
        return compiler.declare_call(context, builder, shared, signature, values)

    _read_source_now(function)
    compiler.define_typing(function, _result_type(get_type_hints(function)["return"]))
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function
