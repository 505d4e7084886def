"""The commands."""

from typing import Annotated

import typer

from tenor.cli import reproduce
from tenor.cli.calibrate import calibrate
from tenor.cli.compile import compile_kernels
from tenor.cli.evaluate import evaluate
from tenor.cli.explain import explain
from tenor.cli.info import info
from tenor.cli.option_groups import with_groups
from tenor.cli.report import report
from tenor.cli.score import score
from tenor.cli.serve import serve
from tenor.cli.train import train
from tenor.version import __version__

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(with_groups(score))
# A review may begin with a dash.
app.command(context_settings={"ignore_unknown_options": True})(explain)
for command in (report, train, evaluate, calibrate, serve, info):
    app.command()(with_groups(command))
app.command("compile")(compile_kernels)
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
