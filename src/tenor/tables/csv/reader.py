"""Reading CSV and TSV.

Python's csv module says what a file means, since it can be strict about quotes and easy about short
rows. Arrow is ten times faster, so it reads each batch on which the two are sure to agree.
"""

import codecs
import contextlib
import csv
import io
from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tenor._jit.simd import WINDOW
from tenor._utils.arrays import Array
from tenor._utils.arrow import flags_of, number_array, strings
from tenor.errors import TableError
from tenor.tables.csv.dialect import SAMPLE_BYTES, Layout
from tenor.tables.csv.kernels import sound_rows
from tenor.tables.csv.rulers import without_footer, without_ruler
from tenor.tables.csv.short_rows import ShortRows
from tenor.tables.encoding import count_byte, count_lines
from tenor.tables.header import check_order, describe_or_ask
from tenor.tables.rows import extent
from tenor.tables.stream import (
    MAX_ROW_BYTES,
    MAX_ROW_VALUES,
    ColumnBatch,
    ReadOptions,
    ReadStatus,
    TableStream,
    check_width,
    columns_of,
    string_schema,
)
from tenor.text.batches import to_texts

_STANDARD: dict[str, Any] = {}
_BACKSLASHES: dict[str, Any] = {"escapechar": "\\"}  # as Spark and MySQL write
_UNQUOTED: dict[str, Any] = {"quoting": csv.QUOTE_NONE}

# Short and blank rows are padded, so under a wide header a small batch can hold very many cells.
_MAX_CELLS = 2_000_000


class _Parser:
    """Parses the whole rows at the front of a buffer, and says how many bytes they took."""

    def __init__(self, layout: Layout, line: int, status: ReadStatus) -> None:
        self.delimiter, self.spaced, self.width = layout.delimiter, layout.spaced, len(layout.header.names)
        self.names, self.line, self.status = layout.header.names, line, status
        self.is_full = False  # the last batch ended before its rows did
        self.quoting = _STANDARD
        self.short_rows = ShortRows.from_sample(layout.data, self.width)
        # Commas and semicolons are too common in prose for such files to go without quoting.
        self.may_be_unquoted = self.delimiter not in ",;" and self.width > 1

    def _has_stray_quotes(self, data: bytes) -> bool:
        """Whether a quote is left open at the end of a line although each line is a whole row."""
        separator = self.delimiter.encode()
        if not self.may_be_unquoted or not (separator + b'"' in data or b'\n"' in data or data[:1] == b'"'):
            return False
        lines = [line for line in data[: data.rfind(b"\n") + 1].splitlines() if line]
        whole = all(line.count(separator) == self.width - 1 for line in lines)
        return whole and any(line.count(b'"') % 2 and separator + b'"' in separator + line for line in lines)

    def _with_arrow(self, data: bytes, last: bool) -> tuple[ColumnBatch, int] | None:
        size = sound_rows(np.frombuffer(data.ljust(WINDOW), np.uint8), len(data), ord(self.delimiter))
        if size < 0 or (last and size < len(data)) or data.startswith(codecs.BOM_UTF8):
            return None
        if size == 0:
            return [], 0
        if self.width > 16:
            lines = max(count_byte(data, end, size) for end in b"\r\n")
            if lines * self.width > size + _MAX_CELLS:
                return None
        names = [str(index) for index in range(self.width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)[:size]),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=size + 1, column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=string_schema(names)),
            )
        except pa.ArrowInvalid:
            return None
        self.short_rows.add_whole()
        self.line += count_lines(data, size)
        return columns_of(table), size

    def _with_python(self, data: bytes, last: bool, quoting: dict[str, Any]) -> tuple[ColumnBatch, int]:
        text = (data if last else data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]).decode()
        stream = io.StringIO(text, newline="")
        reader = csv.reader(
            stream, delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True, **quoting
        )
        rows, blanks, done, line = [], 0, 0, self.line
        short_rows = copy(self.short_rows)  # the same bytes may be parsed again with other quoting
        try:
            for row in reader:
                cut_short = quoting is _UNQUOTED and len(row) < self.width and extent(row)
                if cut_short or (len(row) > self.width and extent(row) > self.width):
                    raise TableError(
                        f"Line {line:,} has {len(row)} cells but the header has {self.width}. "
                        f"Quote a cell that holds {self.delimiter!r}, or check --delimiter and --header-row."
                    )
                if len(row) < self.width:
                    short_rows.add_short(row, line)
                elif (short_rows.open_cells or short_rows.stray_line) and extent(row):
                    short_rows.add_whole()
                if row or self.width == 1:
                    rows.append(row if len(row) == self.width else (row + [""] * self.width)[: self.width])
                else:
                    blanks += 1
                done, line = stream.tell(), self.line + reader.line_num
                if len(rows) * self.width > _MAX_CELLS:
                    self.is_full = True
                    break
        except csv.Error as error:
            if last or "end of data" not in str(error):
                raise TableError(
                    f"The row at line {line:,} has a quotation mark out of place, so its end is unclear. "
                    'Close the quoted cell, and write "" for a mark inside it.'
                ) from error
        self.status.blank_rows += blanks
        self.line, self.short_rows = line, short_rows
        columns = list(zip(*rows, strict=True)) or [()] * self.width
        return [pa.array(cells, pa.string()) for cells in columns], len(text[:done].encode())

    def parse(self, data: bytes, last: bool) -> tuple[ColumnBatch, int]:
        self.is_full = False
        if len(data) > MAX_ROW_VALUES and count_byte(data, ord(self.delimiter)) > MAX_ROW_VALUES:
            raise TableError(f"The row at line {self.line:,} has over 10 million separators.")
        if self.quoting is _STANDARD and self._has_stray_quotes(data):
            self.quoting = _UNQUOTED
        if self.quoting is _STANDARD and not self.spaced and (parsed := self._with_arrow(data, last)):
            return parsed
        try:
            return self._with_python(data, last, self.quoting)
        except TableError:
            for quoting, possible in ((_BACKSLASHES, b'\\"' in data), (_UNQUOTED, self.may_be_unquoted)):
                if possible and self.quoting is _STANDARD:
                    with contextlib.suppress(TableError):
                        parsed, self.quoting = self._with_python(data, last, quoting), quoting
                        return parsed
            raise


