"""Telling a row that lacks its last cells from one that an unquoted line break has cut in two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tenor.errors import TableError
from tenor.tables.rows import Row, cells_at, is_number, is_sentence


class _Column:
    """What a sample of a column's filled cells says about the others."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._cells = cells

    @cached_property
    def _number_share(self) -> float:
        return sum(map(is_number, self._cells)) / len(self._cells)

    @cached_property
    def has_sentences(self) -> bool:
        return any(map(is_sentence, self._cells))

    def rejects(self, cell: str) -> bool:
        if not self._cells or not cell.strip():
            return False
        if is_number(cell):
            return self._number_share == 0
        return self._number_share > 0.9 or (not self.has_sentences and is_sentence(cell))


def _cut_in_two(line: int) -> TableError:
    return TableError(
        f"Line {line:,} looks like the rest of the row above it: an unquoted cell holds a line break. "
        "Put that cell in quotation marks, or export the table again with quoting, or as XLSX or JSON."
    )


@dataclass
class ShortRows:
    """Follows the rows that have fewer cells than the header, and raises at the second half of a row."""

    columns: list[_Column]
    count: int = 0
    open_cells: int = 0  # of the last short row, if no whole row has come since
    stray_line: int = 0  # a line of prose under a whole row, which is a footer if no whole row follows

    @classmethod
    def from_sample(cls, rows: Sequence[Row], width: int) -> "ShortRows":
        whole = [row for row in rows if len(row) >= width] or rows[:1]
        return cls([_Column(cells_at(whole, index)) for index in range(width)])

    def _misfits(self, row: Row, start: int) -> int:
        return sum(map(_Column.rejects, self.columns[start : start + len(row)], row))

    def add_whole(self) -> None:
        if self.stray_line:
            raise _cut_in_two(self.stray_line)
        self.open_cells = 0

    def add_short(self, row: Row, line: int) -> None:
        if not "".join(row).strip():
            return
        self.count += 1
        if len(row) == 1:  # the end of the last cell, or the middle of any
            cut = self.columns[self.open_cells - 1]
            if cut.has_sentences and not self.columns[0].has_sentences and is_sentence(row[0]):
                self.stray_line = self.stray_line or line
            return
        # The halves share the cell that was cut, and the second fits the last columns better than the first.
        start = self.open_cells - 1
        is_the_rest = start + len(row) == len(self.columns) and not row[0].isdigit()
        if is_the_rest and (misfits := self._misfits(row, 0)) and self._misfits(row, start) < misfits:
            raise _cut_in_two(self.stray_line or line)
        self.open_cells = len(row)
