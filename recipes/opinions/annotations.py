"""Texts with their opinions as character spans: the public corpora, and the model-labelled reviews."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from recipes import corpora
from tenor.opinions.tags import NEGATIVE, OTHER, POSITIVE

LABELS = Path(__file__).parent / "labels"
PUBLIC = ("memd", "dmaste", "oats", "mams", "mabsa_en", "opener", "shoes", "hu_liu")
# Model-labelled domains that nothing trains on, for choosing between designs.
VALIDATION = ("banks", "theme_parks", "beauty_sephora")

Span = tuple[int, int]


class Annotation(NamedTuple):
    target: Span | None
    phrase: Span | None
    polarity: int


class Annotated(NamedTuple):
    text: str
    opinions: list[Annotation]
    corpus: str
    label: str | None = None  # the review's, where it has one


def _polarity(name: str) -> int:
    return {"positive": POSITIVE, "negative": NEGATIVE}.get(name, OTHER)


def _span(opinion: dict, part: str) -> Span | None:
    start = opinion[f"{part}_start"]
    return None if start is None else (start, opinion[f"{part}_end"])


def public(data: Path, name: str, *splits: str) -> list[Annotated]:
    """The English rows of a corpus in `aspects/`."""
    return [
        Annotated(
            row["text"],
            [
                Annotation(
                    _span(opinion, "target"), _span(opinion, "opinion"), _polarity(opinion["polarity"])
                )
                for opinion in row["opinions"]
            ],
            name,
        )
        for row in corpora.read(data / "aspects", name, *splits)
        if row["language"] == "en"
    ]


def row_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def model_labelled(data: Path, *names: str) -> list[Annotated]:
    """The labelled reviews of these corpora. labels/GUIDE.md gives the files' format."""
    found = []
    for name in names:
        rows = {row_key(row["text"]): row for row in corpora.read(data, name)}
        for line in (LABELS / f"{name}.jsonl").read_text().splitlines():
            key, opinions = json.loads(line)
            annotations = [
                Annotation(target and tuple(target), tuple(phrase), _polarity(polarity))
                for target, phrase, polarity in opinions
            ]
            found.append(Annotated(rows[key]["text"], annotations, name, rows[key]["label"]))
    return found


def training_domains() -> list[str]:
    return sorted({path.stem for path in LABELS.glob("*.jsonl")} - {*VALIDATION, *corpora.UNSEEN})
