"""Reading plain text: a review on each line, or in each file of a folder."""

from collections.abc import Iterator

import pyarrow as pa

from tenor._utils.arrow import strings
from tenor.errors import TableError
from tenor.tables.encoding import utf8_chunks
from tenor.tables.inputs import Member
from tenor.tables.stream import (
    BATCH_BYTES,
    MAX_ROW_BYTES,
    ColumnBatch,
    ReadOptions,
    ReadStatus,
    TableStream,
    string_schema,
)


def _lines(chunks: Iterator[bytes]) -> Iterator[ColumnBatch]:
    data = b""
    for chunk in chunks:
        # The last chunk waits, so that blank lines at the end are no rows.
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        yield [strings(data[:end].splitlines())]
        if len(data) - end > MAX_ROW_BYTES:
            raise TableError("A line is over 100 MB. Each line should be one review.")
        data = data[end:] + chunk
    lines = data.splitlines()
    while lines and not lines[-1].strip():
        lines.pop()
    yield [strings(lines)]


def read_lines(chunks: Iterator[bytes]) -> TableStream:
    return TableStream(string_schema(["text"]), _lines(chunks))


def _file_text(member: Member, options: ReadOptions, status: ReadStatus) -> bytes:
    own, chunks = ReadStatus(), list[bytes]()
    try:
        with member.open() as file:
            for chunk in utf8_chunks(file, options.encoding, own):
                chunks.append(chunk)
                if sum(map(len, chunks)) > MAX_ROW_BYTES:
                    raise TableError("It is over 100 MB. Each file should be one review.")
    except TableError as error:
        raise TableError(f"{member.name}: {error}") from error
    status.bad_bytes += own.bad_bytes
    return b"".join(chunks)


def _files(members: list[Member], options: ReadOptions, status: ReadStatus) -> Iterator[ColumnBatch]:
    rows, size = [], 0
    for done, member in enumerate(members, 1):
        rows.append(
            (member.name, member.name.rpartition("/")[0] or None, _file_text(member, options, status))
        )
        size += len(rows[-1][2])
        if size > BATCH_BYTES or done == len(members):
            status.fraction_done = done / len(members)
            yield [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
            rows, size = [], 0


def read_text_files(members: list[Member], options: ReadOptions, status: ReadStatus) -> TableStream:
    """Each file is a review, and the folder that it lies in is its label."""
    return TableStream(string_schema(["file", "label", "text"]), _files(members, options, status))
