"""What users get back: objects for one review, Arrow tables for many."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tenor._jit.decorators import inlined, kernel
from tenor._jit.pointers import bytes_at
from tenor._jit.simd import copy_bytes, to_int64
from tenor._utils.arrays import Array
from tenor._utils.arrow import bitmap, number_array, numbers_of, string_array, strings
from tenor.cascade.records import DEFERRAL_NOTES, NOTES, STAGES
from tenor.stages.heads import NEGATIVE, POSITIVE, SENTIMENTS
from tenor.text.spans import Spans

REVIEW_SCHEMA = pa.schema(
    {
        "sentiment": pa.string(),
        "sentiment_score": pa.float64(),
        "sentiment_confidence": pa.float64(),
        "sentiment_stage": pa.string(),
        "sentiment_note": pa.string(),
    }
)
SENTENCE_SCHEMA = pa.schema(
    {
        "review_row": pa.int64(),
        "sentence": pa.string(),
        "sentence_start": pa.int64(),
        "sentence_end": pa.int64(),
        "sentence_sentiment": pa.string(),
        "sentence_score": pa.float64(),
        "sentence_reversed": pa.bool_(),
    }
)
BOTH_SCHEMA = pa.schema([*SENTENCE_SCHEMA, *REVIEW_SCHEMA])

_SENTIMENT_NAMES = strings([name.encode() for name in SENTIMENTS])
# By outcome, and for a note then by deferral status.
_SENTIMENT = [*SENTIMENTS, *(None for _ in NOTES)]
_NOTE = [*(None for _ in SENTIMENTS), *NOTES, *DEFERRAL_NOTES]
_OUTCOMES, _WIDEST = len(_SENTIMENT), max(map(len, (*NOTES, *DEFERRAL_NOTES)))
_SPELLINGS = np.array(
    [
        [word or "" for word in words] + [""] * (len(_NOTE) - len(words))
        for words in (_SENTIMENT, STAGES, _NOTE)
    ],
    f"S{_WIDEST}",
)
_WORDS, _SIZES = _SPELLINGS[..., None].view(np.uint8), np.strings.str_len(_SPELLINGS)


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
class Review:
    """One review's answer. Where `note` says why there is none, the other fields are None or empty."""

    text: str
    sentiment: str | None
    score: float | None
    confidence: float | None
    stage: str | None
    note: str | None
    sentences: list[Sentence]


def as_plain(answer: Review | Sentence) -> dict[str, Any]:
    """Its fields, for JSON. `dataclasses.asdict` would copy each one."""
    return {name: getattr(answer, name) for name in answer.__slots__}


def _reverses(sentiment: Any, review_score: Any) -> Any:
    return (sentiment == NEGATIVE) & (review_score > 0) | (sentiment == POSITIVE) & (review_score < 0)


@inlined
def _note(outcome: int, deferral_status: int) -> int:
    return _OUTCOMES + deferral_status - 1 if deferral_status else outcome


def review_values(record: Any) -> tuple[Any, ...]:
    """One REVIEW record as Python values, in the order of REVIEW_SCHEMA."""
    score, confidence, _, outcome, stage, deferral_status = record.item()
    note = _NOTE[_note(outcome, deferral_status)]
    if not _SENTIMENT[outcome]:
        return None, None, None, None, note
    return _SENTIMENT[outcome], score, None if math.isnan(confidence) else confidence, STAGES[stage], note


def review_object(text: str, record: Any, sentences: Array) -> Review:
    sentiment, score, confidence, stage, note = review_values(record)
    parts = [
        Sentence(text[start:end], start, end, SENTIMENTS[own], own_score, _reverses(own, score))
        for start, end, own_score, own, _, _ in sentences.tolist()
    ]
    return Review(text, sentiment, score, confidence, stage, note, parts)


@kernel
def _concatenate_bytes(starts: Array, sizes: Array, offsets: Array, joined: Array) -> None:
    for row in range(len(starts)):
        copy_bytes(joined, offsets[row], bytes_at(starts[row], sizes[row]), 0, sizes[row])
        offsets[row + 1] = offsets[row] + sizes[row]


