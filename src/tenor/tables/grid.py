"""A table given as rows of typed cells, whose header is among them: a sheet, or JSON's lists of lists."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice, zip_longest
from typing import Any

from tenor.tables.cells import cell_text
from tenor.tables.header import TOP_ROWS, check_order, describe_or_ask, find_header
from tenor.tables.rows import extent
from tenor.tables.spool import Spool
from tenor.tables.stream import BATCH_BYTES, BATCH_CELLS, ReadOptions, ReadStatus, TableStream


def top_texts(rows: Iterable[Sequence[Any]]) -> list[list[str]]:
    texts = ([cell_text(cell) or "" for cell in row] for row in rows)
    return [row[: extent(row)] for row in texts]


def _batches(rows: Iterable[list[Any]], header: list[Any], status: ReadStatus) -> Iterator[list[list[Any]]]:
    batch, size, cells, blanks = list[list[Any]](), 0, 0, 0
    for row in rows:
        if not any(cell.strip() if type(cell) is str else cell is not None for cell in row):
            blanks += 1
            continue
        if len(header) > 1 and row == header:
            status.repeated_headers += 1
            continue
        if row[0] in header:
            check_order(row, header)
        if len(header) == 1:  # in a single column, a blank row is a review with no text
            batch += [[None]] * blanks
        else:
            status.blank_rows += blanks
        batch.append(row)
        blanks, cells = 0, max(cells, len(row), len(header))
        size += sum([len(cell) for cell in row if type(cell) is str])
        if size > BATCH_BYTES or cells * len(batch) > BATCH_CELLS:
            yield batch
            batch, size, cells = [], 0, 0
    if batch:
        yield batch


def read_grid(
    rows: Iterator[list[Any]], options: ReadOptions, status: ReadStatus, stack: ExitStack
) -> TableStream:
    top = list(islice(rows, TOP_ROWS + (options.header_row or 0)))
    texts = top_texts(top)
    header = find_header(texts, options)
    status.notes += describe_or_ask(header, texts, options)
    names, spool = header.names, Spool(stack, range(len(header.names)))
    for batch in _batches(chain(top[header.data_start :], rows), names, status):
        columns = zip_longest(*batch, names)  # `names` makes them as many as the header's
        spool.add({index: list(cells[:-1]) for index, cells in enumerate(columns)}, len(batch))
    table = spool.table(lambda index: names[index] if index < len(names) else "", status)
    table.questions = header.questions
    return table
