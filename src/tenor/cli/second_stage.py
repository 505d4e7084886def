"""The options that name a second stage, and the account of its calls."""

from pathlib import Path
from typing import Annotated

import typer

from tenor.cli.option_groups import Group
from tenor.cli.options import parse_mapping
from tenor.cli.terminal import counted, say
from tenor.errors import TenorError
from tenor.second_stage.deferral import Deferrals
from tenor.second_stage.stage import SecondStage

INCOMPLETE = 3  # the exit status when rows meant for the second stage did not get its answer


def _second_stage(
    spec: Annotated[
        str | None,
        typer.Option(
            "--second",
            metavar="SPEC",
            help="A costly model: python:MODULE:FUNCTION, hf:NAME or openai:MODEL.",
        ),
    ] = None,
    second_label: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=MEANING", help="What one of its labels means.")
    ] = None,
    second_url: Annotated[
        str | None, typer.Option(help="The endpoint's address, such as http://localhost:8000/v1.")
    ] = None,
    max_calls: Annotated[
        int | None,
        typer.Option(min=0, help="The most texts to send. For an endpoint, the default is 10,000."),
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, max=256, help="Calls at once. The default is 8 for an endpoint, else 1."),
    ] = None,
    timeout: Annotated[float, typer.Option(help="The seconds that an endpoint may stay silent.")] = 60,
    cache: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER", help="Where its answers are kept, or 'none'. The default is your cache folder."
        ),
    ] = None,
) -> SecondStage | None:
    if spec is None:
        if second_label or second_url or max_calls is not None:
            raise TenorError("--second-label, --second-url and --max-calls need --second.")
        return None
    return SecondStage(
        spec,
        labels=parse_mapping(second_label, "--second-label"),
        url=second_url,
        max_calls=max_calls,
        concurrency=concurrency,
        timeout=timeout,
        cache=True if cache is None else cache != "none" and Path(cache),
    )


SecondOptions = Annotated[SecondStage | None, Group(_second_stage)]


def _with_dry_run(
    second: SecondOptions,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the calls, but make none and write nothing.")
    ] = False,
) -> SecondStage | None:
    if second:
        second.dry_run = dry_run
    elif dry_run:
        raise TenorError("For --dry-run you need --second.")
    return second


SecondOrDryRun = Annotated[SecondStage | None, Group(_with_dry_run)]


def calls_so_far(second: SecondStage | None) -> str:
    return f", {counted(second.calls.sent, 'text')} sent" if second and second.calls.sent else ""


def say_calls(second: SecondStage | None) -> None:
    if second:
        calls, verb = second.calls, "Would send" if second.dry_run else "Sent"
        say(
            f"{verb} {counted(calls.sent, 'distinct text')} to the second "
            f"stage; {calls.cached:,} more were in the cache."
        )
        if second.dry_run and calls.over_max_calls:
            say(
                f"Another {calls.over_max_calls:,} are past the limit "
                f"of {second.max_calls:,}; see --max-calls."
            )


def finish(deferrals: Deferrals | None) -> None:
    """Sum up, and exit with INCOMPLETE if that is so."""
    if deferrals is None:
        return
    second = deferrals.second
    say(
        f"tenor was unsure of {counted(deferrals.deferred, 'row')}, "
        f"{deferrals.deferred / max(deferrals.rows, 1):.1%} of those with text."
    )
    say_calls(second)
    if drift := deferrals.drift():
        say(f"Warning: {drift}")
    if second and not second.dry_run and (shortfall := deferrals.shortfall(for_command_line=True)):
        say(f"{shortfall} They keep tenor's own answer.")
        raise typer.Exit(INCOMPLETE)
