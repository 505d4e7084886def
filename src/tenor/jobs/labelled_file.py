"""Reading a table of labelled reviews, and writing its rows back with answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyarrow as pa

from tenor.jobs.file_texts import find_text, texts_of
from tenor.jobs.score_file import output_schema
from tenor.tables.columns import FieldFinder
from tenor.tables.names import listed
from tenor.tables.open_input import open_table
from tenor.tables.open_output import OutputTarget, open_writer
from tenor.tables.stream import ColumnBatch, ReadOptions, ReadStatus, columns_of
from tenor.text.batches import text_list


@dataclass
class LabelledFile:
    texts: list[str]
    labels: pa.ChunkedArray
    schema: pa.Schema
    batches: list[ColumnBatch]  # empty unless the rows were kept


def read_labelled(
    paths: Sequence[Path],
    options: ReadOptions,
    label: str | Literal[False] | None,
    status: ReadStatus,
    keep: bool,
) -> LabelledFile:
    """`label` names the labels' column. With None it is found, and with False there is none."""
    with open_table(paths, options, status) as table:
        finder = FieldFinder(table)
        label_fields = [] if label is False else [finder.label(label)]
        fields = find_text(finder, options, label_fields)
        labelled = "".join(f" and the labels in {listed([own.name])}" for own in label_fields)
        status.notes.append(f"Read the text in {listed(own.name for own in fields)}{labelled}.")
        texts, labels, batches = [], [], []
        for batch in table.batches:
            texts += text_list(texts_of(batch, fields))
            labels += [own.texts(batch) for own in label_fields]
            if keep:
                batches.append(batch)
        return LabelledFile(texts, pa.chunked_array(labels, pa.string()), table.schema, batches)


def write_answers(file: LabelledFile, answers: pa.Table, target: OutputTarget, status: ReadStatus) -> None:
    schema = output_schema(file.schema, list(file.schema), answers.schema, status)
    with open_writer(target, schema) as writer:
        before = 0
        for batch in file.batches:
            writer.write(writer.encode([*batch, *columns_of(answers.slice(before, len(batch[0])))]))
            before += len(batch[0])
