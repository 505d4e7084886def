"""Everything that a report says, as plain data."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Mode
from tenor.errors import LabelError, TenorError
from tenor.evaluation.labels import UNUSABLE, Labels, Scale, read_labels
from tenor.evaluation.metrics import Metrics, Predictions, measure, predictions_of, wilson_interval
from tenor.model.model import Model, cascade_of, predict_table
from tenor.model.result_tables import REVIEW_SCHEMA, reviews_of
from tenor.report.dates import AmbiguousDatesError, DateOrder, lack_years, read_dates
from tenor.report.groups import compare_groups
from tenor.report.terms import find_terms
from tenor.report.themes import Sentences, Theme, find_themes
from tenor.report.trends import over_time
from tenor.stages.heads import NEGATIVE, POSITIVE, SENTIMENTS

KINDS = {"complaint": -1, "praise": 1}
SECTIONS = ("complaints", "praise", "hidden_complaints", "still_liked")  # the figures that list themes
_QUOTES, _HIDDEN_THEMES, _CONFLICTS = 3, 10, 10
_MAX_QUOTE_LENGTH, _MIN_SCORE = 400, 0.5


@dataclass
class Columns:
    """Cells as text. A column that is not in use is None."""

    texts: list[str]
    dates: list[str] | None = None
    groups: list[str] | None = None
    stars: list[str] | None = None


@dataclass
class Findings:
    figures: Metrics
    # What the review browser needs.
    texts: list[str]
    answers: Predictions
    sentences: pa.Table
    sides: Array  # each sentence's: 1 for praise, -1 for a complaint, else 0
    themes: list[Theme]  # the complaints, then the praise
    series: list[tuple[Metrics, Array]]  # a heading and the reviews of each side, then of each theme
    details: dict[str, list[str]] = field(default_factory=dict)


def shortened(text: str, max_length: int = _MAX_QUOTE_LENGTH) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def _entry(
    theme: Theme, number: int, owners: Array, table: pa.Table, among: Array, quoted: set[str]
) -> Metrics:
    """A theme's count and quotes within the reviews `among`. Sentences already `quoted` are a last resort."""
    quotes: dict[str, Metrics] = {}
    for row in theme.sentences[among[owners[theme.sentences]]].tolist():
        text, review = table["sentence"][row].as_py(), int(owners[row]) + 1
        if review not in (quote["row"] for quote in quotes.values()):
            quotes.setdefault(
                " ".join(text.casefold().split()).rstrip(".!"), {"row": review, "text": shortened(text)}
            )
        if len(quotes.keys() - quoted) == _QUOTES:
            break
    chosen = sorted(quotes, key=quoted.__contains__)[:_QUOTES]
    quoted.update(chosen)
    count = int(among[theme.reviews].sum())
    return {
        "id": number,
        "theme": theme.words[0],
        "words": theme.words,
        "often_with": theme.companions,
        "reviews": count,
        "share": wilson_interval(count, among.sum()),
        "quotes": [quotes[key] for key in chosen],
    }


def _against_stars(columns: Columns, labels: Labels, answers: Predictions, first_copy: Array) -> Metrics:
    if not labels.counts():
        raise LabelError("No row has a rating.")
    found = measure(labels.codes, answers, 0)
    conflicts = measure(np.where(first_copy, labels.codes, UNUSABLE), answers, _CONFLICTS)["mistakes"]
    return {
        "mapping": labels.mapping,
        "unrated": labels.unusable.total(),
        "agreement": measure(np.where(answers.sentiments >= 0, labels.codes, UNUSABLE), answers, 0)[
            "accuracy"
        ],
        "table": found["confusion"],
        "conflicts": [
            {
                "row": own["row"],
                "stars": (columns.stars or [])[own["row"] - 1][:30],
                "sentiment": own["sentiment"],
                "text": shortened(columns.texts[own["row"] - 1]),
            }
            for own in conflicts
        ],
    }


def _gaps(figures: Metrics, language: str | None) -> list[str]:
    """What the page cannot say, and why."""
    rows, judged, unjudged = figures["rows"], figures["judged"], figures["unjudged"]
    if not rows:
        return ["The file has no reviews."]
    gaps = []
    if unjudged.get("unknown_language", 0) > rows / 5:
        gaps.append(
            f"{unjudged['unknown_language']:,} of the {rows:,} reviews are in a "
            "language that the model does not know, and are left out. "
            "`tenor train` can make a model for it."
        )
    if not judged:
        return [*gaps, "No review could be judged, so there is nothing to report."]
    if language != "en":
        return [*gaps, "Themes are found only with an English model."]
    if judged < 100:
        gaps.append(f"With only {judged:,} judged, every share is rough. Mind the intervals.")
    gaps += [
        f"No {kind} theme recurs in these reviews."
        for kind, key in zip(KINDS, ("complaints", "praise"), strict=True)
        if not figures[key]
    ]
    return gaps


