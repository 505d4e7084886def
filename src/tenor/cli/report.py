"""`tenor report`."""

import json
import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from tenor.cli import options as o
from tenor.cli.terminal import counted, progress, read_progress, say
from tenor.errors import TenorError
from tenor.model.model import load
from tenor.tables.open_output import OutputTarget, check_not_data, check_output, open_writer
from tenor.tables.stream import columns_of


def report(
    files: o.FilesArgument,
    *,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The page to write, such as report.html.")
    ] = None,
    date: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of dates, or 'none'.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of products or other groups, or 'none'.")
    ] = None,
    stars: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of ratings, or 'none'.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read a date such as 01/02/03.")
    ] = None,
    scale: o.ScaleOption = None,
    title: Annotated[
        str | None, typer.Option(help="The page's title. The default is the file's name.")
    ] = None,
    themes: Annotated[
        Path | None, typer.Option(help="Also write the themes as a table, such as themes.csv.")
    ] = None,
    as_json: o.JsonOption = False,
    model: o.ModelOption = None,
    mode: o.ModeOption = "auto",
    options: o.FileOptions,
    threads: o.ThreadsOption = None,
) -> None:
    """Write one page that says what people complain about, even in their five-star reviews."""
    # SciPy and matplotlib would slow the other commands.
    from tenor.report.findings import find
    from tenor.report.inputs import read_columns
    from tenor.report.page import Report

    started, sources = time.perf_counter(), o.input_paths(files)
    themes_target = OutputTarget(themes) if themes else None
    if not (output or themes or as_json):
        raise TenorError("Name the page to write, as in -o report.html, or ask for --themes or --json.")
    for path in (output, themes):
        check_output(sources, options, path)
    if output:
        check_not_data(output, "a web page", ".html")
    if output and themes and output.resolve() == themes.resolve():
        raise TenorError("The page and the themes need a file each.")
    loaded, rating_scale = load(model), o.parse_scale(scale)
    with read_progress() as status:
        roles = {"date": date, "group": group, "stars": stars}
        columns, used = read_columns(sources, options, roles, date_order, status)
    with progress(lambda: (f"Looking through {counted(len(columns.texts), 'review')}", None)):
        findings = find(columns, loaded, mode, threads, date_order, rating_scale)
        page = Report(findings, title or o.input_name(sources, "Reviews"), used)
        if output:
            page.save(output)
        if themes_target:
            rows = page.themes()
            with open_writer(themes_target, rows.schema) as writer:
                if len(rows):
                    writer.write(writer.encode(columns_of(rows)))
    for note in page.figures["notes"]:
        say(note)
    written = " and ".join(str(path) for path in (output, themes) if path)
    say(
        f"Reported on {counted(len(columns.texts), 'row')} in {time.perf_counter() - started:.1f} s"
        + (f", and wrote {written}" if written else "")
    )
    if as_json:
        print(json.dumps(page.figures, indent=2))
