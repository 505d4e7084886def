"""`tenor train`."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from tenor.cli import options as o
from tenor.cli.formatting import print_training
from tenor.cli.labelled import LabelledOptions
from tenor.cli.terminal import counted, progress, say
from tenor.model.model import load
from tenor.tables.open_output import check_not_data, check_output

_LEFT_OUT = {"empty": "with no text to judge", "too_long": "with a text over 10 MB"}


def train(
    files: o.FilesArgument,
    output: o.ModelOutputOption,
    reader: LabelledOptions,
    model: Annotated[
        Path | None, typer.Option(help="The model to fine-tune. The default is the bundled one.")
    ] = None,
    from_scratch: o.ScratchOption = False,
    balance: o.BalanceOption = True,
    seed: o.SeedOption = 0,
    as_json: o.JsonOption = False,
    threads: o.ThreadsOption = None,
) -> None:
    """Learn your own domain from a file of labelled reviews, and say whether it helped."""
    from tenor.training.train import Progress, Settings, train_model  # SciPy would slow the other commands

    started, sources, state = time.perf_counter(), o.input_paths(files), Progress()
    check_output(sources, reader.options, output)
    check_not_data(output, "a model", ".tenor")
    name = o.input_name(sources, "standard input")
    settings = Settings(load(model), from_scratch, balance, seed, threads, name)
    table, labels = reader.read(sources)
    with progress(lambda: (state.activity, state.fraction_done)):
        trained = train_model(table.texts, labels, settings, state)
    trained.save(output)

    card = trained.card
    for reason, wording in _LEFT_OUT.items():
        if count := card["unusable_rows"].get(reason):
            say(f"Left out {counted(count, 'row')} {wording}.")
    if card["new_language"] and not from_scratch:
        say("Most texts are in a language that the model to fine-tune does not know.")
    rows = counted(sum(card["training_rows"].values()), "row")
    how = "Fine-tuned the model on" if card["base"] else "Trained from scratch on"
    say(f"{how} {rows} in {time.perf_counter() - started:.1f} s, and wrote {output}")
    if as_json:
        print(json.dumps(card, indent=2))
    else:
        print_training(card["figures"])
