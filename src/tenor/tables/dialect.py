"""Working out how a delimited file is laid out, from its first rows."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

from tenor.errors import TableError
from tenor.tables.header import SAMPLE_ROWS, Header, extent, find_header
from tenor.tables.source import MAX_ROW_BYTES, ReadOptions

# Stands in where a file has one column, so that its commas are text.
NO_DELIMITER = "\x1f"
_SAMPLE_BYTES = 1 << 18


class Layout(NamedTuple):
    delimiter: str
    spaced: bool  # a space follows each delimiter
    header: Header
    rows: list[list[str]]
    data_start: int  # a byte offset
    fit: float  # the share of rows that are as wide as the header


def _try(text: str, delimiter: str, options: ReadOptions, spaced: bool = False) -> Layout:
    stream = io.StringIO(text, newline="")
    rows, ends = [], [0]
    for row in islice(
        csv.reader(stream, delimiter=delimiter, skipinitialspace=spaced),
        SAMPLE_ROWS + (options.header_row or 0),
    ):
        rows.append(row)
        ends.append(stream.tell())
    header = find_header(rows, options)
    names = header.names
    if not spaced and len(names) > 1 and all(name.startswith(" ") for name in names[1:]):
        return _try(text, delimiter, options, spaced=True)
    data = [row for row in rows[header.first_row :] if extent(row)]
    fit = (
        sum(extent(row) <= len(names) <= len(row) or extent(row) == extent(names) for row in data) / len(data)
        if data
        else 1.0
    )
    return Layout(delimiter, spaced, header, rows, len(text[: ends[header.first_row]].encode()), fit)


def _merit(layout: Layout) -> tuple[bool, bool, bool, float, int]:
    header, split = layout.header, len(layout.header.names) > 1
    # Prose has commas too, but a space follows them and their number varies.
    convincing = split and layout.fit > 0.5 and (header.names_the_text or not layout.spaced)
    whole = layout.delimiter == NO_DELIMITER
    return header.names_the_text and (convincing or whole), convincing, whole, layout.fit, -header.first_row


def find_layout(start: bytes, options: ReadOptions) -> Layout:
    """`start` is the beginning of the file, as UTF-8."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
    text = start[:_SAMPLE_BYTES].decode(errors="ignore")
    declared = re.match(r'"?sep=([^\w"\s]|\t)"?\s*[\r\n]', text)  # Excel's hint, which is then a title row
    delimiter = options.delimiter or (declared and declared[1])
    if delimiter is None:
        return max(
            (_try(text, delimiter, options) for delimiter in (",", "\t", ";", "|", NO_DELIMITER)), key=_merit
        )
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise TableError(f"The delimiter must be one ASCII character or 'tab', not {delimiter!r}.")
    return _try(text, delimiter, options)
