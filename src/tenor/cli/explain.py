"""`tenor explain`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from tenor.cli.options import JsonOption, ModelOption, ModeOption
from tenor.cli.terminal import printable
from tenor.model.model import load
from tenor.model.phrases import Phrase
from tenor.model.results import Opinion, Review, Sentence
from tenor.tables.encoding import utf8_chunks
from tenor.tables.stream import ReadStatus

if TYPE_CHECKING:
    from rich.table import Table

_COLOURS = {"positive": "green", "negative": "red", "neutral": "default", "mixed": "yellow"}
_REASONS = {
    "empty": "there is nothing to judge",
    "unknown_language": "the text is not in a language that the model knows",
    "too_long": "the text is over 10 MB",
}


def _marks(opinions: list[Opinion]) -> list[tuple[int, str, str]]:
    """Where each sign goes, with its style, last first. They are signs so that they show without colour."""
    marks = set()
    for own in opinions:
        style = f"bold {_COLOURS[own.sentiment]}"
        # At one place, ends come before starts, and a target lies inside a phrase.
        marks |= {(own.start, 2, "{", style), (own.end, 1, "}", style)}
        if own.target_start is not None and own.target_end is not None:
            marks |= {(own.target_start, 3, "[", "bold"), (own.target_end, 0, "]", "bold")}
    return [(at, sign, style) for at, _, sign, style in sorted(marks, reverse=True)]


def _marked(sentence: Sentence, marks: list[tuple[int, str, str]]) -> Iterator[tuple[str, str]]:
    """The sentence in styled pieces, as "The [room] was {cold}". It takes its own marks off the list."""
    done, styles = 0, list[str]()
    while marks and (marks[-1][0] < sentence.end or styles):
        at, sign, style = marks.pop()
        yield printable(sentence.text[done : at - sentence.start]), " ".join(styles)
        yield sign, style
        done = at - sentence.start
        if sign in "[{":
            styles.append(style)
        else:
            styles.remove(style)
    yield printable(sentence.text[done:]), ""


def _grid() -> "Table":
    from rich.table import Column, Table

    return Table.grid(*(Column(overflow="fold") for _ in range(4)), padding=(0, 2))


def _show(review: Review, phrases: list[Phrase]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, markup=False, emoji=False)
    if review.sentiment is None:
        console.print(f"No answer ({review.note}): {_REASONS[str(review.note)]}.")
        return
    details = f"  score {review.score:+.2f}, confidence {review.confidence:.0%}, {review.stage} stage\n"
    console.print(Text.assemble((review.sentiment, f"bold {_COLOURS[review.sentiment]}"), details))
    table, marks = _grid(), _marks(review.opinions)
    for sentence in review.sentences:
        mark = Text("reversed" if sentence.reversed else "", "bold")
        style = _COLOURS[sentence.sentiment]
        table.add_row(
            f"{sentence.score:+.2f}",
            sentence.sentiment,
            mark,
            Text.assemble(*_marked(sentence, marks)),
            style=style,
        )
    console.print(table)
    if review.opinions:
        console.print("\nOpinions", style="bold")
        table = _grid()
        for opinion in review.opinions:
            target = Text(printable(opinion.target)) if opinion.target else Text("(implied)", "dim")
            mark = Text("reversed" if opinion.reversed else "", "bold")
            words = Text(printable(opinion.text))
            table.add_row(f"{opinion.score:+.2f}", target, words, mark, style=_COLOURS[opinion.sentiment])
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
    """Show one review sentence by sentence, with its [targets], {opinions} and reversals."""
    if text == "-":
        text = b"".join(utf8_chunks(sys.stdin.buffer, None, ReadStatus())).decode()
    loaded = load(model)
    review, phrases = loaded.analyze(text, mode), loaded.phrases(text)
    if as_json:
        lists = {"opinions": review.opinions, "phrases": phrases}
        print(json.dumps(asdict(review) | lists, default=asdict, indent=2))
    else:
        _show(review, phrases)
