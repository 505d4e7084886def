"""Finding the header among the first rows of a sheet or a delimited file."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from tenor.errors import TableError
from tenor.tables.columns import listed, names_text
from tenor.tables.source import ReadOptions

SAMPLE_ROWS = 60
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*")

Row = Sequence[str]


class Header(NamedTuple):
    names: list[str]
    first_row: int  # the place of the first row of data
    has_names: bool
    names_the_text: bool


def extent(row: Row) -> int:
    """The number of cells up to the last that holds anything."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    if extent(row) == 1 == len(row):  # a name is short, or a survey's question
        return not row[0].rstrip().endswith(("?", ":")) and (
            len(row[0].split()) > 3 or row[0].endswith((".", "!"))
        )
    if list(row) == [str(place) for place in range(len(row))]:  # pandas' names for unnamed columns
        return False
    return any(
        _NUMBER.fullmatch(cell)
        and all(_NUMBER.fullmatch(other[place]) for other in below if place < len(other))
        for place, cell in enumerate(row)
    ) and bool(below)


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """Rows above the header are titles, which are narrower than the table."""
    filled = [place for place, row in enumerate(rows) if extent(row)]
    if not filled:
        raise TableError("The file is empty.")
    if options.header_row:
        if options.header_row - 1 not in filled:
            raise TableError(f"Row {options.header_row} is empty or missing, so it cannot be the header.")
        return Header(list(rows[options.header_row - 1]), options.header_row, True, True)

    if options.header_row is None:
        named, widest = None, 0
        for place in filled:
            width = sum(bool(cell.strip()) for cell in rows[place])
            is_named = any(names_text(cell, options.text) for cell in rows[place])
            # A title can be "Reviews" too, but below a real header such a cell is data.
            if is_named and width > widest and (named is None or widest == 1 or not extent(rows[place - 1])):
                named = place
            widest = max(widest, width)
        if named is not None:
            return Header(list(rows[named]), named + 1, True, True)

    width = median_low(extent(rows[place]) for place in filled)
    top = next(place for place in filled if 2 * extent(rows[place]) > width)
    below = [rows[place] for place in filled if place > top]
    if options.header_row is None and not _is_data(rows[top], below):
        return Header(list(rows[top]), top + 1, True, False)
    return Header([f"column_{place + 1}" for place in range(max(map(len, rows)))], 0, False, False)


def describe(header: Header, rows: Sequence[Row], options: ReadOptions) -> list[str]:
    """What the user should know about a header that was guessed."""
    if options.header_row is not None:
        return []
    if not header.has_names:
        return ["Found no header, so the first row is data; --header-row changes that."]
    if any(map(extent, rows[: header.first_row - 1])):
        return [
            f"Took row {header.first_row} as the header, leaving out those above; --header-row changes that."
        ]
    if len(header.names) == 1 and not header.names_the_text:
        return [f"Took {listed(header.names)} as the header; --header-row 0 makes it data."]
    return []
