"""Opening any output as a Writer."""

import gzip
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa

from tenor._utils.atomic import atomic_path
from tenor.errors import TableError
from tenor.tables.csv.writer import DelimitedWriter
from tenor.tables.formats import WRITABLE, format_of, is_gzip
from tenor.tables.json.writer import JsonWriter
from tenor.tables.open_input import contents_of
from tenor.tables.stream import ReadOptions
from tenor.tables.writer import Writer


@dataclass(frozen=True)
class OutputTarget:
    """A file or, without a path, a stream. It is checked when made, before any work is done."""

    path: Path | None = None
    format: str | None = None
    verbatim: bool = False
    stream: IO[bytes] | None = None

    @property
    def kind(self) -> str | None:
        return self.format or (format_of(self.path) if self.path else "csv")

    def __post_init__(self) -> None:
        if self.kind == "xlsx" and self.path and is_gzip(self.path):
            raise TableError("An XLSX file is compressed already. Leave .gz off its name.")
        if self.kind not in WRITABLE:
            asked = self.format or str(self.path)
            raise TableError(
                f"Cannot write {asked!r}. End the name in, or give --to, one of {', '.join(WRITABLE)}."
            )


def _identity(file: Path | IO[Any]) -> tuple[int, int] | None:
    """That of a regular file, whatever name or stream it is reached by."""
    with suppress(OSError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
    return None


def check_output(inputs: Sequence[Path], options: ReadOptions, output: Path | None) -> None:
    """Before the work, not after. No inputs stand for standard input, and no output for standard output."""
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise TableError(f"Cannot write {output}: it is a folder, or its folder does not exist.")
    if written := _identity(output or sys.stdout):
        for file in [member.path for member in contents_of(inputs, options).members] or [None]:
            if _identity(file or sys.stdin) == written:
                raise TableError(f"{output or file} is both the input and the output. Write to another file.")


def check_not_data(output: Path, what: str, suffix: str) -> None:
    """`tenor score` takes -o for a table, so it is easy to give a table's name for a page or a model."""
    if output == Path("-"):
        raise TableError(f"This command cannot write {what} to standard output. Name a file with -o.")
    if format_of(output) or format_of(output.resolve()):
        raise TableError(
            f"{output} is named like a file of reviews, or links to one, and this command writes {what}. "
            f"Give it a name such as out{suffix}."
        )


def _writer(file: IO[bytes], schema: pa.Schema, target: OutputTarget) -> Writer:
    # Imported late, because each would add to every start.
    if target.kind == "xlsx":
        from tenor.tables.workbook.writer import ExcelWriter

        return ExcelWriter(file, schema)
    if target.kind == "parquet":
        from tenor.tables.parquet import ParquetWriter

        return ParquetWriter(file, schema)
    if target.kind in ("json", "jsonl"):
        return JsonWriter(file, schema, as_array=target.kind == "json")
    return DelimitedWriter(file, schema, {"csv": ",", "tsv": "\t"}[str(target.kind)], target.verbatim)


@contextmanager
def open_writer(target: OutputTarget, schema: pa.Schema) -> Iterator[Writer]:
    """A file appears only if the block succeeds."""
    try:
        with ExitStack() as stack:
            file = target.stream or sys.stdout.buffer
            if target.path:
                file = stack.enter_context(stack.enter_context(atomic_path(target.path)).open("wb"))
                if is_gzip(target.path):
                    file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0)))
            writer = stack.enter_context(closing(_writer(file, schema, target)))
            yield writer
            writer.finish()
            file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TableError(
            f"Cannot write {target.path or 'to standard output'}: {error.strerror or error}."
        ) from error
