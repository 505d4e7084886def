"""`tenor evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tenor.cli import options as o
from tenor.cli import second_stage as s
from tenor.cli.formatting import print_evaluation
from tenor.cli.labelled import LabelledOptions
from tenor.cli.terminal import progress, say_how_read
from tenor.errors import LabelError, TenorError
from tenor.evaluation.metrics import measure, predictions_of
from tenor.jobs.labelled_file import write_answers
from tenor.model.model import load, new_deferrals, predict_table
from tenor.tables.open_output import OutputTarget, check_output
from tenor.tables.stream import ReadStatus


def evaluate(
    files: o.FilesArgument,
    reader: LabelledOptions,
    *,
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
    second: s.SecondOrDryRun,
    threads: o.ThreadsOption = None,
) -> None:
    """Measure a model, or training itself, on a file of labelled reviews."""
    from tenor.training.train import Progress, Settings, out_of_fold  # SciPy would slow the other commands

    if not folds and (from_scratch or not balance):
        raise TenorError("--from-scratch and --no-balance are for training, so they need --folds.")
    if folds and second:
        raise TenorError("--folds measures training, so it takes no --second.")
    sources, state = o.input_paths(files), Progress("Scoring")
    target = OutputTarget(output) if output else None
    check_output(sources, reader.options, output)
    loaded = load(model)
    table, labels = reader.read(sources, keep_rows=bool(target))
    if not labels.counts():
        raise LabelError("No row has a usable label.")
    deferrals = None if folds else new_deferrals(loaded, mode, second)
    with progress(lambda: (state.activity + s.calls_so_far(second), state.fraction_done)):
        if folds:
            settings = Settings(loaded, from_scratch, balance, seed, threads)
            answers = out_of_fold(table.texts, labels, folds, settings, mode, state)
        else:
            answers = predict_table(loaded, table.texts, mode, threads, deferrals=deferrals)
        if second and second.dry_run:
            return s.finish(deferrals)
        if target:
            write_answers(table, answers, target, written := ReadStatus())
            say_how_read(written)

    metrics = measure(labels.codes, predictions_of(answers), mistakes)
    for mistake in metrics["mistakes"]:
        mistake["text"] = table.texts[mistake["row"] - 1]
    if as_json:
        metrics |= {"mapping": labels.mapping, "unusable_rows": labels.unusable.total()}
        print(json.dumps(metrics, indent=2))
    else:
        print_evaluation(metrics)
    s.finish(deferrals)
