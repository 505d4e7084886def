"""Finding the table in an XLSX, XLS or ODS workbook."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from tenor.errors import TableError
from tenor.tables.columns import matching_fields, offer
from tenor.tables.fields import Field
from tenor.tables.grid import read_grid, top_texts
from tenor.tables.header import SAMPLE_ROWS, find_header
from tenor.tables.names import WORDS, is_question, listed, plain_name, words_of
from tenor.tables.rows import cells_at, cells_over_numbers
from tenor.tables.stream import ReadOptions, ReadStatus, TableStream
from tenor.tables.text_column import Evidence, choose_text


class _Workbook:
    """Our end of `process.py`."""

    def __init__(self, path: Path) -> None:
        self._process = subprocess.Popen(
            # -P keeps modules in the user's folder from standing in for Python's.
            [sys.executable, "-P", "-m", "tenor.tables.workbook.process", path.absolute()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def receive(self) -> Any:
        try:
            message = pickle.load(cast(IO[bytes], self._process.stdout))
        except (EOFError, pickle.UnpicklingError) as error:
            raise TableError(
                "The workbook needs far more memory than its size suggests. "
                "Delete any stray cell far from the table, or save the sheet as CSV."
            ) from error
        if isinstance(message, TableError):
            raise message
        return message

    def rows(self, title: str, max_rows: int | None = None) -> Iterator[list[Any]]:
        """They must all be taken before others are asked for."""
        pickle.dump((title, max_rows), requests := cast(IO[bytes], self._process.stdin))
        requests.flush()
        while batch := self.receive():
            yield from batch

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


class _Sheet(NamedTuple):
    title: str
    rank: int  # how clearly it holds reviews
    example: str | None


def _rank_sheet(title: str, top: list[list[str]], options: ReadOptions) -> _Sheet:
    try:
        header = find_header(top, options)
    except TableError:  # it has no such --header-row
        return _Sheet(title, 0, None)
    data = top[header.data_start :]
    sample = {Field(name, index): cells_at(data, index) for index, name in enumerate(header.names)}
    choice = choose_text(sample, header.questions)
    example = next((cell for field in choice.candidates for cell in sample[field]), None)
    if options.text:
        has_text = all(matching_fields(list(sample), wanted) for wanted in options.text)
        return _Sheet(title, int(has_text and any(data)), example)
    if example is None or choice.evidence == Evidence.NONE:
        return _Sheet(title, 0, example)
    # Notes and catalogues are prose too. Reviews have a usual name, a question, or ids, dates or ratings.
    name = header.questions.get(choice.candidates[0].column, choice.candidates[0].name)
    is_records = bool(cells_over_numbers(header.names, data)) and not words_of(name) & WORDS["doubtful"]
    is_likely = (
        choice.evidence > Evidence.PROSE or is_records or (len(header.names) > 1 and is_question(name))
    )
    return _Sheet(title, 2 if is_likely else 1, example)


def _choose(book: _Workbook, titles: dict[str, bool], options: ReadOptions) -> tuple[str, set[str]]:
    """The sheet to read, and those seen to be empty. `titles` says whether each is visible."""
    if options.sheet is not None:
        named = [title for title in titles if plain_name(title) == plain_name(options.sheet)]
        named += [title for number, title in enumerate(titles, 1) if str(number) == options.sheet]
        if not named:
            raise TableError(f"Sheet {options.sheet!r} not found; the workbook has {listed(titles)}.")
        return named[0], set()
    if len(visible := [title for title, is_visible in titles.items() if is_visible]) == 1:
        return visible[0], set()
    tops = (
        (title, top_texts(book.rows(title, 2 * SAMPLE_ROWS + (options.header_row or 0)))) for title in visible
    )
    sheets = [_rank_sheet(title, top, options) for title, top in tops if any(top)]
    if not sheets:
        raise TableError("The workbook is empty.")
    best = max(sheet.rank for sheet in sheets)
    found = [sheet for sheet in sheets if sheet.rank == best]
    if len(found) > 1:
        choices = offer("--sheet", ((sheet.title, sheet.example) for sheet in found))
        raise TableError(f"Which sheet? The workbook has {listed(sheet.title for sheet in sheets)}.{choices}")
    return found[0].title, set(visible) - {sheet.title for sheet in sheets}


def read_workbook(path: Path, options: ReadOptions, status: ReadStatus, stack: ExitStack) -> TableStream:
    with closing(_Workbook(path)) as book:
        titles: dict[str, bool] = book.receive()
        chosen, empty = _choose(book, titles, options)
        if others := [title for title in titles if title != chosen and title not in empty]:
            status.notes.append(f"Read the sheet {chosen!r}, and not {listed(others)}; --sheet changes that.")
        return read_grid(book.rows(chosen), options, status, stack)
