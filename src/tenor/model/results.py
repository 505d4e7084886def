"""What users get back for one review."""

import math
from dataclasses import dataclass
from typing import Any

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.cascade.records import DEFERRAL_NOTES, NOTES, STAGES
from tenor.model.bundled import english_tagger
from tenor.stages.heads import NEGATIVE, POSITIVE, SENTIMENTS
from tenor.text.spans import to_spans

# By outcome, and for a note then by deferral status.
SENTIMENT_BY_OUTCOME = [*SENTIMENTS, *(None for _ in NOTES)]
NOTE_BY_INDEX = [*(None for _ in SENTIMENTS), *NOTES, *DEFERRAL_NOTES]
_OUTCOMES = len(SENTIMENT_BY_OUTCOME)


@dataclass(slots=True)
class Sentence:
    """One sentence of a review: `review.text[start:end] == text`."""

    text: str
    start: int
    end: int
    sentiment: str
    score: float
    reversed: bool


@dataclass(slots=True)
class Opinion:
    """One piece of praise or one complaint. `text` is the phrase that judges the `target`.

    Both are slices of the review's text. The target and its offsets are None where it is only implied.
    """

    target: str | None
    target_start: int | None
    target_end: int | None
    text: str
    start: int
    end: int
    sentiment: str
    score: float
    reversed: bool


class _KeepsOpinions:
    """A slot that is no field, so that comparing, printing and `dataclasses.asdict` leave it out."""

    __slots__ = ("_opinions",)
    _opinions: list[Opinion]


@dataclass(slots=True)
class Review(_KeepsOpinions):
    """One review's answer. Where `note` says why there is none, the other fields are None or empty."""

    text: str
    sentiment: str | None
    score: float | None
    confidence: float | None
    stage: str | None
    note: str | None
    sentences: list[Sentence]

    @property
    def opinions(self) -> list[Opinion]:
        """In the order of their phrases. They are worked out when first asked for."""
        if not hasattr(self, "_opinions"):
            self._opinions = _opinions(self.text, self.score or 0.0)  # type: ignore[misc]  # an inherited slot
        return self._opinions


def as_plain(answer: Review | Sentence | Opinion) -> dict[str, Any]:
    """Its fields, for JSON. `dataclasses.asdict` would copy each one."""
    return {name: getattr(answer, name) for name in answer.__slots__}


def reverses(sentiment: Any, review_score: Any) -> Any:
    return (sentiment == NEGATIVE) & (review_score > 0) | (sentiment == POSITIVE) & (review_score < 0)


@inlined
def note_index(outcome: int, deferral_status: int) -> int:
    return _OUTCOMES + deferral_status - 1 if deferral_status else outcome


def review_values(record: Any) -> tuple[Any, ...]:
    """One REVIEW record as Python values, in the order of REVIEW_SCHEMA."""
    score, confidence, _, outcome, stage, deferral_status = record.item()
    note = NOTE_BY_INDEX[note_index(outcome, deferral_status)]
    if not SENTIMENT_BY_OUTCOME[outcome]:
        return None, None, None, None, note
    return (
        SENTIMENT_BY_OUTCOME[outcome],
        score,
        None if math.isnan(confidence) else confidence,
        STAGES[stage],
        note,
    )


def review_object(text: str, record: Any, sentences: Array) -> Review:
    sentiment, score, confidence, stage, note = review_values(record)
    parts = [
        Sentence(text[start:end], start, end, SENTIMENTS[own], own_score, reverses(own, score))
        for start, end, own_score, own, _, _ in sentences.tolist()
    ]
    return Review(text, sentiment, score, confidence, stage, note, parts)


def _opinions(text: str, review_score: float) -> list[Opinion]:
    found = []
    for target, phrase, score, own in english_tagger().tag(to_spans([text]))[1].tolist():
        (start, end), (first, last) = phrase[:2], target[:2] if target[0] >= 0 else (None, None)
        about, is_reversed = None if first is None else text[first:last], reverses(own, review_score)
        found.append(
            Opinion(about, first, last, text[start:end], start, end, SENTIMENTS[own], score, is_reversed)
        )
    return found
