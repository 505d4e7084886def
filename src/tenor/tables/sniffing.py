"""Telling JSON, delimited text and plain lines apart, by a file's name and by how it starts."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain

from tenor.errors import EmptyTableError, TableError
from tenor.tables.csv.dialect import SAMPLE_BYTES, Layout, find_layout
from tenor.tables.csv.reader import read_delimited
from tenor.tables.lines import read_lines
from tenor.tables.records import why_not_lines
from tenor.tables.stream import ReadOptions, ReadStatus, TableStream

_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*["{\[\]])')
# Reviews may hold tags too, but only those of running text.
_MARKUP = re.compile(
    rb"""\s* (?: <(?:\?xml|!doctype|!--) | mime-version: | \{\\rtf
        | <(?!(?:p|b|i|u|a|br|em|strong|span|div|font|ul|ol|li)\b) [a-z][^<>]*> \s* <[a-z]
        | (?:<.{0,2000}? | [^"<,;\t]{0,500}) <table\b[^<>]*> \s* <[tc] )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def is_clearly_a_table(start: bytes, options: ReadOptions) -> bool:
    """Whether text is plainly a table, and not one review."""
    if why_not_lines(start):
        return True
    with suppress(TableError):
        layout = find_layout(start, options)
        is_headed = len(layout.header.names) > 1 and layout.header.is_certain
        is_plain = layout.header.names_the_text or layout.has_numbers
        return is_headed and is_plain and bool(layout.data) and layout.fit > 0.9
    return False


def _is_table(layout: Layout, options: ReadOptions, from_file: bool) -> bool:
    """Whether text that came under a name that gives no format has a header, or is just lines."""
    header = layout.header
    if options.text or options.delimiter or options.header_row:
        return True
    if len(header.names) == 1:
        return header.names_the_text and header.row == 1 and not from_file
    is_short = all(len(name.split()) <= 3 for name in header.names)
    is_headed = header.row == 1 and header.is_certain and (is_short or not layout.spaced)
    is_regular = layout.fit == 1 and len(layout.rows) > 1
    return header.names_the_text or (is_regular and (is_headed or layout.has_numbers))


def read_text(
    chunks: Iterator[bytes], kind: str | None, options: ReadOptions, status: ReadStatus, stack: ExitStack
) -> TableStream:
    """`kind` is the format that the user or the file's name gave, if any."""
    start = b""
    while len(start) < SAMPLE_BYTES and (chunk := next(chunks, None)) is not None:
        start += chunk
    if not start.strip() and kind != "lines":
        raise EmptyTableError
    if options.format is None and _MARKUP.match(start):
        raise TableError(
            "This is a web page or an XML document, whatever its name. "
            "Open it in a spreadsheet and save it as XLSX or CSV."
        )
    # A line of reviews, or a CSV header, may start with a bracket too; but not with a key and a colon.
    is_json = _JSON.match(start) and (kind is None or re.match(rb'[\s\[]*\{\s*"[^"]*"\s*:', start))
    if kind in ("json", "jsonl") or (is_json and options.format is None):
        from tenor.tables.json.reader import read_json  # late, as other formats need not wait for it

        return read_json(start, chunks, options, status, stack)
    if options.format != "lines" and start.strip():
        layout = find_layout(start, options)
        is_table = kind in ("csv", "tsv") or _is_table(layout, options, from_file=kind == "lines")
        is_one_cell = not is_table or (len(layout.header.names) == 1 and not layout.header.names_the_text)
        if is_one_cell and not (options.format or options.delimiter) and (cause := why_not_lines(start)):
            raise TableError(cause)
        if is_table:
            return read_delimited(start, chunks, layout, options, status)
    return read_lines(chain([start], chunks))
