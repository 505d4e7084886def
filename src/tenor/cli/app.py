"""The commands, and what happens when one fails."""

import atexit
import gc
import signal
import sys
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from tenor.cli import reproduce
from tenor.cli.calibrate import calibrate
from tenor.cli.evaluate import evaluate
from tenor.cli.explain import explain
from tenor.cli.info import info
from tenor.cli.report import report
from tenor.cli.score import score
from tenor.cli.terminal import say
from tenor.cli.train import train
from tenor.errors import TenorError
from tenor.version import __version__

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(score)
# A review may begin with a dash.
app.command(context_settings={"ignore_unknown_options": True})(explain)
for command in (report, train, evaluate, calibrate, info):
    app.command()(command)
app.add_typer(reproduce.app, name="reproduce")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tenor {__version__}")
        raise typer.Exit


@app.callback()
def _tenor(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Review sentiment, sentence by sentence, on a CPU and offline."""


def main() -> None:
    # Numba loads many objects and drops none, and collecting among them takes a sixth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Unwind as for Ctrl-C, so that an unfinished output is removed.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app(prog_name="tenor")
    except TenorError as error:
        say(f"Error: {error}")
        sys.exit(1)
