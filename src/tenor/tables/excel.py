"""Finding the table in an XLSX workbook."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from tenor.errors import TableError
from tenor.tables.cells import cell_text
from tenor.tables.columns import find_text, listed, plain_name
from tenor.tables.excel_cells import Sheet, Workbook
from tenor.tables.header import SAMPLE_ROWS, Header, describe, extent, find_header
from tenor.tables.loose import loose_source
from tenor.tables.source import Reading, ReadOptions, Source


class _Sheet:
    def __init__(self, book: Workbook, sheet: Sheet, options: ReadOptions, reading: Reading) -> None:
        self.title, rows = sheet.title, book.rows(sheet, partial(setattr, reading, "share_done"))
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
        blanks, width = 0, len(header.names)
        for row in islice(self.rows, header.first_row, None):
            if not any(cell.strip() if type(cell) is str else cell is not None for cell in row):
                blanks += 1
                continue
            # In a single column, a blank row is a review with no text.
            if width == 1:
                yield from [({0: None}, 1)] * blanks
            else:
                reading.blank_rows += blanks
            blanks, size = 0, sum([len(cell) for cell in row if type(cell) is str])
            yield dict(enumerate(row + [None] * (width - len(row)))), size


def _named_sheet(book: Workbook, wanted: str) -> Sheet:
    found = [sheet for sheet in book.sheets if plain_name(sheet.title) == plain_name(wanted)]
    found += [sheet for number, sheet in enumerate(book.sheets, 1) if str(number) == wanted]
    if not found:
        titles = listed(sheet.title for sheet in book.sheets)
        raise TableError(f"Sheet {wanted!r} not found; the workbook has {titles}.")
    return found[0]


def _choose(book: Workbook, options: ReadOptions, reading: Reading) -> _Sheet:
    if not book.sheets:
        raise TableError("No sheet can be read. If it is a Strict Open XML file, save it as a plain .xlsx.")
    if options.sheet is not None:
        return _Sheet(book, _named_sheet(book, options.sheet), options, reading)
    sheets = [_Sheet(book, sheet, options, reading) for sheet in book.sheets if sheet.visible]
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
            sheet = _choose(Workbook(file), options, reading)
            header = find_header(sheet.top, options)
            reading.notes += describe(header, sheet.top, options)
            names = dict(enumerate(header.names))
            return loose_source(
                sheet.data(header, reading), names, lambda place: names.get(place, ""), reading
            )
    except (TableError, MemoryError):
        raise
    except Exception as error:  # the ZIP and XML readers raise many kinds
        raise TableError(f"The file is damaged or is not an XLSX workbook ({error}).") from error
