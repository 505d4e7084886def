"""`tenor score`."""

import sys
import time
from pathlib import Path
from typing import IO, Annotated, cast

import typer

from tenor.cli.options import ModelOption, ModeOption, ThreadsOption
from tenor.cli.terminal import PrintableStream, progress, say
from tenor.errors import TableError
from tenor.model import load
from tenor.score_file import Tally, score_file
from tenor.stages.fast.scoring import NOTES
from tenor.stages.fast.verdicts import SENTIMENTS
from tenor.tables.formats import READABLE, WRITABLE
from tenor.tables.source import ReadOptions
from tenor.tables.writing import Target


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _summarise(tally: Tally, target: Target, seconds: float) -> None:
    for note in tally.notes:
        say(note)
    if tally.blank_rows:
        say(f"Left out {_counted(tally.blank_rows, 'blank row')}.")
    if tally.guarded_cells:
        cells = _counted(tally.guarded_cells, "cell")
        say(f"Put an apostrophe before {cells} that a spreadsheet would run as a formula (see --verbatim).")
    say(
        f"Scored {_counted(tally.rows, 'row')} in {seconds:.1f} s"
        + (f" into {target.path}" if target.path else "")
    )
    for outcome in (*SENTIMENTS, *NOTES):
        if count := tally.outcomes[outcome]:
            say(f"  {outcome:<17}{count:>12,}{count / tally.rows:>8.1%}")


def _stream_or_path(path: Path | None) -> Path | None:
    return None if str(path) == "-" else path


def score(
    file: Annotated[
        Path, typer.Argument(help="A table, a folder of text files, or - for standard input.")
    ] = Path("-"),
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write. The default is standard output.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The text column. Repeat it to join several.")
    ] = None,
    sentences: Annotated[bool, typer.Option("--sentences", help="Write one row a sentence.")] = False,
    model: ModelOption = None,
    mode: ModeOption = "auto",
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook, by name or number.")] = None,
    read_as: Annotated[
        str | None, typer.Option("--from", help=f"The input's format: {', '.join(READABLE)}.")
    ] = None,
    write_as: Annotated[
        str | None, typer.Option("--to", help=f"The output's format: {', '.join(WRITABLE)}.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The input's encoding, such as cp1252.")] = None,
    delimiter: Annotated[
        str | None, typer.Option(help="The input's separator: one character, or 'tab'.")
    ] = None,
    header_row: Annotated[
        int | None, typer.Option(min=0, max=10_000, help="The row that names the columns; 0 if none does.")
    ] = None,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Leave cells that look like formulas as they are.")
    ] = False,
    threads: ThreadsOption = None,
) -> None:
    """Score each review in a file, and write the same rows with sentiment columns added."""
    started, source, destination = time.perf_counter(), _stream_or_path(file), _stream_or_path(output)
    if source is None and sys.stdin.isatty():
        raise TableError("Name a file to score, or pipe reviews in. See 'tenor score --help'.")
    on_screen = destination is None and sys.stdout.isatty()
    target = Target(
        destination, write_as, verbatim, cast(IO[bytes], PrintableStream()) if on_screen else None
    )
    if on_screen and target.kind in ("parquet", "xlsx"):
        raise TableError(f"A terminal cannot show {target.kind}. Name a file with -o.")
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    options, tally = ReadOptions(tuple(text or ()), read_as, encoding, delimiter, header_row, sheet), Tally()

    def state() -> tuple[str, float | None]:
        return f"{tally.rows:,} rows scored" if tally.rows else "Reading", tally.share_done

    with progress(state, bar=sys.stderr.isatty() and not on_screen):
        score_file(
            load(model), source, options, target, tally, mode=mode, sentences=sentences, threads=threads
        )
    _summarise(tally, target, time.perf_counter() - started)
