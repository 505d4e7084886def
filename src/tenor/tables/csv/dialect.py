"""Working out how a delimited file is laid out, from its first rows."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

from tenor.errors import TableError
from tenor.tables.csv.rulers import is_ruler
from tenor.tables.header import SAMPLE_ROWS, TOP_ROWS, Header, find_header
from tenor.tables.rows import cells_over_numbers, extent
from tenor.tables.stream import MAX_COLUMNS, MAX_HEADER_ROW, MAX_ROW_BYTES, ReadOptions

# Stands in where a file has one column, so that its commas are text.
NO_DELIMITER = "\x1f"
SAMPLE_BYTES = 1 << 18
# Tabs and Hive's Ctrl-A are no part of prose, as the others may be.
_DELIMITERS, _CONTROLS = ",\t;|\x01", "\t\x01"


class Layout(NamedTuple):
    delimiter: str
    spaced: bool  # a space follows each delimiter
    header: Header
    rows: list[list[str]]
    data: list[list[str]]  # the first rows below the header
    data_start: int  # a byte offset
    fit: float  # the share of `data` that is as wide as the header

    @property
    def has_numbers(self) -> bool:
        return bool(cells_over_numbers(self.header.names, self.data))


def _try(
    text: str, delimiter: str, options: ReadOptions, top_rows: int = TOP_ROWS, spaced: bool = False
) -> Layout:
    stream, rows, ends = io.StringIO(text, newline=""), [], [0]
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=spaced)
    for row in islice(reader, top_rows + (options.header_row or 0)):
        rows.append([] if delimiter != NO_DELIMITER and is_ruler(row) else row[: MAX_COLUMNS + 1])
        ends.append(stream.tell())
    header = find_header(rows, options)
    names, data = header.names, [row for row in rows[header.data_start :][:SAMPLE_ROWS] if extent(row)]
    # Later cells would not do: until the spaces are skipped, a quoted one is cut up.
    seconds = [*names[1:], *(row[1] for row in data[:1] if len(row) > 1)] if header.row else []
    if not spaced and len(names) > 1 and seconds and all(cell.startswith(" ") for cell in seconds):
        return _try(text, delimiter, options, top_rows, spaced=True)
    fitting = sum(extent(row) <= len(names) <= len(row) or extent(row) == extent(names) for row in data)
    start = len(text[: ends[header.data_start]].encode())
    return Layout(delimiter, spaced, header, rows, data, start, fitting / len(data) if data else 1.0)


def _merit(layout: Layout) -> tuple[int, float, int]:
    header = layout.header
    if len(header.names) == 1:
        rank = (3 if header.names_the_text else 1) if layout.delimiter == NO_DELIMITER else 0
    elif header.names_the_text:
        rank = 5 if layout.fit > 0.5 or header.row == 1 else 0
    else:  # prose has commas too, but their number varies and a space follows them
        prose = layout.delimiter in ",;" and all(
            cell.startswith(" ") for row in layout.data or layout.rows for cell in row[1:]
        )
        rank = 2 if layout.fit > 0.5 and not prose and not (layout.spaced and layout.fit < 1) else 0
        split = sum(sum(map(bool, row)) > 1 for row in layout.data)
        if layout.delimiter in _CONTROLS and split > 0.9 * len(layout.data):  # though its rows are ragged
            rank = 2
        # A title such as "Reviews" is no header if a whole table lies under it.
        is_headed = header.is_certain and not layout.spaced
        if rank and layout.fit > 0.9 and layout.data and (is_headed or layout.has_numbers):
            rank = 4
    return rank, layout.fit, -header.row


def find_layout(start: bytes, options: ReadOptions) -> Layout:
    """`start` is the beginning of the file, as UTF-8."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
    text = start[:SAMPLE_BYTES].decode(errors="ignore")
    if len(start) >= SAMPLE_BYTES and not text.strip(",;|\t\r\n "):
        raise TableError("The first 256 kB hold nothing but separators.")
    declared = re.match(r'"?sep=([^\w"\s]|\t)"?\s*[\r\n]', text)  # Excel's hint, which is then a title row
    delimiter = options.delimiter or (declared and declared[1])
    if delimiter is None:
        possible = [mark for mark in _DELIMITERS if mark in text]
        best = max((_try(text, mark, options) for mark in (*possible, NO_DELIMITER)), key=_merit)
        if best.delimiter == NO_DELIMITER and len(best.rows) == TOP_ROWS:  # they may all be titles
            further = (_try(text, mark, options, MAX_HEADER_ROW) for mark in possible)
            return max([best, *(own for own in further if own.header.row > TOP_ROWS)], key=_merit)
        return best
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise TableError(f"The delimiter must be one ASCII character or 'tab', not {delimiter!r}.")
    return _try(text, delimiter, options)
