"""Reading a table of labelled reviews, and writing its rows back with answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyarrow as pa

from tenor.score_blocks import joined_text
from tenor.score_file import output_schema, text_columns
from tenor.tables.cells import as_strings
from tenor.tables.columns import find_label, listed
from tenor.tables.reading import open_table
from tenor.tables.source import Block, Reading, ReadOptions, columns_of
from tenor.tables.writing import Target, open_writer
from tenor.text.batches import text_list


@dataclass
class LabelledFile:
    texts: list[str]
    labels: pa.ChunkedArray
    schema: pa.Schema
    blocks: list[Block]  # empty unless the rows were kept


def read_labelled(
    path: Path | None, options: ReadOptions, label: str | Literal[False] | None, reading: Reading, keep: bool
) -> LabelledFile:
    """`label` names the labels' column. With None it is found, and with False there is none."""
    with open_table(path, options, reading) as source:
        names = source.schema.names
        label_place = None if label is False else find_label(names, label)
        places = text_columns(source, options, label_place)
        labelled = "" if label_place is None else f" and the labels in {listed([names[label_place]])}"
        reading.notes.append(f"Read the text in {listed(names[place] for place in places)}{labelled}.")
        texts, labels, blocks = [], [], []
        for block in source.blocks:
            texts += text_list(joined_text(block, places))
            labels += [] if label_place is None else [as_strings(block[label_place])]
            blocks += [block] * keep
        return LabelledFile(texts, pa.chunked_array(labels, pa.string()), source.schema, blocks)


def write_answers(file: LabelledFile, answers: pa.Table, target: Target, reading: Reading) -> None:
    schema = output_schema(file.schema, range(len(file.schema)), answers.schema, reading)
    with open_writer(target, schema) as writer:
        before = 0
        for block in file.blocks:
            writer.write(writer.encode([*block, *columns_of(answers.slice(before, len(block[0])))]))
            before += len(block[0])
