"""The files that an input stands for: itself, those of a folder, or those of a ZIP archive."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from zipfile import ZipFile

from tenor.errors import TableError
from tenor.tables.formats import WORKBOOKS, format_of
from tenor.tables.stream import ReadOptions

# Hidden files, what macOS adds to an archive, and Excel's mark on an open workbook.
_HIDDEN = (".", "__MACOSX", "~$")
_ABOUT_THE_DATA = re.compile(r"(?i)(readme|licen[cs]e|notes?|citation)\b[^/]*\.txt")


class Member(NamedTuple):
    name: str  # within its folder or archive, with forward slashes
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None


class Contents(NamedTuple):
    members: list[Member]
    are_reviews: bool  # each file is one review, and not a table
    left_out: int


STANDARD_INPUT = Member("", lambda: nullcontext(sys.stdin.buffer), None)


def file_member(path: Path, name: str) -> Member:
    return Member(os.fsencode(name).decode(errors="backslashreplace"), lambda: path.open("rb"), path)


def _refuse(error: OSError) -> None:
    raise error


def folder_members(folder: Path) -> list[Member]:
    found = []
    for parent, folders, files in os.walk(folder, onerror=_refuse):
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN)]
        inside = Path(parent).relative_to(folder)
        found += [(inside / name).as_posix() for name in files if not name.startswith(_HIDDEN)]
    return [file_member(folder / name, name) for name in sorted(found)]


def _open_packed(archive: ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError as error:  # also a kind of compression that Python lacks
        raise TableError("It has a password, or is packed in an unusual way. Unpack it first.") from error


def archive_members(archive: ZipFile) -> list[Member]:
    names = sorted({name for name in archive.namelist() if not name.endswith("/")})
    return [
        Member(name, partial(_open_packed, archive, name), None)
        for name in names
        if not any(step.startswith(_HIDDEN) and step != "." for step in name.split("/"))
    ]


def choose_members(members: Sequence[Member], options: ReadOptions) -> Contents:
    """The tables or, where most files end in .txt, those."""
    kinds = {member.name: format_of(PurePosixPath(member.name)) for member in members}
    texts = [member for member in members if member.name.lower().endswith(".txt")]
    tables = [member for member in members if kinds[member.name] not in (None, "lines")]
    reviews = [member for member in texts if not _ABOUT_THE_DATA.fullmatch(member.name)]
    if options.format == "lines" or (not options.format and len(reviews if tables else texts) > len(tables)):
        chosen, are_reviews = texts, True
    elif options.format:
        formats = WORKBOOKS if options.format in WORKBOOKS else (options.format,)
        chosen, are_reviews = [own for own in tables if kinds[own.name] in formats] or reviews, False
    elif reviews:
        raise TableError(
            f"It holds both tables and text files. Give --from {kinds[tables[0].name]} for the tables, "
            "or --from lines for a review in each .txt file."
        )
    else:
        chosen, are_reviews = tables, False
    if not chosen:
        raise TableError("It holds no tables, and no .txt files.")
    return Contents(chosen, are_reviews, len(members) - len(chosen))
