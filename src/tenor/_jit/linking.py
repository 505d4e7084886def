"""Functions that are compiled and cached by themselves, so that several kernels share one copy.

Those that a kernel lacks are compiled side by side: on each spare core by a process that leaves its result
in the cache, and otherwise here. If such a process fails, its function is compiled here too.
"""

import logging
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from llvmlite import binding

from tenor._jit import cache as disk_cache
from tenor._jit import compiler
from tenor._utils.parallel import thread_count

log = logging.getLogger("tenor.compiling")

_WORKER = """import gc, pickle, sys
gc.disable()
sys.path[:] = pickle.load(sys.stdin.buffer)
pickle.load(sys.stdin.buffer).load()"""


class SharedFunction(NamedTuple):
    """A function, for one set of argument types."""

    function: compiler.Function
    signature: Any

    @property
    def symbol(self) -> str:
        return compiler.cache_name(self.function, self.signature.args)

    def load(self) -> None:
        """From memory, from the cache or by compiling."""
        binding.add_symbol(self.symbol, compiler.function_address(_dispatcher(self.function), self.signature))


_workers: dict[SharedFunction, subprocess.Popen[bytes]] = {}


@cache
def _announce() -> None:
    log.info("Compiling for this processor. It takes some seconds, and is kept for later runs.")


def new_dispatcher(function: compiler.Function, **options: bool) -> Any:
    return compiler.new_dispatcher(function, _announce, _link, **options)


@cache
def _dispatcher(function: compiler.Function) -> Any:
    return new_dispatcher(function, no_cpython_wrapper=True)


def start_compiling(shared: SharedFunction) -> None:
    """Hand it to another process, if it needs compiling and a core is free."""
    busy = sum(worker.poll() is None for worker in _workers.values())
    # A worker starts no others, and a frozen program's executable is not Python.
    if busy + 1 >= thread_count(None) or sys.orig_argv[-1:] == [_WORKER] or getattr(sys, "frozen", False):
        return
    if shared in _workers or disk_cache.load(shared.symbol) or not disk_cache.is_writable():
        return
    with suppress(OSError):
        _workers[shared] = worker = subprocess.Popen(
            [sys.executable or "", "-P", "-c", _WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        assert worker.stdin
        with worker.stdin as pipe:
            pipe.write(pickle.dumps(sys.path) + pickle.dumps(shared))


def _link(dependencies: list[SharedFunction]) -> None:
    for shared in sorted(dict.fromkeys(dependencies), key=_workers.__contains__):  # our own work comes first
        if shared in _workers:
            _workers.pop(shared).wait()
        shared.load()
