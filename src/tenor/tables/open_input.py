"""Opening any input as a TableStream."""

import gzip
import io
import lzma
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, cast
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from tenor.errors import NO_SPACE, EmptyTableError, TableError, no_scratch_space
from tenor.tables.combined import combine
from tenor.tables.encoding import utf8_chunks
from tenor.tables.formats import READABLE, TEXT_TABLES, format_of
from tenor.tables.inputs import (
    STANDARD_INPUT,
    Contents,
    Member,
    archive_members,
    choose_members,
    file_member,
    folder_members,
)
from tenor.tables.lines import read_text_files
from tenor.tables.sniffing import is_clearly_a_table, read_text
from tenor.tables.spool import TOO_DEEP
from tenor.tables.stream import ColumnBatch, ReadOptions, ReadStatus, TableStream, string_schema

_GZIP, _PARQUET, _XLS = b"\x1f\x8b", b"PAR1", b"\xd0\xcf\x11\xe0"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")  # the second is an empty one
_OTHER_ARCHIVES = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a", b"%PDF-")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# What gzip, zipfile and Arrow raise for a damaged file.
_DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    BadZipFile,
    NotImplementedError,
    UnicodeError,
    pa.ArrowException,
)
_MAX_ROWS = 1 << 15  # in a batch, since our columns outweigh tiny rows


def _tracked(chunks: Iterator[bytes], file: IO[bytes], size: int, status: ReadStatus) -> Iterator[bytes]:
    for chunk in chunks:
        status.fraction_done = file.tell() / size if size else None
        yield chunk


def _read_archive(
    archive: ZipFile, options: ReadOptions, status: ReadStatus, stack: ExitStack
) -> TableStream:
    members = archive_members(archive)
    if any(member.name in ("[Content_Types].xml", "Index/Document.iwa") for member in members):
        raise TableError("This is a document, and not a workbook that tenor reads. Export it as XLSX or CSV.")
    contents = Contents(members, False, 0) if len(members) == 1 else choose_members(members, options)
    if len(contents.members) > 1 or contents.are_reviews:
        return _read_contents(contents, options, status, stack, is_packed=True)
    if contents.left_out:
        status.notes.append(f"Read {contents.members[0].name!r}, the only table in the archive.")
    return _read_file(contents.members[0], options, status, stack, is_packed=True)


def _read_file(
    member: Member, options: ReadOptions, status: ReadStatus, stack: ExitStack, is_packed: bool = False
) -> TableStream:
    file = cast(io.BufferedReader, stack.enter_context(member.open()))
    stream = cast(io.BufferedReader, gzip.open(file)) if file.peek(2).startswith(_GZIP) else file  # noqa: SIM115
    magic, kind = stream.peek(8), options.format or format_of(PurePath(member.name))
    path = member.path if member.path and member.path.is_file() else None  # not a pipe
    if magic.startswith(_OTHER_ARCHIVES):
        raise TableError(
            "This is a PDF or an archive other than ZIP or gzip. Unpack it, or export the reviews as a table."
        )
    if not magic.startswith((*_ZIP, _XLS, _PARQUET)) and kind != "parquet":
        # Many an export called .xls is text.
        kind = kind if kind in (*TEXT_TABLES, "lines") else None
        chunks = utf8_chunks(stream, options.encoding, status)
        return read_text(
            _tracked(chunks, file, path.stat().st_size if path else 0, status), kind, options, status, stack
        )

    if stream is not file or path is None:  # these formats keep their index at the end
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
    if magic.startswith(_ZIP):
        archive = stack.enter_context(ZipFile(path))
        if _WORKBOOK_PARTS.isdisjoint(name.lower().replace("\\", "/") for name in archive.namelist()):
            if is_packed:
                raise TableError("This is an archive inside an archive. Unpack it first.")
            return _read_archive(archive, options, status, stack)
    # Imported late, because each would add to every start.
    if magic.startswith((*_ZIP, _XLS)):
        from tenor.tables.workbook.reader import read_workbook

        return read_workbook(path, options, status, stack)
    from tenor.tables.parquet import read_parquet

    return read_parquet(stack.enter_context(path.open("rb")), status)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise TableError(f"{name}: {error}" if name else str(error)) from error
    except RecursionError as error:
        raise TableError(f"{name}: A value is {TOO_DEEP}.") from error
    except (OSError, *_DAMAGE) as error:
        if getattr(error, "errno", None) in NO_SPACE:  # reading writes nothing but temporary files
            raise no_scratch_space(cast(OSError, error)) from error
        cause = (
            getattr(error, "strerror", None) or f"it is damaged or in another format ({str(error).strip()})"
        )
        raise TableError(f"Cannot read {getattr(error, 'filename', None) or name}: {cause}.") from error


