"""`tenor score`."""

import os
import sys
import time
from pathlib import Path
from typing import IO, Annotated, cast

import typer

from tenor.cascade.records import DEFERRAL_NOTES, NOTES
from tenor.cli import options as o
from tenor.cli import second_stage as s
from tenor.cli.terminal import PrintableStream, counted, progress, say, say_how_read
from tenor.errors import TableError
from tenor.jobs.score_batch import Scorer, unit_of
from tenor.jobs.score_file import Tally, score_file
from tenor.model.model import load, new_deferrals
from tenor.stages.heads import SENTIMENTS
from tenor.tables.formats import TEXT_TABLES, WRITABLE
from tenor.tables.open_output import OutputTarget


def _summarise(tally: Tally, target: OutputTarget, seconds: float) -> None:
    say_how_read(tally)
    if tally.guarded_cells:
        cells = counted(tally.guarded_cells, "cell")
        say(f"Put an apostrophe before {cells} that a spreadsheet would run as a formula (see --verbatim).")
    say(
        f"Scored {counted(tally.rows, 'row')} in {seconds:.1f} s"
        + (f" into {target.path}" if target.path else "")
    )
    for outcome in (*SENTIMENTS, *NOTES, *DEFERRAL_NOTES):
        if count := tally.outcomes[outcome]:
            say(f"  {outcome:<17}{count:>12,}{count / tally.rows:>8.1%}")


def score(
    files: o.OptionalFilesArgument = None,
    *,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write. The default is standard output.")
    ] = None,
    write_as: Annotated[
        str | None, typer.Option("--to", help=f"The output's format: {', '.join(WRITABLE)}.")
    ] = None,
    sentences: Annotated[bool, typer.Option("--sentences", help="Write one row a sentence.")] = False,
    opinions: Annotated[
        bool, typer.Option("--opinions", help="Write one row an opinion, with what it is about.")
    ] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Leave cells that look like formulas as they are.")
    ] = False,
    options: o.FileOptions,
    model: o.ModelOption = None,
    mode: o.ModeOption = "auto",
    second: s.SecondOrDryRun,
    threads: o.ThreadsOption = None,
) -> None:
    """Score each review in a file, and write the same rows with sentiment columns added."""
    started, sources, destination = time.perf_counter(), o.input_paths(files), o.stream_or_path(output)
    if not sources and sys.stdin.isatty():
        raise TableError("Name a file to score, or pipe reviews in. See 'tenor score --help'.")
    on_screen = destination is None and sys.stdout.isatty()
    screen = cast(IO[bytes], PrintableStream()) if on_screen else None
    target = OutputTarget(destination, write_as, verbatim, screen)
    if on_screen and target.kind not in TEXT_TABLES:
        raise TableError(f"A terminal cannot show {target.kind}. Name a file with -o.")
    loaded, tally = load(model), Tally()
    dry_run = second is not None and second.dry_run
    scorer = Scorer(loaded, mode, unit_of(sentences, opinions), new_deferrals(loaded, mode, second))

    def state() -> tuple[str, float | None]:
        description = f"{tally.rows:,} rows scored" if tally.rows else "Reading"
        return description + s.calls_so_far(second), tally.fraction_done

    with progress(state, bar=not on_screen), Path(os.devnull).open("wb") as nowhere:
        score_file(
            scorer, sources, options, OutputTarget(stream=nowhere) if dry_run else target, tally, threads
        )
    if not dry_run:
        _summarise(tally, target, time.perf_counter() - started)
    s.finish(scorer.deferrals)
