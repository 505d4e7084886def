"""How tenor compiles: the decorators that every Numba function uses."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates: callers own every buffer, so reference counting is switched off.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _source_stamp() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return f"{zlib.crc32(b''.join(sources)):08x}"


def _cached(function: Function, nogil: bool) -> Function:
    # Numba watches only the kernel's own file. The stamp renames the cache when any source changes.
    function.__qualname__ += "_" + _source_stamp()
    try:
        compiled = numba.njit(function, nogil=nogil, cache=True, **_OPTIONS)
    except RuntimeError:  # no folder is writable, so compile in each process
        compiled = numba.njit(function, nogil=nogil, **_OPTIONS)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, nogil=True)


def kernel_with_gil(function: Function) -> Function:
    """A `kernel` that looks at Python's objects."""
    return _cached(function, nogil=False)


def _internal(function: Function, **options: bool) -> Function:
    compiled = numba.njit(function, no_cpython_wrapper=True, **options, **_OPTIONS)
    # Numba would compile it once for a counter's first value, and again for any integer.
    typed = compiled.get_call_template
    compiled.get_call_template = lambda args, named: typed(tuple(map(numba.types.unliteral, args)), named)
    return cast(Function, compiled)


def jit_internal(function: Function) -> Function:
    """Compile a function that only compiled code calls. Calling it from Python would crash."""
    return _internal(function)


def inlined(function: Function) -> Function:
    """A `jit_internal` for hot loops, merged into its caller."""
    return _internal(function, forceinline=True)


def pasted(function: Function) -> Function:
    """`inlined` before types are known, so that a wrapper does not optimise all that it calls once more."""
    return cast(Function, numba.njit(function, inline="always", **_OPTIONS))


def plain(function: Function) -> Function:
    """The Python source of a compiled function, for Python to call."""
    return cast(Function, getattr(function, "py_func"))  # noqa: B009