def _in_every_cell(matches: Iterator[Array]) -> Array:
    """The rows that match in each column. One column usually settles it."""
    rows = next(matches)
    while rows.any() and (column_matches := next(matches, None)) is not None:
        rows = rows & column_matches
    return rows


def _drop_rows(batch: ColumnBatch, matches: Iterator[Array]) -> tuple[ColumnBatch, int]:
    """Without the rows in which every cell matches, and their number."""
    if not (dropped := _in_every_cell(matches)).any():
        return batch, 0
    return [pc.filter(column, number_array(~dropped)) for column in batch], int(dropped.sum())


def _is_blank(column: pa.Array) -> Array:
    blank: Array = flags_of(pc.ascii_is_space(column)) | (np.diff(to_texts(column).offsets) == 0)
    return blank


def _spellings(names: list[str]) -> pa.Array:
    """Exports that were joined end to end repeat their header, with its byte-order mark."""
    return strings([mark + name.encode() for name in names for mark in (b"", codecs.BOM_UTF8)])


def _without_headers(batch: ColumnBatch, names: list[str], any_name: pa.Array) -> tuple[ColumnBatch, int]:
    """Without the repeats of the header, and their number."""
    suspects = _in_every_cell(flags_of(pc.is_in(column, any_name)) for column in batch)
    if not suspects.any():
        return batch, 0
    for row in set(zip(*(pc.filter(own, number_array(suspects)).to_pylist() for own in batch), strict=True)):
        check_order([cell.removeprefix("\ufeff") for cell in row], names)
    pairs = zip(batch, names, strict=True)
    return _drop_rows(batch, (flags_of(pc.is_in(column, _spellings([name]))) for column, name in pairs))


def _batches(
    data: bytes, chunks: Iterator[bytes], parser: _Parser, status: ReadStatus
) -> Iterator[ColumnBatch]:
    following: bytes | None = b""
    left_over, any_name = 0, _spellings([*parser.names, ""])
    while following is not None or parser.is_full:
        if not parser.is_full:
            data, following = data + (following or b""), next(chunks, None)
            if following is None:
                data = data.rstrip(b"\r\n")
                if parser.width > 1 and len(table := without_footer(data)) < len(data):
                    status.notes.append("Left out the ruler or the count of rows under the table.")
                    data = table
                data += b"\n" if data else b""
            elif data.endswith(b"\r") or len(data) < 2 * left_over:  # half a line end, or a long row
                continue
        batch, size = parser.parse(data, following is None)
        data = data[size:]
        left_over = min(len(data), MAX_ROW_BYTES // 2)
        if len(data) > MAX_ROW_BYTES:
            raise TableError(
                f"The row at line {parser.line:,} is over 100 MB. Does it leave a quotation mark open?"
            )
        if parser.width > 1 and batch:  # in a single column, a blank row is a review with no text
            batch, blanks = _drop_rows(batch, map(_is_blank, batch))
            batch, headers = _without_headers(batch, parser.names, any_name)
            status.blank_rows += blanks
            status.repeated_headers += headers
        yield batch
    if padded := parser.short_rows.count:
        status.notes.append(f"Padded the rows that have fewer cells than the header: {padded:,}.")


def read_delimited(
    start: bytes, chunks: Iterator[bytes], layout: Layout, options: ReadOptions, status: ReadStatus
) -> TableStream:
    header = layout.header
    check_width(len(header.names))
    if layout.data_start > SAMPLE_BYTES - 4:
        raise TableError("The header is over 256 kB. If the first row is data, give --header-row 0.")
    status.notes += describe_or_ask(header, layout.rows, options)
    data = start[layout.data_start :]
    data = without_ruler(data) if len(header.names) > 1 else data
    parser = _Parser(layout, 1 + count_lines(start, len(start) - len(data)), status)
    batches = _batches(data, chunks, parser, status)
    return TableStream(string_schema(header.names), batches, questions=header.questions)
