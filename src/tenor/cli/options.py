"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from tenor.model import Mode

ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model file. The default is the bundled English model.")
]
ModeOption = Annotated[Mode, typer.Option("--mode", help="Which of the model's stages may answer.")]
ThreadsOption = Annotated[int | None, typer.Option("--threads", min=1, help="The default is every core.")]
