"""Scoring a block of a table's rows, whether it comes from a file or from Spark."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenor.arrays import number_array, numbers_of
from tenor.cascade.engine import Mode
from tenor.model import Model
from tenor.referral import Referrals
from tenor.results import BOTH_SCHEMA, REVIEW_SCHEMA, reviews_of
from tenor.tables.cells import as_strings, take
from tenor.tables.source import BLOCK_BYTES, Block, columns_of
from tenor.text.batches import to_texts


def joined_text(block: Block, places: Sequence[int]) -> pa.Array:
    """A line break parts a title from its body, and so ends a sentence."""
    parts = [as_strings(block[place]) for place in places]
    return parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, "\n", null_handling="replace")


def _sentence_blocks(theirs: Block, ours: pa.Table, before: int) -> Iterator[Block]:
    """Each review's cells beside each of its sentences, in pieces, since a wide row may repeat many times."""
    review_rows, *answers = columns_of(ours)
    rows = numbers_of(review_rows) - 1
    widths = np.ones(rows[-1] + 1) + sum(np.diff(to_texts(as_strings(column)).offsets) for column in theirs)
    pieces = np.flatnonzero(np.diff(widths[rows].cumsum() // (4 * BLOCK_BYTES), prepend=-1))
    for start, end in zip(pieces, [*pieces[1:], len(rows)], strict=True):
        yield [
            *(take(column, rows[start:end]) for column in theirs),
            number_array(rows[start:end] + 1 + before),
            *(column[start:end] for column in answers),
        ]


class Scorer(NamedTuple):
    """In each method, `texts` are the places of the text columns."""

    model: Model
    mode: Mode
    sentences: bool
    referrals: Referrals | None

    @property
    def ours(self) -> list[pa.Field]:
        return list(BOTH_SCHEMA if self.sentences else REVIEW_SCHEMA)

    def kept(self, columns: int, texts: Sequence[int]) -> list[int]:
        """A review's text beside each of its sentences would grow with the square of its length."""
        return [place for place in range(columns) if not (self.sentences and place in texts)]

    def answer(self, block: Block, texts: Sequence[int], before: int) -> tuple[Iterator[Block], pa.Table]:
        """Blocks of the kept columns and ours, and each review's answer. `before` rows came earlier."""
        table = self.model.answer(joined_text(block, texts), self.mode, 1, self.sentences, self.referrals)
        if not self.sentences:
            return iter([[*block, *columns_of(table)]]), table
        theirs = [block[place] for place in self.kept(len(block), texts)]
        return _sentence_blocks(theirs, table, before), reviews_of(table)
