"""Finding the header among the first rows of a sheet or a delimited file."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from tenor.errors import EmptyTableError, TableError
from tenor.tables.names import is_known, is_question, is_survey_question, listed, names_text
from tenor.tables.rows import (
    Row,
    cells_at,
    continues_numbers,
    continues_prose,
    extent,
    has_words_over_numbers,
    is_number,
    is_sentence,
)
from tenor.tables.stream import ReadOptions
from tenor.tables.surveys import count_extra_rows, with_second_row

# The top rows are searched for a header. One that lies further down than the sample is only suggested.
TOP_ROWS, SAMPLE_ROWS = 1000, 60
# The evidence at which a lower row is asked about, and at which it is taken.
_LIKELY, _CLEAR = 2, 3
_ADDRESS = re.compile(r"\s*(?:https?://|[^\s@]+@\w[^\s@]*\.\w)")


class Header(NamedTuple):
    names: list[str]
    row: int  # from 1; 0 if there is none
    data_start: int  # the index of the first row of data
    names_the_text: bool
    questions: dict[int, str]
    rival: int | None = None  # another `row` that is as likely, so that the user must choose

    @property
    def is_certain(self) -> bool:
        """Whether there is a header, and no other row could be it."""
        return self.row > 0 and self.rival is None


def _below(rows: Sequence[Row], index: int) -> list[Row]:
    return [row for row in rows[index + 1 : index + 1 + SAMPLE_ROWS] if extent(row)]


def _is_names(row: Row) -> bool:
    return not any(is_number(cell) or is_sentence(cell) or _ADDRESS.match(cell) for cell in row)


def _is_named(row: Row, options: ReadOptions) -> bool:
    return any(names_text(cell, options.text) for cell in row)


def _is_header(row: Row, below: Sequence[Row], options: ReadOptions) -> bool | None:
    """Whether a table's first row is its header, or None if it could be either."""
    numbered = list(row[1:] if row[1:] and not row[0] else row)
    if numbered == [str(index) for index in range(len(numbered))]:  # pandas' names for unnamed columns
        return True
    named, has_sentence = _is_named(row, options), continues_prose(row, below)
    if named and options.text:
        return True
    if continues_numbers(row, below):  # a column may be called 2024
        if named and not has_sentence:
            return has_words_over_numbers(row, below) or None
        return None if sum(map(is_known, row)) > 1 and has_words_over_numbers(row, below) else False
    known = named or any(is_known(cell) or is_survey_question(cell) for cell in row)
    if has_words_over_numbers(row, below):  # though a review may have "N/A" for its stars
        return None if has_sentence and not known and not any(map(is_question, row)) else True
    # From here on, every column is text.
    if has_sentence or any(map(_ADDRESS.match, row)):
        return any(map(is_survey_question, row)) or (None if known else False)
    questions = sum(map(is_question, row))
    if known or questions > 1:
        return True
    # Names of which we know none: a value that recurs is data, and one word over sentences is a name.
    columns = [cells_at(below, index) for index in range(len(row))]
    recurs = len(row) > 1 and any(cell in cells for cell, cells in zip(row, columns, strict=True))
    is_terse = len(row) > 1 and all(len(cell.split()) == 1 for cell in row) and not recurs
    if is_terse and any(len(cells) >= 5 and all(map(is_sentence, cells)) for cells in columns):
        return True
    return False if recurs or (len(row) == 1 and len(row[0].split()) > 3 and not questions) else None


def _evidence(rows: Sequence[Row], index: int, current: int, options: ReadOptions) -> int:
    """The signs that this row is the header, and not the `current` one above it."""
    row = rows[index]
    if not _is_names(row) or sorted(row) == sorted(rows[current]):
        return 0
    below = _below(rows, index)
    is_all_known = extent(row) > 1 and all(is_known(cell) for cell in row if cell.strip())
    signs = (_is_named(row, options) or is_all_known) + has_words_over_numbers(row, below)
    if not signs or not below or 2 * extent(row) <= (width := median_low(map(extent, below))):
        return 0
    above = [extent(other) for other in rows[:index] if extent(other)]
    widens = min(extent(row), width) > median_low(above)
    is_set_off = not extent(rows[index - 1]) and extent(rows[index + 1]) > 0
    is_inside = not widens and continues_numbers(rows[index - 1], below)
    has_header = _is_names(rows[current]) and _is_header(rows[current], _below(rows, current), options)
    return signs + 2 * widens + is_set_off - is_inside + (not has_header)


