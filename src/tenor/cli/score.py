"""`tenor score`."""

import os
import sys
import time
from pathlib import Path
from typing import IO, Annotated, cast

import typer

from tenor.cascade.scoring import NOTES, REMARKS
from tenor.cli import second as s
from tenor.cli.options import (
    DelimiterOption,
    EncodingOption,
    FileArgument,
    FromOption,
    HeaderOption,
    ModelOption,
    ModeOption,
    SheetOption,
    TextOption,
    ThreadsOption,
    read_options,
    stream_or_path,
)
from tenor.cli.terminal import PrintableStream, counted, progress, say, say_how_read
from tenor.errors import TableError
from tenor.model import load
from tenor.score_file import Tally, score_file
from tenor.stages.verdicts import SENTIMENTS
from tenor.tables.formats import WRITABLE
from tenor.tables.writing import Target


def _summarise(tally: Tally, target: Target, seconds: float) -> None:
    say_how_read(tally)
    if tally.guarded_cells:
        cells = counted(tally.guarded_cells, "cell")
        say(f"Put an apostrophe before {cells} that a spreadsheet would run as a formula (see --verbatim).")
    say(
        f"Scored {counted(tally.rows, 'row')} in {seconds:.1f} s"
        + (f" into {target.path}" if target.path else "")
    )
    for outcome in (*SENTIMENTS, *NOTES, *REMARKS):
        if count := tally.outcomes[outcome]:
            say(f"  {outcome:<17}{count:>12,}{count / tally.rows:>8.1%}")


def score(
    file: FileArgument = Path("-"),
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write. The default is standard output.")
    ] = None,
    text: TextOption = None,
    sentences: Annotated[bool, typer.Option("--sentences", help="Write one row a sentence.")] = False,
    model: ModelOption = None,
    mode: ModeOption = "auto",
    second: s.SpecOption = None,
    second_labels: s.LabelsOption = None,
    url: s.UrlOption = None,
    max_calls: s.MaxCallsOption = None,
    concurrency: s.ConcurrencyOption = None,
    timeout: s.TimeoutOption = 60,
    cache: s.CacheOption = None,
    dry_run: s.DryRunOption = False,
    sheet: SheetOption = None,
    read_as: FromOption = None,
    write_as: Annotated[
        str | None, typer.Option("--to", help=f"The output's format: {', '.join(WRITABLE)}.")
    ] = None,
    encoding: EncodingOption = None,
    delimiter: DelimiterOption = None,
    header_row: HeaderOption = None,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Leave cells that look like formulas as they are.")
    ] = False,
    threads: ThreadsOption = None,
) -> None:
    """Score each review in a file, and write the same rows with sentiment columns added."""
    started, source, destination = time.perf_counter(), stream_or_path(file), stream_or_path(output)
    if source is None and sys.stdin.isatty():
        raise TableError("Name a file to score, or pipe reviews in. See 'tenor score --help'.")
    on_screen = destination is None and sys.stdout.isatty()
    target = Target(
        destination, write_as, verbatim, cast(IO[bytes], PrintableStream()) if on_screen else None
    )
    if on_screen and target.kind in ("parquet", "xlsx"):
        raise TableError(f"A terminal cannot show {target.kind}. Name a file with -o.")
    options, tally = read_options(text, read_as, encoding, delimiter, header_row, sheet), Tally()

    chosen, stage = (
        load(model),
        s.second_stage(second, second_labels, url, max_calls, concurrency, timeout, cache, dry_run),
    )
    referrals = chosen.referrals(mode, stage)

    def state() -> tuple[str, float | None]:
        return (f"{tally.rows:,} rows scored" if tally.rows else "Reading") + s.calls_so_far(
            stage
        ), tally.share_done

    with progress(state, bar=sys.stderr.isatty() and not on_screen), Path(os.devnull).open("wb") as nowhere:
        written = Target(stream=nowhere) if dry_run else target
        score_file(
            chosen,
            source,
            options,
            written,
            tally,
            mode=mode,
            sentences=sentences,
            threads=threads,
            referrals=referrals,
        )
    if not dry_run:
        _summarise(tally, target, time.perf_counter() - started)
    s.finish(referrals)
