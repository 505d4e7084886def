"""`tenor explain`."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from tenor.cli.options import JsonOption, ModelOption, ModeOption
from tenor.cli.terminal import printable
from tenor.model.model import load
from tenor.model.phrases import Phrase
from tenor.model.results import Review
from tenor.tables.encoding import utf8_chunks
from tenor.tables.stream import ReadStatus

_COLOURS = {"positive": "green", "negative": "red", "neutral": "default", "mixed": "yellow"}
_REASONS = {
    "empty": "there is nothing to judge",
    "unknown_language": "the text is not in a language that the model knows",
    "too_long": "the text is over 10 MB",
}


def _show(review: Review, phrases: list[Phrase]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(highlight=False, markup=False, emoji=False)
    if review.sentiment is None:
        console.print(f"No answer ({review.note}): {_REASONS[str(review.note)]}.")
        return
    details = f"  score {review.score:+.2f}, confidence {review.confidence:.0%}, {review.stage} stage\n"
    console.print(Text.assemble((review.sentiment, f"bold {_COLOURS[review.sentiment]}"), details))
    table = Table.grid(padding=(0, 2))
    for _ in range(4):
        table.add_column(overflow="fold")
    for sentence in review.sentences:
        mark = Text("reversed" if sentence.reversed else "", "bold")
        style = _COLOURS[sentence.sentiment]
        table.add_row(
            f"{sentence.score:+.2f}", sentence.sentiment, mark, Text(printable(sentence.text)), style=style
        )
    console.print(table)
    if phrases:
        console.print("\nWeighed most with the fast stage", style="bold")
    for phrase in phrases:
        colour = _COLOURS["positive" if phrase.weight > 0 else "negative"]
        console.print(Text(f"{phrase.weight:+.2f}  {printable(phrase.text)}", colour))


def explain(
    text: Annotated[str, typer.Argument(help="The review, or - to read it from standard input.")],
    as_json: JsonOption = False,
    model: ModelOption = None,
    mode: ModeOption = "auto",
) -> None:
    """Show one review sentence by sentence, with its reversals and the phrases that weighed most."""
    if text == "-":
        text = b"".join(utf8_chunks(sys.stdin.buffer, None, ReadStatus())).decode()
    loaded = load(model)
    review, phrases = loaded.analyze(text, mode), loaded.phrases(text)
    if as_json:
        print(json.dumps(asdict(review) | {"phrases": [asdict(phrase) for phrase in phrases]}, indent=2))
    else:
        _show(review, phrases)
