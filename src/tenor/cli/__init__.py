"""The `tenor` command: how it starts, and how it stops."""

import atexit
import gc
import os
import signal
import sys
from io import TextIOWrapper
from typing import cast

from tenor.errors import NO_SPACE, TenorError


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and print that error too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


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
    from tenor.cli.terminal import say, show_log

    show_log("tenor.compiling")

    try:
        try:
            app(prog_name="tenor")
        finally:
            _flush_output()
    except BrokenPipeError:
        sys.exit(1)
    except TenorError as error:
        say(f"Error: {error.for_command_line}")
        sys.exit(1)
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        say(f"Error: Cannot write {error.filename or 'to standard output'}: {error.strerror}.")
        sys.exit(1)
