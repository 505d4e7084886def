"""Opening any input as a Source."""

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from tenor.errors import TableError
from tenor.tables.delimited import read_delimited
from tenor.tables.dialect import SAMPLE_BYTES, Layout, find_layout
from tenor.tables.formats import READABLE, format_of
from tenor.tables.json_rows import read_json
from tenor.tables.plain_text import read_folder, read_lines
from tenor.tables.source import Block, Reading, ReadOptions, Source
from tenor.tables.streams import utf8_chunks

_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_OTHER_ARCHIVES = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"%PDF-")
_MOST_ROWS = 1 << 15  # in a block, since our columns outweigh tiny rows
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*["{\]])')


def _is_table(layout: Layout, options: ReadOptions, from_file: bool) -> bool:
    """Whether text that came without a telling name has a header, or is just lines."""
    header = layout.header
    if options.text or options.delimiter or options.header_row:
        return True
    if len(header.names) == 1:
        return header.names_the_text and header.first_row == 1 and not from_file
    short = (
        all(len(name.split()) <= 3 for name in header.names) and header.has_names and header.first_row == 1
    )
    return header.names_the_text or (short and layout.fit == 1 and len(layout.rows) > 1)


def _read_text(chunks: Iterator[bytes], kind: str | None, options: ReadOptions, reading: Reading) -> Source:
    start = b""
    while len(start) < SAMPLE_BYTES and (chunk := next(chunks, None)) is not None:
        start += chunk
    if not start.strip() and kind != "lines":
        raise TableError("The file is empty.")
    if kind in ("json", "jsonl") or (kind is None and _JSON.match(start)):
        return read_json(chain([start], chunks), options, reading)
    if options.format != "lines" and start.strip():
        layout = find_layout(start, options)
        if kind in ("csv", "tsv") or _is_table(layout, options, from_file=kind == "lines"):
            return read_delimited(start, chunks, layout, options, reading)
    return read_lines(chain([start], chunks))


def _tracked(chunks: Iterator[bytes], file: IO[bytes], reading: Reading) -> Iterator[bytes]:
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    for chunk in chunks:
        reading.share_done = file.tell() / size if size else None
        yield chunk


def _open(path: Path | None, options: ReadOptions, reading: Reading, stack: ExitStack) -> Source:
    if path and path.is_dir():
        return read_folder(path, options, reading)
    file = cast(io.BufferedReader, stack.enter_context(path.open("rb")) if path else sys.stdin.buffer)
    stream = cast(io.BufferedReader, gzip.open(file)) if file.peek(2).startswith(_GZIP) else file  # noqa: SIM115
    magic, kind = stream.peek(8), options.format or (format_of(path) if path else None)
    if magic.startswith(_OLD_EXCEL):
        raise TableError(
            "This is an old .xls workbook, or one with a password. Save it as a plain .xlsx or CSV."
        )
    if magic.startswith(_OTHER_ARCHIVES):
        raise TableError(
            "This is a PDF or an archive other than gzip. Unpack it, or export the reviews as a table."
        )
    kind = "xlsx" if magic.startswith(_ZIP) else "parquet" if magic.startswith(_PARQUET) else kind
    if kind not in ("xlsx", "parquet"):
        chunks = utf8_chunks(stream, options.encoding, reading.notes)
        return _read_text(_tracked(chunks, file, reading), kind, options, reading)

    whole: IO[bytes] = stream
    if stream is not file or not file.seekable():  # both formats keep their index at the end
        whole = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, whole)
    # Imported late, because each adds a tenth of a second to every start.
    if kind == "xlsx":
        from tenor.tables.excel import read_excel

        return read_excel(whole, options, reading)
    from tenor.tables.parquet import read_parquet

    return read_parquet(whole, reading)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise TableError(f"{name}: {error}") from error
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        cause = (
            getattr(error, "strerror", None) or f"it is damaged or in another format ({str(error).strip()})"
        )
        raise TableError(f"Cannot read {getattr(error, 'filename', None) or name}: {cause}.") from error


def _checked(options: ReadOptions) -> None:
    if options.format not in (None, *READABLE):
        raise TableError(f"Unknown format {options.format!r}. Choose from {', '.join(READABLE)}.")
    try:
        "".encode(options.encoding or "utf-8")
    except LookupError as error:
        raise TableError(f"Unknown encoding {options.encoding!r}. Try utf-8, utf-16 or cp1252.") from error


@contextmanager
def open_table(path: Path | None, options: ReadOptions, reading: Reading) -> Iterator[Source]:
    """The table in a file, a folder or, without a path, standard input. No block is empty."""
    _checked(options)
    name = str(path or "standard input")

    def explained(blocks: Iterator[Block]) -> Iterator[Block]:
        with _explained(name):
            for block in filter(None, blocks):
                for start in range(0, len(block[0]), _MOST_ROWS):
                    yield [column[start : start + _MOST_ROWS] for column in block]

    with ExitStack() as stack:
        with _explained(name):
            source = _open(path, options, reading, stack)
        yield Source(source.schema, explained(source.blocks))
