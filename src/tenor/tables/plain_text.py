"""Reading plain text: a review on each line, or in each file of a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from tenor.arrays import strings
from tenor.errors import TableError
from tenor.tables.source import BLOCK_BYTES, MAX_ROW_BYTES, Block, Reading, ReadOptions, Source, string_schema
from tenor.tables.streams import utf8_chunks


def _lines(chunks: Iterator[bytes]) -> Iterator[Block]:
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


def read_lines(chunks: Iterator[bytes]) -> Source:
    return Source(string_schema(["text"]), _lines(chunks))


def _file_text(path: Path, options: ReadOptions) -> bytes:
    if path.stat().st_size > MAX_ROW_BYTES:
        raise TableError(f"{path} is over 100 MB. Each file should be one review.")
    try:
        with path.open("rb") as file:
            return b"".join(utf8_chunks(file, options.encoding, []))
    except TableError as error:
        raise TableError(f"{path}: {error}") from error


def _files(folder: Path, names: list[str], options: ReadOptions, reading: Reading) -> Iterator[Block]:
    rows, size = [], 0
    for done, name in enumerate(names, 1):
        shown = os.fsencode(name).decode(errors="backslashreplace")
        rows.append((shown, shown.rpartition("/")[0] or None, _file_text(folder / name, options)))
        size += len(rows[-1][2])
        if size > BLOCK_BYTES or done == len(names):
            reading.share_done = done / len(names)
            yield [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
            rows, size = [], 0


def _refuse(error: OSError) -> None:
    raise error


def read_folder(folder: Path, options: ReadOptions, reading: Reading) -> Source:
    """Each .txt file is a review, and the folder that it lies in is its label."""
    found = []
    for parent, folders, files in os.walk(folder, onerror=_refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        inside = Path(parent).relative_to(folder)
        found += [(inside / name).as_posix() for name in files if not name.startswith(".")]
    names = sorted(name for name in found if name.lower().endswith(".txt"))
    if not names:
        raise TableError(
            "The folder holds no .txt files. Name one file, or a folder of text files for each label."
        )
    if len(found) > len(names):
        reading.notes.append(f"Left out the files that do not end in .txt: {len(found) - len(names):,}.")
    return Source(string_schema(["file", "label", "text"]), _files(folder, names, options, reading))
