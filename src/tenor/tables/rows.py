"""What the top rows of a sheet or a delimited file look like, with every cell as text."""

import re
from collections.abc import Sequence

from tenor.tables.names import is_question

Row = Sequence[str]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NUMBER_OR_DATE = re.compile(
    rf"\s*(?:[-+$€£]|{_MONTH} )?\d(?:[\d.,:/ %+-]|{_MONTH}|[ap]m|utc|[tz])*+\s*", re.IGNORECASE
)
_SAMPLE_COLUMNS = 100
_YEAR = re.compile(r"20[0-4]\d")
# A closing mark, though "No." and "Qty." are names; or a long run in a script without spaces.
_SENTENCE = re.compile(r"(?:\w{4}\.|\s\w+\.|[!。！])\s*$|[\u0e00-\u0eff\u3040-\u9fff]{15}")


def extent(row: Row) -> int:
    """The number of cells up to the last that holds anything."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1].strip()), 0)


def is_number(cell: str) -> bool:
    """Dates and times count."""
    return len(cell) < 50 and bool(_NUMBER_OR_DATE.fullmatch(cell))


def is_sentence(cell: str) -> bool:
    """A survey's question does not count."""
    cell = cell[-300:]
    return (len(cell.split()) > 4 or bool(_SENTENCE.search(cell))) and not is_question(cell)


def cells_at(rows: Sequence[Row], index: int) -> list[str]:
    """Those of one column that hold anything."""
    return [row[index] for row in rows if index < len(row) and row[index].strip()]


def cells_over_numbers(row: Row, below: Sequence[Row]) -> list[str]:
    """The cells of `row` that stand over a column of numbers or dates. A year over counts is a word."""
    columns = ((cell, cells_at(below, index)) for index, cell in enumerate(row[:_SAMPLE_COLUMNS]))
    return [
        f"year {cell}" if _YEAR.fullmatch(cell) and all(len(own) < 4 for own in cells) else cell
        for cell, cells in columns
        if cells and sum(map(is_number, cells)) >= 0.75 * len(cells)
    ]


def continues_prose(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has a sentence where the rows below have them too. One over ratings is a question."""
    columns = (cells_at(below, index) for index, cell in enumerate(row) if is_sentence(cell))
    return any(len(cells) < 3 or any(map(is_sentence, cells)) for cells in columns)


def has_words_over_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has words where the rows below have numbers, as a header does."""
    return any(cell.strip() and not is_number(cell) for cell in cells_over_numbers(row, below))


def continues_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has a number where the rows below have them too, as data does."""
    return any(map(is_number, cells_over_numbers(row, below)))
