"""What users get back for many reviews: Arrow tables with one row a review, a sentence or an opinion."""

from typing import Literal

import numpy as np
import pyarrow as pa

from tenor._jit.decorators import kernel
from tenor._jit.pointers import bytes_at
from tenor._jit.simd import copy_bytes, to_int64
from tenor._utils.arrays import Array
from tenor._utils.arrow import bitmap, number_array, numbers_of, string_array, strings
from tenor.cascade.records import DEFERRAL_NOTES, NOTES, STAGES
from tenor.model.results import NOTE_BY_INDEX, SENTIMENT_BY_OUTCOME, note_index, reverses
from tenor.stages.heads import SENTIMENTS
from tenor.text.spans import Spans

Unit = Literal["review", "sentence", "opinion"]  # what a row of a table is

REVIEW_SCHEMA = pa.schema(
    {
        "sentiment": pa.string(),
        "sentiment_score": pa.float64(),
        "sentiment_confidence": pa.float64(),
        "sentiment_stage": pa.string(),
        "sentiment_note": pa.string(),
    }
)


def _parts_schema(*spans: str) -> pa.Schema:
    """The last span's name is the unit's."""
    fields = {"review_row": pa.int64()}
    for span in spans:
        fields |= {span: pa.string(), f"{span}_start": pa.int64(), f"{span}_end": pa.int64()}
    fields |= {
        f"{span}_sentiment": pa.string(),
        f"{span}_score": pa.float64(),
        f"{span}_reversed": pa.bool_(),
    }
    return pa.schema([*fields.items(), *REVIEW_SCHEMA])


SCHEMAS = {
    "review": REVIEW_SCHEMA,
    "sentence": _parts_schema("sentence"),
    "opinion": _parts_schema("target", "opinion"),
}

_SENTIMENT_NAMES = strings([name.encode() for name in SENTIMENTS])
_WIDEST = max(map(len, (*NOTES, *DEFERRAL_NOTES)))
_SPELLINGS = np.array(
    [
        [word or "" for word in words] + [""] * (len(NOTE_BY_INDEX) - len(words))
        for words in (SENTIMENT_BY_OUTCOME, STAGES, NOTE_BY_INDEX)
    ],
    f"S{_WIDEST}",
)
_WORDS, _SIZES = _SPELLINGS[..., None].view(np.uint8), np.strings.str_len(_SPELLINGS)


@kernel
def _concatenate_bytes(starts: Array, sizes: Array, offsets: Array, joined: Array) -> None:
    for row in range(len(starts)):
        copy_bytes(joined, offsets[row], bytes_at(starts[row], sizes[row]), 0, sizes[row])
        offsets[row + 1] = offsets[row] + sizes[row]


def _strings(starts: Array, sizes: Array, valid: pa.Buffer) -> pa.Array:
    offsets, joined = np.zeros(len(starts) + 1, np.int32), np.empty(sizes.sum(), np.uint8)
    _concatenate_bytes(starts, sizes, offsets, joined)
    return string_array(offsets, joined, valid)


@kernel
def _write_label_columns(reviews: Array, offsets: Array, letters: Array) -> None:
    for column in range(len(_WORDS)):
        end = offsets[column, 0] = 0
        for row in range(len(reviews)):
            review, outcome = reviews[row], to_int64(reviews[row].outcome)
            stage = to_int64(review.stage) if outcome < len(SENTIMENTS) else len(STAGES)
            word = (outcome, stage, note_index(outcome, review.deferral_status))[column]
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


def _sentiment_columns(parts: Array, review_scores: Array) -> list[pa.Array]:
    return [
        _SENTIMENT_NAMES.take(number_array(parts["sentiment"])),
        number_array(parts["score"]),
        number_array(reverses(parts["sentiment"], review_scores)),
    ]


def _span_columns(addresses: Array, spans: Array) -> list[pa.Array]:
    """Each span's text, start and end, given the address of its review. A negative start stands for none."""
    valid = bitmap(spans["start"] >= 0)
    return [
        _strings(addresses + spans["first_byte"], spans["end_byte"] - spans["first_byte"], valid),
        *(number_array(spans[side].astype(np.int64), valid) for side in ("start", "end")),
    ]


def parts_table(unit: Unit, texts: Spans, reviews: Array, counts: Array, parts: Array) -> pa.Table:
    """One row for each sentence or opinion, then its review's columns. A review with none keeps one row."""
    rows = np.arange(len(reviews)).repeat(np.maximum(counts, 1))
    present = counts[rows] > 0
    owners = rows[present]
    spans = [parts] if unit == "sentence" else [parts["target"], parts["phrase"]]
    columns = [column for own in spans for column in _span_columns(texts.addresses[owners], own)]
    columns += _sentiment_columns(parts, reviews["score"][owners])
    if not present.all():
        indices = number_array((present.cumsum() - 1).clip(0), bitmap(present))
        columns = [column.take(indices) for column in columns]
    return pa.Table.from_arrays(
        [number_array(rows + 1), *columns, *review_table(reviews[rows]).columns], schema=SCHEMAS[unit]
    )


def joined(unit: Unit, tables: list[pa.Table]) -> pa.Table:
    """The tables of one batch after another, with their reviews counted through."""
    if unit != "review":
        before = 0
        for index, table in enumerate(tables):
            rows = numbers_of(table[0].chunk(0)) + before
            tables[index], before = table.set_column(0, table.field(0), number_array(rows)), rows[-1]
    return pa.concat_tables(tables) if tables else SCHEMAS[unit].empty_table()


def reviews_of(parts: pa.Table) -> pa.Table:
    """One row a review, from a table of sentences or opinions."""
    rows = np.concatenate([[0], *map(numbers_of, parts["review_row"].chunks)])
    return parts.select(REVIEW_SCHEMA.names).filter(number_array(np.diff(rows) > 0))
