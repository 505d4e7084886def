"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from tenor.cascade.cascade import Mode
from tenor.cli.option_groups import Group
from tenor.errors import LabelError, TableError
from tenor.tables.formats import READABLE
from tenor.tables.stream import MAX_HEADER_ROW, ReadOptions

ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model file. The default is the bundled English model.")
]
ModelOutputOption = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
ModeOption = Annotated[Mode, typer.Option("--mode", help="Which of the model's stages may answer.")]
ThreadsOption = Annotated[int | None, typer.Option("--threads", min=1, help="The default is every core.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]

_FILES = typer.Argument(metavar="FILE...", help="Tables, a folder, or - for standard input.")
FilesArgument = Annotated[list[Path], _FILES]
OptionalFilesArgument = Annotated[list[Path] | None, _FILES]

ScaleOption = Annotated[
    str | None,
    typer.Option("--scale", metavar="WORST..BEST", help="The ends of the ratings' scale, such as 1..5."),
]
ScratchOption = Annotated[
    bool, typer.Option("--from-scratch", help="Train a fast stage anew, in place of fine-tuning a model.")
]
BalanceOption = Annotated[
    bool, typer.Option("--balance/--no-balance", help="Whether a rare side counts as much as the common one.")
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, help="The same rows and seed give the same model.")]

_SCALE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:\.\.|-|to)\s*(-?\d+(?:\.\d+)?)\s*")


def stream_or_path(path: Path | None) -> Path | None:
    return None if str(path) == "-" else path


def input_paths(files: list[Path] | None) -> list[Path]:
    """None at all for standard input."""
    if files and len(files) > 1 and Path("-") in files:
        raise TableError("Standard input cannot be read together with files.")
    return [path for path in files or () if stream_or_path(path)]


def input_name(paths: list[Path], otherwise: str) -> str:
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return (paths[0].name or otherwise) + more if paths else otherwise


def _read_options(
    text: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The text column. Repeat it to join several.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook, by name or number.")] = None,
    rows: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where a JSON file's rows are, such as data.reviews.")
    ] = None,
    read_as: Annotated[
        str | None, typer.Option("--from", help=f"The input's format: {', '.join(READABLE)}.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The input's encoding, such as cp1252.")] = None,
    delimiter: Annotated[
        str | None, typer.Option(help="The input's separator: one character, or 'tab'.")
    ] = None,
    header_row: Annotated[
        int | None,
        typer.Option(min=0, max=MAX_HEADER_ROW, help="The row that names the columns; 0 if none does."),
    ] = None,
) -> ReadOptions:
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    return ReadOptions(tuple(text or ()), read_as, encoding, delimiter, header_row, sheet, rows)


FileOptions = Annotated[ReadOptions, Group(_read_options)]


def parse_scale(scale: str | None) -> tuple[float, float] | None:
    if scale is None:
        return None
    if not (match := _SCALE.fullmatch(scale)):
        raise LabelError(f"--scale takes the worst rating and the best, as in 1..5; not {scale!r}.")
    return float(match[1]), float(match[2])


def parse_mapping(pairs: list[str] | None, option: str) -> dict[str, str]:
    if invalid := [pair for pair in pairs or () if "=" not in pair]:
        raise LabelError(f"{option} takes a label and its meaning, as in 2=positive; not {invalid[0]!r}.")
    return dict(pair.rpartition("=")[::2] for pair in pairs or ())
