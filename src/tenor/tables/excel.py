"""Reading XLSX workbooks."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.escape import unescape

from tenor.errors import TableError
from tenor.tables.cells import cell_text
from tenor.tables.columns import find_text, listed, plain_name
from tenor.tables.header import SAMPLE_ROWS, Header, describe, extent, find_header
from tenor.tables.loose import loose_source
from tenor.tables.source import Reading, ReadOptions, Source

_ZERO_PADDED = re.compile("00+")


def _value(cell: Any) -> Any:
    """What the cell shows, where that differs in more than style from what it stores."""
    value = cell.value
    if type(value) is str:
        return unescape(value)
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if (
        type(value) is datetime
        and value.time() == time()
        and is_datetime(cell.number_format.lower()) == "date"
    ):
        return value.date()
    return value


def _open(file: IO[bytes], computed: bool) -> Any:
    return openpyxl.load_workbook(file, read_only=True, data_only=computed, keep_links=False)


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some writers state them wrongly, which would cut rows off
    yield from sheet.iter_rows()


def _rows(file: IO[bytes], sheet: Any) -> Iterator[list[Any]]:
    """A formula that was never computed is read as its text: libraries save a review like "=)" as one."""
    formulas = None
    for number, cells in enumerate(_cells(sheet)):
        row = [_value(cell) for cell in cells]
        # Such a cell is stored but has no value. Reading formulas takes a second pass, so it waits for one.
        if any(cell.value is None and cell is not EMPTY_CELL and not cell.has_style for cell in cells):
            formulas = formulas or enumerate(_cells(_open(file, computed=False)[sheet.title]))
            written = next(found for place, found in formulas if place == number)
            for place, (cell, source) in enumerate(zip(cells, written, strict=True)):
                # A formula that came to "" has the type "str".
                if cell.value is None and cell.data_type == "n" and isinstance(source.value, str):
                    row[place] = source.value
        yield row


class _Sheet:
    def __init__(self, file: IO[bytes], sheet: Any, options: ReadOptions) -> None:
        self.title, self.stated_rows = sheet.title, sheet.max_row
        rows = _rows(file, sheet)
        top = list(islice(rows, SAMPLE_ROWS + (options.header_row or 0)))
        self.rows = chain(top, rows)
        texts = [[cell_text(cell) or "" for cell in row] for row in top]
        self.top = [row[: extent(row)] for row in texts]

    def has_text(self, options: ReadOptions) -> bool:
        try:
            header = find_header(self.top, options)
            data = self.top[header.first_row :]
            sample = [[row[place] for row in data if place < len(row)] for place in range(len(header.names))]
            find_text(header.names, sample, options.text)
        except TableError:
            return False
        return any(data)

    def data(self, header: Header, reading: Reading) -> Iterator[tuple[dict[int, Any], int]]:
        blanks = 0
        for number, row in enumerate(islice(self.rows, header.first_row, None)):
            reading.share_done = min(number / self.stated_rows, 1) if self.stated_rows else None
            filled = [place for place, cell in enumerate(row) if cell is not None]
            if not any(str(row[place]).strip() for place in filled):
                blanks += 1
                continue
            # In a single column, a blank row is a review with no text.
            if len(header.names) == 1:
                yield from [({0: None}, 1)] * blanks
            else:
                reading.blank_rows += blanks
            blanks, width = 0, max(len(header.names), filled[-1] + 1)
            size = sum(len(cell) for cell in row if type(cell) is str)
            yield dict(enumerate((row + [None] * width)[:width])), size


def _named_sheet(book: Any, wanted: str) -> Any:
    found = [sheet for sheet in book.worksheets if plain_name(sheet.title) == plain_name(wanted)]
    found += [sheet for number, sheet in enumerate(book.worksheets, 1) if str(number) == wanted]
    if not found:
        raise TableError(f"Sheet {wanted!r} not found; the workbook has {listed(book.sheetnames)}.")
    return found[0]


def _choose(file: IO[bytes], options: ReadOptions, reading: Reading) -> _Sheet:
    book = _open(file, computed=True)
    if options.sheet is not None:
        return _Sheet(file, _named_sheet(book, options.sheet), options)
    sheets = [_Sheet(file, sheet, options) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    filled = [sheet for sheet in sheets if any(sheet.top)]
    if not filled:
        raise TableError("The workbook is empty.")
    if len(filled) == 1:
        return filled[0]
    # A page of notes is a single column of prose, so a sheet that names its text comes first.
    found = [sheet for sheet in filled if sheet.has_text(options)]
    found = [sheet for sheet in found if find_header(sheet.top, options).names_the_text] or found
    if len(found) != 1:
        raise TableError(
            f"Which sheet? The workbook has {listed(sheet.title for sheet in filled)}. Choose with --sheet."
        )
    reading.notes.append(f"Read the sheet {found[0].title!r}; --sheet changes that.")
    return found[0]


def read_excel(file: IO[bytes], options: ReadOptions, reading: Reading) -> Source:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
            sheet = _choose(file, options, reading)
            header = find_header(sheet.top, options)
            reading.notes += describe(header, sheet.top, options)
            names = dict(enumerate(header.names))
            return loose_source(
                sheet.data(header, reading), names, lambda place: names.get(place, ""), reading
            )
    except (TableError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML readers raise
        raise TableError(f"The file is damaged or is not an XLSX workbook ({error}).") from error