def _strings(starts: Array, sizes: Array) -> pa.Array:
    offsets, joined = np.zeros(len(starts) + 1, np.int32), np.empty(sizes.sum(), np.uint8)
    _concatenate_bytes(starts, sizes, offsets, joined)
    return string_array(offsets, joined)


@kernel
def _write_label_columns(reviews: Array, offsets: Array, letters: Array) -> None:
    for column in range(len(_WORDS)):
        end = offsets[column, 0] = 0
        for row in range(len(reviews)):
            review, outcome = reviews[row], to_int64(reviews[row].outcome)
            stage = to_int64(review.stage) if outcome < len(SENTIMENTS) else len(STAGES)
            word = (outcome, stage, _note(outcome, review.deferral_status))[column]
            copy_bytes(letters[column], end, _WORDS[column, word], 0, _WIDEST)
            end += _SIZES[column, word]
            offsets[column, row + 1] = end


def review_table(reviews: Array) -> pa.Table:
    has_answer = reviews["outcome"] < len(SENTIMENTS)
    answered, noted = bitmap(has_answer), bitmap(~has_answer | (reviews["deferral_status"] > 0))
    offsets, letters = (
        np.empty((3, len(reviews) + 1), np.int32),
        np.empty((3, _WIDEST * len(reviews)), np.uint8),
    )
    _write_label_columns(reviews, offsets, letters)
    sentiment, stage, note = (
        string_array(offsets[column], letters[column, : offsets[column, -1]].copy(), valid)
        for column, valid in enumerate((answered, answered, noted))
    )
    confidences = np.ascontiguousarray(reviews["confidence"])
    numbers = (
        number_array(reviews["score"], answered),
        number_array(np.fmax(confidences, 0), bitmap(has_answer & ~np.isnan(confidences))),
    )
    return pa.Table.from_arrays([sentiment, *numbers, stage, note], schema=REVIEW_SCHEMA)


def sentence_table(texts: Spans, reviews: Array, sentences: Array) -> pa.Table:
    """One row a sentence, then its review's columns. A review without sentences keeps one row."""
    rows = np.arange(len(reviews)).repeat(np.maximum(reviews["sentences"], 1))
    present = reviews["sentences"][rows] > 0
    owners, sizes = rows[present], sentences["end_byte"] - sentences["first_byte"]
    columns = [
        _strings(texts.addresses[owners] + sentences["first_byte"], sizes),
        number_array(sentences["start"].astype(np.int64)),
        number_array(sentences["end"].astype(np.int64)),
        _SENTIMENT_NAMES.take(number_array(sentences["sentiment"])),
        number_array(sentences["score"]),
        number_array(_reverses(sentences["sentiment"], reviews["score"][owners])),
    ]
    if not present.all():
        indices = number_array((present.cumsum() - 1).clip(0), bitmap(present))
        columns = [column.take(indices) for column in columns]
    return pa.Table.from_arrays(
        [number_array(rows + 1), *columns, *review_table(reviews[rows]).columns], schema=BOTH_SCHEMA
    )


def joined_sentences(tables: list[pa.Table]) -> pa.Table:
    """`sentence_table`s of one batch after another, with their reviews counted through."""
    joined, before = [], 0
    for table in tables:
        rows = numbers_of(table[0].chunk(0)) + before
        joined.append(table.set_column(0, table.field(0), number_array(rows)))
        before = rows[-1]
    return pa.concat_tables(joined) if joined else BOTH_SCHEMA.empty_table()


def reviews_of(sentences: pa.Table) -> pa.Table:
    """One row a review, from a table of one row a sentence."""
    rows = np.concatenate([[0], *map(numbers_of, sentences["review_row"].chunks)])
    return sentences.select(REVIEW_SCHEMA.names).filter(number_array(np.diff(rows) > 0))