def find(
    columns: Columns,
    model: Model,
    mode: Mode,
    threads: int | None,
    date_order: DateOrder | None,
    scale: Scale | None,
    for_command_line: bool = True,
) -> Findings:
    """`for_command_line` says whether the notes name options or keyword arguments."""
    texts, notes = columns.texts, []
    if any(
        column is not None and len(column) != len(texts)
        for column in (columns.dates, columns.groups, columns.stars)
    ):
        raise TenorError("The dates, groups and stars must be as many as the texts.")
    if date_order not in (None, "dmy", "mdy", "ymd"):
        raise TenorError(f"date_order must be 'dmy', 'mdy' or 'ymd', not {date_order!r}.")
    table = predict_table(model, texts, mode, threads, "sentence")
    reviews = reviews_of(table)
    answers, table = (
        predictions_of(reviews),
        table.drop_columns(REVIEW_SCHEMA.names).filter(table["sentence"].is_valid()),
    )
    judged, firsts = answers.sentiments >= 0, dict[str, int]()
    first_copy = np.array(
        [firsts.setdefault(text.strip(), row) == row for row, text in enumerate(texts)], bool
    )
    owners = table["review_row"].to_numpy() - 1
    # A faint opinion is too often a misreading to count.
    scores, polar = (
        table["sentence_score"].to_numpy(),
        pc.is_in(table["sentence_sentiment"], pa.array(SENTIMENTS[:2])).to_numpy(),
    )
    praise, complaint = polar & (scores >= _MIN_SCORE), polar & (scores <= -_MIN_SCORE)
    lengths = table["sentence_end"].to_numpy() - table["sentence_start"].to_numpy()
    sentences = Sentences(
        owners,
        praise.astype(int) - complaint,
        np.abs(scores),
        lengths,
        first_copy[owners],
    )

    # A model with a careful stage descends from the bundled one.
    language = "en" if cascade_of(model).careful else model.card.get("language")
    terms = find_terms(table["sentence"] if language == "en" else table["sentence"][:0])
    themes = [(kind, theme) for kind, side in KINDS.items() for theme in find_themes(terms, sentences, side)]
    by_side = {side: answers.sentiments == side for side in (POSITIVE, NEGATIVE)}

    def entries(kind: str, among: Array) -> list[Metrics]:
        quoted: set[str] = set()
        found = [
            _entry(theme, number, owners, table, among, quoted)
            for number, (own, theme) in enumerate(themes)
            if own == kind
        ]
        return sorted((entry for entry in found if entry["reviews"] > 1), key=lambda entry: -entry["reviews"])

    def reversed_in(side: int, opposite: Array) -> Metrics | None:
        return wilson_interval(by_side[side][np.unique(owners[opposite])].sum(), by_side[side].sum())

    figures: dict[str, Any] = {
        "rows": len(texts),
        "judged": int(judged.sum()),
        "unjudged": dict(Counter(reviews["sentiment_note"].drop_null().to_pylist())),
        "repeated": wilson_interval((judged & ~first_copy).sum(), judged.sum()),
        "sentiment": {
            name: {
                "reviews": (count := int((answers.sentiments == code).sum())),
                "share": wilson_interval(count, judged.sum()),
            }
            for code, name in enumerate(SENTIMENTS)
        },
        "complaints": entries("complaint", judged),
        "praise": entries("praise", judged),
        "positive_with_a_complaint": reversed_in(POSITIVE, complaint),
        "hidden_complaints": entries("complaint", by_side[POSITIVE])[:_HIDDEN_THEMES],
        "negative_with_praise": reversed_in(NEGATIVE, praise),
        "still_liked": entries("praise", by_side[NEGATIVE])[:_HIDDEN_THEMES],
        "over_time": None,
        "groups": None,
        "stars": None,
    }
    series: list[tuple[Metrics, Array]] = [
        *(
            ({"kind": "sentiment", "theme": SENTIMENTS[side]}, np.flatnonzero(by_side[side]))
            for side in (NEGATIVE, POSITIVE)
        ),
        *(
            ({"kind": kind, "theme": theme.words[0], "id": number}, theme.reviews)
            for number, (kind, theme) in enumerate(themes)
        ),
    ]
    findings = Findings(
        figures, texts, answers, table, sentences.sides, [theme for _, theme in themes], series
    )
    if columns.dates is not None and judged.any():
        try:
            days = read_dates(columns.dates, date_order)
            findings.details["date"] = np.where(np.isnat(days), "", days.astype(str)).tolist()
            unread = [row for row in np.flatnonzero(np.isnat(days)) if columns.dates[row].strip()]
            cause = " They have no clear year." if lack_years([columns.dates[row] for row in unread]) else ""
            if np.isnat(days[judged]).all():
                notes.append(
                    f"No date could be read, of {len(unread):,}, so there are no trends.{cause} "
                    "Write them like 2026-03-25."
                )
            else:
                if unread:
                    notes.append(
                        f"Trends leave out the rows whose date could not be read: {len(unread):,}, "
                        f"from row {unread[0] + 1:,}.{cause}"
                    )
                figures["over_time"] = over_time(days, judged, judged & first_copy, series)
        except AmbiguousDatesError as error:
            notes.append(f"There are no trends. {error.for_command_line if for_command_line else error}")
    if columns.groups is not None and judged.any():
        figures["groups"] = compare_groups(columns.groups, judged, judged & first_copy, series)
        findings.details["group"] = figures["groups"].pop("names")
    if columns.stars is not None and judged.any():
        try:
            labels = read_labels(columns.stars, scale)
            figures["stars"] = _against_stars(columns, labels, answers, first_copy)
            # A cell that is no rating may have slipped in from any other column.
            findings.details["stars"] = [
                "" if code == UNUSABLE else cell
                for cell, code in zip(columns.stars, labels.codes.tolist(), strict=True)
            ]
        except LabelError:  # its message would quote cells, which may be from the wrong column
            cure = "--scale, as in --scale 0..10" if for_command_line else "scale=, as in scale=(0, 10)"
            notes.append(f"The stars are left out, since their scale is not clear. Give it with {cure}.")
    figures["notes"] = _gaps(figures, language) + notes
    return findings
