"""Scoring a batch of a table's rows, whether it comes from a file or from Spark."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenor._utils.arrow import number_array, numbers_of
from tenor.cascade.cascade import Mode
from tenor.errors import TenorError
from tenor.model.model import Model, predict_table
from tenor.model.result_tables import SCHEMAS, Unit, reviews_of
from tenor.second_stage.deferral import Deferrals
from tenor.tables.cells import as_strings, take
from tenor.tables.fields import Field, without_path
from tenor.tables.stream import BATCH_BYTES, Column, ColumnBatch, columns_of
from tenor.text.batches import to_texts


def join_texts(parts: Sequence[pa.Array]) -> pa.Array:
    """A line break parts a title from its body, and so ends a sentence."""
    return parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, "\n", null_handling="replace")


def without_texts(batch: ColumnBatch, texts: Sequence[Field]) -> dict[int, Column]:
    """Columns by index. A review's text beside each of its sentences would grow with its length squared."""
    kept = dict(enumerate(batch))
    for field in texts:
        if not field.path:
            kept.pop(field.column, None)
        elif field.column in kept:
            kept[field.column] = without_path(kept[field.column], field.path)
    return kept


def _part_batches(kept: ColumnBatch, parts: pa.Table, before: int) -> Iterator[ColumnBatch]:
    """Each review's cells beside each sentence or opinion, in pieces, since a wide row may repeat often."""
    review_rows, *answers = columns_of(parts)
    rows = numbers_of(review_rows) - 1
    widths = np.ones(rows[-1] + 1) + sum(np.diff(to_texts(as_strings(column)).offsets) for column in kept)
    pieces = np.flatnonzero(np.diff(widths[rows].cumsum() // (4 * BATCH_BYTES), prepend=-1))
    for start, end in zip(pieces, [*pieces[1:], len(rows)], strict=True):
        yield [
            *(take(column, rows[start:end]) for column in kept),
            number_array(rows[start:end] + 1 + before),
            *(column[start:end] for column in answers),
        ]


def unit_of(sentences: bool, opinions: bool) -> Unit:
    """From the two switches that the command and Spark have."""
    if sentences and opinions:
        raise TenorError(
            "A row is a sentence or an opinion, so pass sentences=True or opinions=True.",
            for_command_line="A row is a sentence or an opinion, so give --sentences or --opinions.",
        )
    return "sentence" if sentences else "opinion" if opinions else "review"


class Scorer(NamedTuple):
    model: Model
    mode: Mode
    unit: Unit
    deferrals: Deferrals | None

    @property
    def added_fields(self) -> list[pa.Field]:
        return list(SCHEMAS[self.unit])

    def kept(self, schema: pa.Schema, fields: Sequence[Field]) -> dict[int, pa.Field]:
        """The input's columns that the output has, by index, given the text's `fields`."""
        if self.unit == "review":
            return dict(enumerate(schema))
        columns = without_texts([pa.nulls(0, kind) for kind in schema.types], fields)
        return {
            index: schema.field(index).with_type(cast(pa.Array, own).type) for index, own in columns.items()
        }

    def answer(
        self, batch: ColumnBatch, texts: pa.Array, fields: Sequence[Field], before: int
    ) -> tuple[Iterator[ColumnBatch], pa.Table]:
        """Batches of the kept and added columns, and each review's answer. `before` rows came earlier."""
        answers = predict_table(self.model, texts, self.mode, 1, self.unit, self.deferrals)
        if self.unit == "review":
            return iter([[*batch, *columns_of(answers)]]), answers
        kept = list(without_texts(batch, fields).values())
        return _part_batches(kept, answers, before), reviews_of(answers)
