"""A Python function as a second stage."""

import hashlib
import importlib
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from tenor.errors import TenorError
from tenor.second_stage.replies import Backend

_BATCH_SIZE = 32


def from_function(function: Callable[[list[str]], Any]) -> Backend:
    """Nothing says what a function will answer tomorrow, so it has no identity."""
    return Backend(function, None, _BATCH_SIZE)


def from_module(name: str) -> Backend:
    """`name` is `module:function`. As with `python -m`, the working folder is searched."""
    module_name, _, function_name = name.partition(":")
    if "" not in sys.path:
        sys.path.append("")
    try:
        module = importlib.import_module(module_name)
        function = reduce(getattr, function_name.split("."), module)
    except Exception as error:  # the module is the user's, and may raise anything
        raise TenorError(
            f"Cannot load python:{name} ({type(error).__name__}: {error}). Write python:MODULE:FUNCTION."
        ) from error
    if not callable(function):
        raise TenorError(f"python:{name} is not a function.")
    # An edit to the module may change its answers.
    file = getattr(module, "__file__", None)
    digest = hashlib.sha256(Path(file).read_bytes()).hexdigest() if file and Path(file).is_file() else None
    return Backend(function, digest and f"python:{name} {file} {digest}", _BATCH_SIZE)