def _explaining(table: TableStream, name: str) -> TableStream:
    def batches() -> Iterator[ColumnBatch]:
        with _explained(name):
            for batch in filter(None, table.batches):
                for start in range(0, len(batch[0]), _MAX_ROWS):
                    yield [column[start : start + _MAX_ROWS] for column in batch]

    return replace(table, batches=batches())


def _holds_a_table(member: Member, options: ReadOptions) -> bool:
    with _explained(member.name), member.open() as file:
        return is_clearly_a_table(next(utf8_chunks(file, options.encoding, ReadStatus()), b""), options)


def _read_contents(
    contents: Contents, options: ReadOptions, status: ReadStatus, stack: ExitStack, is_packed: bool = False
) -> TableStream:
    if contents.left_out:
        which = "do not end in .txt" if contents.are_reviews else "are not tables, or not of that format"
        status.notes.append(f"Left out the files that {which}: {contents.left_out:,}.")
    if contents.are_reviews and (options.format or not _holds_a_table(contents.members[0], options)):
        return read_text_files(contents.members, options, status)

    def tables() -> Iterator[tuple[str, TableStream]]:
        for member in contents.members:
            earlier = len(status.notes)
            with ExitStack() as own:
                with _explained(member.name):
                    try:
                        table = _read_file(member, options, status, own, is_packed)
                    except EmptyTableError:
                        table = TableStream(string_schema([]), iter([]))
                        status.notes.append("It is empty.")
                yield member.name, _explaining(table, member.name)
            status.notes[earlier:] = [f"{member.name}: {note}" for note in status.notes[earlier:]]

    table = combine(tables(), status, stack)
    status.notes.append(
        f"Files read: {len(contents.members):,}. The column {table.schema.names[0]!r} names each row's file."
    )
    return table


def contents_of(paths: Sequence[Path], options: ReadOptions) -> Contents:
    """The files to read, given files and folders."""
    members, left_out = dict[Path, Member](), 0
    for path in paths:
        found = [file_member(path, path.as_posix())]
        if path.is_dir():
            with _explained(str(path)):
                contents = choose_members(folder_members(path), options)
                if len(paths) == 1:
                    return contents
                if contents.are_reviews:
                    raise TableError("A folder of text files must be the only input.")
            found = [own._replace(name=f"{found[0].name}/{own.name}") for own in contents.members]
            left_out += contents.left_out
        members |= {cast(Path, own.path).resolve(): own for own in found}  # a file named twice counts once
    return Contents(list(members.values()), False, left_out)


def _checked(options: ReadOptions) -> None:
    if options.format not in (None, *READABLE):
        raise TableError(f"Unknown format {options.format!r}. Choose from {', '.join(READABLE)}.")
    try:
        "".encode(options.encoding or "utf-8")
    except LookupError as error:
        raise TableError(f"Unknown encoding {options.encoding!r}. Try utf-8, utf-16 or cp1252.") from error


@contextmanager
def open_table(paths: Sequence[Path], options: ReadOptions, status: ReadStatus) -> Iterator[TableStream]:
    """The table in some files and folders or, without any, in standard input. No batch is empty."""
    _checked(options)
    name = "standard input" if not paths else str(paths[0]) if len(paths) == 1 else ""
    with ExitStack() as stack:
        contents = contents_of(paths, options) if paths else Contents([STANDARD_INPUT], False, 0)
        with _explained(name):
            if len(paths) > 1 or (paths and paths[0].is_dir()):
                table = _read_contents(contents, options, status, stack)
            else:
                table = _read_file(contents.members[0], options, status, stack)
            if options.rows not in (None, ".") and not table.rows_path:
                raise TableError("--rows is for JSON, and this is not.")
        yield _explaining(table, name)
