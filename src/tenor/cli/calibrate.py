"""`tenor calibrate`."""

import json
from typing import Annotated

import typer

from tenor.cli import options as o
from tenor.cli import second_stage as s
from tenor.cli.formatting import print_thresholds
from tenor.cli.labelled import LabelledOptions
from tenor.cli.terminal import counted, progress, say
from tenor.model.model import load
from tenor.second_stage.stage import Run
from tenor.tables.open_output import check_not_data, check_output


def calibrate(
    files: o.FilesArgument,
    output: o.ModelOutputOption,
    *,
    max_error: Annotated[
        float | None,
        typer.Option(help="How often the rows that tenor answers itself may be wrong. Needs labels."),
    ] = None,
    max_disagreement: Annotated[
        float | None,
        typer.Option(help="The proportion of all rows that may differ from the second stage's answer."),
    ] = None,
    budget: Annotated[float | None, typer.Option(help="The proportion of rows to defer.")] = None,
    adapt: Annotated[
        bool,
        typer.Option("--adapt", help="First fine-tune tenor on the second stage's answers, on other rows."),
    ] = False,
    sample: Annotated[
        int, typer.Option(min=1, help="The most rows to certify on, where there is a second stage.")
    ] = 5000,
    reader: LabelledOptions,
    model: o.ModelOption = None,
    mode: o.ModeOption = "auto",
    second: s.SecondOrDryRun,
    seed: o.SeedOption = 0,
    as_json: o.JsonOption = False,
    threads: o.ThreadsOption = None,
) -> None:
    """Choose which rows tenor answers itself, with a certified bound or within a budget."""
    from tenor.risk_control.thresholds import Target, fit_thresholds  # SciPy would slow the other commands
    from tenor.training.train import Progress

    sources, base = o.input_paths(files), load(model)
    state, run = Progress("Scoring"), Run()
    target = Target(max_error, max_disagreement, budget, adapt, mode, sample, seed, threads)
    labelled = max_error is not None or reader.label is not None
    target.check(labelled, second is not None)
    check_output(sources, reader.options, output)
    check_not_data(output, "a model", ".tenor")
    if (name := base.card.get("name")) in [path.name for path in sources]:
        say(
            f"Warning: the model was trained on a file called {name}. "
            "A bound holds only on rows that it never saw."
        )
    table, labels = reader.read(sources) if labelled else (reader.read_texts(sources), None)
    with progress(lambda: (state.activity + s.calls_so_far(second), state.fraction_done)):
        calibrated = fit_thresholds(base, table.texts, labels, second, target, state, run)
    s.say_calls(second)
    if second and second.dry_run:
        return
    calibrated.save(output)
    say(f"Wrote {output}")
    calibration = calibrated.card["calibration"]
    if as_json:
        print(json.dumps(calibration, indent=2))
    else:
        print_thresholds(calibration)
    if failed := calibration["second_failed"]:
        rows, causes = counted(failed, "row"), run.causes(for_command_line=True)
        say(f"The second stage failed on {rows}, which count as disagreements: {causes}.")
        raise typer.Exit(s.INCOMPLETE)
