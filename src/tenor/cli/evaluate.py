"""`tenor evaluate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from tenor.cli import options as o
from tenor.cli import second as s
from tenor.cli.figures import print_evaluation, say_labels
from tenor.cli.terminal import progress, say_how_read
from tenor.errors import LabelError, TenorError
from tenor.evaluation import answers_of, measure
from tenor.labelled_file import read_labelled, write_answers
from tenor.labels import read_labels
from tenor.model import load
from tenor.tables.source import Reading
from tenor.tables.writing import Target, refuse_overwriting


def evaluate(
    file: o.FileArgument,
    text: o.TextOption = None,
    label: o.LabelOption = None,
    scale: o.ScaleOption = None,
    mapping: o.MapOption = None,
    model: o.ModelOption = None,
    mode: o.ModeOption = "auto",
    folds: Annotated[
        int | None,
        typer.Option(
            min=2, max=100, help="Cross-validate training, in place of measuring the model as it is."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write each row with its answer.")
    ] = None,
    mistakes: Annotated[int, typer.Option(min=0, help="How many confident mistakes to list.")] = 10,
    from_scratch: o.ScratchOption = False,
    balance: o.BalanceOption = True,
    seed: o.SeedOption = 0,
    as_json: o.JsonOption = False,
    second: s.SpecOption = None,
    second_labels: s.LabelsOption = None,
    url: s.UrlOption = None,
    max_calls: s.MaxCallsOption = None,
    concurrency: s.ConcurrencyOption = None,
    timeout: s.TimeoutOption = 60,
    cache: s.CacheOption = None,
    dry_run: s.DryRunOption = False,
    sheet: o.SheetOption = None,
    read_as: o.FromOption = None,
    encoding: o.EncodingOption = None,
    delimiter: o.DelimiterOption = None,
    header_row: o.HeaderOption = None,
    threads: o.ThreadsOption = None,
) -> None:
    """Measure a model, or training itself, on a file of labelled reviews."""
    from tenor.training.training import Progress, Settings, out_of_fold  # SciPy would slow the other commands

    if not folds and (from_scratch or not balance):
        raise TenorError("--from-scratch and --no-balance are for training, so they need --folds.")
    if folds and second:
        raise TenorError("--folds measures training, so it takes no --second.")
    source, target, reading, state = (
        o.stream_or_path(file),
        output and Target(output),
        Reading(),
        Progress("Scoring"),
    )
    refuse_overwriting(source, output)
    options, chosen = o.read_options(text, read_as, encoding, delimiter, header_row, sheet), load(model)
    with progress(lambda: ("Reading", reading.share_done), sys.stderr.isatty()):
        table = read_labelled(source, options, label, reading, keep=bool(target))
    say_how_read(reading)
    labels = read_labels(table.labels, o.parse_scale(scale), o.parse_mapping(mapping))
    say_labels(labels)
    if not labels.counts():
        raise LabelError("No row has a usable label.")
    stage = s.second_stage(second, second_labels, url, max_calls, concurrency, timeout, cache, dry_run)
    referrals = None if folds else chosen.referrals(mode, stage)
    with progress(lambda: (state.doing + s.calls_so_far(stage), state.share), sys.stderr.isatty()):
        if folds:
            settings = Settings(chosen, from_scratch, balance, seed, threads)
            answers = out_of_fold(table.texts, labels, folds, settings, mode, state)
        else:
            answers = chosen.answer(table.texts, mode, threads, referrals=referrals)
        if dry_run:
            return s.finish(referrals)
        if target:
            write_answers(table, answers, target, written := Reading())
            say_how_read(written)

    figures = measure(labels.codes, answers_of(answers), mistakes)
    for mistake in figures["mistakes"]:
        mistake["text"] = table.texts[mistake["row"] - 1]
    if as_json:
        print(
            json.dumps(
                figures | {"mapping": labels.mapping, "unusable_rows": labels.unusable.total()}, indent=2
            )
        )
    else:
        print_evaluation(figures)
    s.finish(referrals)
