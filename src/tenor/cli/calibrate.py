"""`tenor calibrate`."""

import json
import sys
from typing import Annotated

import typer

from tenor.cli import options as o
from tenor.cli import second as s
from tenor.cli.figures import print_calibration, say_labels
from tenor.cli.terminal import counted, progress, say, say_how_read
from tenor.labelled_file import read_labelled
from tenor.labels import read_labels
from tenor.model import load
from tenor.tables.source import Reading


def calibrate(
    file: o.FileArgument,
    output: o.ModelOutputOption,
    max_error: Annotated[
        float | None,
        typer.Option(help="How often the rows that tenor answers itself may be wrong. Needs labels."),
    ] = None,
    max_disagreement: Annotated[
        float | None,
        typer.Option(help="The share of all rows that may differ from the second stage's answer."),
    ] = None,
    budget: Annotated[float | None, typer.Option(help="The share of rows to forward.")] = None,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="First adapt tenor to the second stage's answers, on other rows.")
    ] = False,
    sample: Annotated[
        int, typer.Option(min=1, help="The most rows to certify on, where there is a second stage.")
    ] = 5000,
    text: o.TextOption = None,
    label: o.LabelOption = None,
    scale: o.ScaleOption = None,
    mapping: o.MapOption = None,
    model: o.ModelOption = None,
    mode: o.ModeOption = "auto",
    second: s.SpecOption = None,
    second_labels: s.LabelsOption = None,
    url: s.UrlOption = None,
    max_calls: s.MaxCallsOption = None,
    concurrency: s.ConcurrencyOption = None,
    timeout: s.TimeoutOption = 60,
    cache: s.CacheOption = None,
    dry_run: s.DryRunOption = False,
    seed: o.SeedOption = 0,
    as_json: o.JsonOption = False,
    sheet: o.SheetOption = None,
    read_as: o.FromOption = None,
    encoding: o.EncodingOption = None,
    delimiter: o.DelimiterOption = None,
    header_row: o.HeaderOption = None,
    threads: o.ThreadsOption = None,
) -> None:
    """Choose which rows tenor answers itself, with a certified bound or within a budget."""
    from tenor.calibrating import Wish, calibrate_model  # SciPy would slow the other commands
    from tenor.training.training import Progress

    source, reading, state, base = o.stream_or_path(file), Reading(), Progress("Scoring"), load(model)
    wish, labelled = (
        Wish(max_error, max_disagreement, budget, adapt, mode, sample, seed, threads),
        max_error is not None or label is not None,
    )
    wish.check(labelled, second is not None)
    o.check_output(source, output)
    if source and base.card.get("name") == source.name:
        say(
            f"Warning: the model was trained on a file called {source.name}. "
            "A bound holds only on rows that it never saw."
        )
    options = o.read_options(text, read_as, encoding, delimiter, header_row, sheet)
    with progress(lambda: ("Reading", reading.share_done), sys.stderr.isatty()):
        table = read_labelled(source, options, label if labelled else False, reading, keep=False)
    say_how_read(reading)
    labels = read_labels(table.labels, o.parse_scale(scale), o.parse_mapping(mapping)) if labelled else None
    if labels:
        say_labels(labels)
    stage = s.second_stage(second, second_labels, url, max_calls, concurrency, timeout, cache, dry_run)
    with progress(lambda: (state.doing + s.calls_so_far(stage), state.share), sys.stderr.isatty()):
        calibrated = calibrate_model(base, table.texts, labels, stage, wish, state)
    s.say_calls(stage)
    if dry_run:
        return
    calibrated.save(output)
    say(f"Wrote {output}")
    calibration = calibrated.card["calibration"]
    if as_json:
        print(json.dumps(calibration, indent=2))
    else:
        print_calibration(calibration)
    if stage and (failed := calibration["second_failed"]):
        causes = stage.calls.causes()
        say(f"The second stage failed on {counted(failed, 'row')}, which count as disagreements: {causes}.")
        raise typer.Exit(s.INCOMPLETE)
