"""The `tenor` command: how it starts, and how it stops."""

import atexit
import gc
import signal
import sys
from io import TextIOWrapper
from typing import cast

from tenor.errors import TenorError


def main() -> None:
    # Numba loads many objects and drops none, and collecting among them takes a sixth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Unwind, so that an unfinished output is removed.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")

    # Only now, since these take long enough for a Ctrl-C to land in them.
    from tenor.cli.app import app
    from tenor.cli.terminal import say

    try:
        app(prog_name="tenor")
    except TenorError as error:
        say(f"Error: {error}")
        sys.exit(1)
