"""Scoring a table: its rows stream through the model and come back with the answers beside them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tenor._utils.parallel import ordered_map, thread_count
from tenor.jobs.file_texts import find_text, texts_of
from tenor.jobs.score_batch import Scorer
from tenor.tables.columns import FieldFinder
from tenor.tables.names import listed, without_clash
from tenor.tables.open_input import open_table
from tenor.tables.open_output import OutputTarget, check_output, open_writer
from tenor.tables.stream import ColumnBatch, ReadOptions, ReadStatus

# Each thread holds several batches, and reading and writing keep no more than these busy.
_MAX_THREADS = 8


@dataclass
class Tally(ReadStatus):
    """How a run is going. Another thread may watch it."""

    rows: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)  # reviews by sentiment or, without one, by note
    guarded_cells: int = 0


def output_schema(
    input_schema: pa.Schema, kept: Sequence[pa.Field], added: Sequence[pa.Field], status: ReadStatus
) -> pa.Schema:
    names = without_clash([column.name for column in added], input_schema.names)
    if names[0] != added[0].name:
        status.notes.append(f"The file already has some of our column names, so ours are {listed(names)}.")
    fields = [*kept, *map(pa.Field.with_name, added, names)]
    return pa.schema(fields, input_schema.metadata if list(kept) == list(input_schema) else None)


def _numbered(batches: Iterator[ColumnBatch]) -> Iterator[tuple[ColumnBatch, int]]:
    before = 0
    for batch in batches:
        yield batch, before
        before += len(batch[0])


def _outcomes(reviews: pa.Table) -> Counter[str]:
    counts = pc.coalesce(reviews["sentiment"], reviews["sentiment_note"]).value_counts().to_pylist()
    return Counter({count["values"]: count["counts"] for count in counts})


def score_file(
    scorer: Scorer,
    paths: Sequence[Path],
    options: ReadOptions,
    target: OutputTarget,
    tally: Tally,
    threads: int | None,
) -> None:
    if not target.stream:
        check_output(paths, options, target.path)
    with open_table(paths, options, tally) as table:
        fields = find_text(FieldFinder(table), options)
        tally.notes.append(f"Scored the text in {listed(own.name for own in fields)}.")
        schema = output_schema(
            table.schema, list(scorer.kept(table.schema, fields).values()), scorer.added_fields, tally
        )
        with open_writer(target, schema) as writer:

            def answer(numbered: tuple[ColumnBatch, int]) -> tuple[Iterator[Any], Counter[str]]:
                batch, before = numbered
                batches, reviews = scorer.answer(batch, texts_of(batch, fields), fields, before)
                encoded = map(writer.encode, batches)
                return chain(list(islice(encoded, 1)), encoded), _outcomes(reviews)

            # A second stage takes the rows in order, so that a limit on calls always falls in one place.
            in_order = scorer.deferrals and scorer.deferrals.second
            workers = 1 if in_order else min(thread_count(threads), _MAX_THREADS)
            for pieces, outcomes in ordered_map(answer, _numbered(table.batches), workers):
                for piece in pieces:
                    writer.write(piece)
                tally.rows += outcomes.total()
                tally.outcomes += outcomes
            tally.guarded_cells = writer.guarded_cells