def _heads_parts(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    """Whether a short row is no title, but ends in a survey's question whose parts the next row names."""
    is_names = extent(row) > 1 and is_known(row[0]) and _is_names(row)
    return is_names and not _is_named(below[0], options) and count_extra_rows(row, below) > 0


def _header_at(rows: Sequence[Row], index: int, options: ReadOptions) -> Header:
    names, below = list(rows[index]), _below(rows, index)
    data_start, questions = index + 1, dict[int, str]()
    if extra := count_extra_rows(names, below):
        names, questions = with_second_row(names, below[0])
        data_start = [at for at in range(index + 1, len(rows)) if extent(rows[at])][extra - 1] + 1
    return Header(names, index + 1, data_start, _is_named(names, options), questions)


def _no_header(rows: Sequence[Row]) -> Header:
    names = [f"column_{index + 1}" for index in range(max(map(len, rows)))]
    return Header(names, 0, 0, False, {})


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """Rows above the header are titles, or details of the export."""
    filled = [index for index, row in enumerate(rows) if extent(row)]
    if not filled:
        raise EmptyTableError
    if options.header_row == 0:
        return _no_header(rows)
    if options.header_row:
        if options.header_row - 1 not in filled:
            raise TableError(f"Row {options.header_row} is empty or missing, so it cannot be the header.")
        return _header_at(rows, options.header_row - 1, options)._replace(names_the_text=True)

    width = median_low(extent(rows[index]) for index in filled[:SAMPLE_ROWS])
    top = next(index for index in filled if 2 * extent(rows[index]) > width)
    if top and _heads_parts(rows[top - 1], _below(rows, top - 1), options):
        top -= 1
    header, doubtful = _header_at(rows, top, options), None
    verdict = header.data_start > top + 1 or _is_header(rows[top], _below(rows, top), options)
    for index in filled:
        if index < header.data_start or (index >= SAMPLE_ROWS and (doubtful or extent(rows[index]) <= width)):
            continue
        evidence = _evidence(rows, index, header.row - 1, options)
        if evidence >= _CLEAR and index < SAMPLE_ROWS:
            header, verdict = _header_at(rows, index, options), True
            doubtful = None
        elif evidence >= (_LIKELY if index < SAMPLE_ROWS else _CLEAR + 1):
            doubtful = doubtful or index
    if doubtful:
        return _header_at(rows, doubtful, options)._replace(rival=0 if verdict is False else header.row)
    if verdict is False:
        return _no_header(rows)
    return header if verdict else header._replace(rival=0)


def describe_or_ask(header: Header, rows: Sequence[Row], options: ReadOptions) -> list[str]:
    """What the user should know about the header. If it is in doubt, the error asks."""
    if header.rival is not None:
        choices = (
            f"\n  --header-row {row}   " + (listed(rows[row - 1][:8]) if row else "if no row does")
            for row in sorted((header.row, header.rival), reverse=True)
        )
        raise TableError("Which row names the columns? Choose with one of these:" + "".join(choices))
    notes = []
    if options.header_row is None and not header.row:
        notes.append("Found no header, so the first row is data; --header-row changes that.")
    elif options.header_row is None and any(map(extent, rows[: header.row - 1])):
        notes.append(
            f"Took row {header.row} as the header, leaving out those above; --header-row changes that."
        )
    elif len(header.names) == 1 and header.row and not header.names_the_text:
        notes.append(f"Took {listed(header.names)} as the header; --header-row 0 makes it data.")
    if extra := [str(at + 1) for at in range(header.row, header.data_start) if extent(rows[at])]:
        which = (
            f"row {extra[0]}, an extra header row"
            if len(extra) == 1
            else f"rows {' and '.join(extra)}, extra header rows"
        )
        notes.append(f"Left out {which}.")
    return notes


def check_order(row: Sequence[object], names: Sequence[str]) -> None:
    """Refuses a row that is the header of a second export, with the same names over other columns."""
    cells = {index: cell for index, cell in enumerate(row) if cell not in (None, "")}
    if len(cells) < 2 or not all(cell in names and not is_number(str(cell)) for cell in cells.values()):
        return
    is_moved = any(index >= len(names) or cell != names[index] for index, cell in cells.items())
    if is_moved and len(set(cells.values())) == len(cells):
        raise TableError(
            f"A second header has the columns in another order: {listed(map(str, cells.values()))}. "
            "Save the rows from there on as a file of their own, and give both files, "
            "whose columns are then matched by name."
        )
