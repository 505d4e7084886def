"""Reading a file of labelled reviews, as `train`, `evaluate` and `calibrate` do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from tenor.cli.formatting import say_labels
from tenor.cli.option_groups import Group
from tenor.cli.options import FileOptions, ScaleOption, parse_mapping, parse_scale
from tenor.cli.terminal import read_progress
from tenor.evaluation.labels import Labels, read_labels
from tenor.jobs.labelled_file import LabelledFile, read_labelled


@dataclass
class LabelledReader:
    options: FileOptions
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of labels or stars.")] = None
    scale: ScaleOption = None
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="LABEL=MEANING",
            help="What a label means: positive, negative, neutral, mixed or skip.",
        ),
    ] = None

    def read(self, sources: list[Path], keep_rows: bool = False) -> tuple[LabelledFile, Labels]:
        scale, mapping = parse_scale(self.scale), parse_mapping(self.mapping, "--map")
        with read_progress() as status:
            table = read_labelled(sources, self.options, self.label, status, keep_rows)
        say_labels(labels := read_labels(table.labels, scale, mapping))
        return table, labels

    def read_texts(self, sources: list[Path]) -> LabelledFile:
        with read_progress() as status:
            return read_labelled(sources, self.options, False, status, keep=False)


LabelledOptions = Annotated[LabelledReader, Group(LabelledReader)]
