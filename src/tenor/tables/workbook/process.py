"""Reads a workbook with calamine, in a process of its own, and sends its sheets' rows to `reader.py`.

calamine holds a sheet as a dense grid, and ends its process if memory runs out. Two cells far apart, or one
long string used many times, are enough for that, so the process has a limit on its memory.
"""

import math
import pickle
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import python_calamine as calamine

from tenor.errors import TableError
from tenor.tables.workbook.gaps import Merge, Package, open_package

_BASE_MEMORY, _MEMORY_PER_BYTE = 1_000_000_000, 100
_MESSAGE_CELLS, _MESSAGE_ROWS = 100_000, 2000
_EXACT = 2.0**53


def _limit_memory(path: Path) -> None:
    with suppress(ImportError, ValueError):  # Windows has no such limit, and macOS may refuse one
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        limit = _BASE_MEMORY + _MEMORY_PER_BYTE * path.stat().st_size
        resource.setrlimit(resource.RLIMIT_AS, (limit if soft < 0 else min(limit, soft), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _value(cell: Any) -> Any:
    if type(cell) is float:  # calamine has no integers
        if cell.is_integer() and -_EXACT <= cell <= _EXACT:
            return int(cell)
        return None if math.isnan(cell) else cell
    return cell.value if type(cell) is calamine.CellError else cell


def _filled_down(rows: Iterator[list[Any]], merges: list[Merge]) -> Iterator[list[Any]]:
    """A merged cell names each of its rows. A row with nothing of its own stays blank."""
    starting, merged = defaultdict[int, list[Merge]](list), dict[int, tuple[int, Any]]()
    for merge in merges:
        starting[merge.first_row].append(merge)
    for number, row in enumerate(rows):
        merged = {column: own for column, own in merged.items() if own[0] >= number}
        for column, (_, cell) in merged.items() if any(cell is not None for cell in row) else ():
            row[column] = cell if row[column] is None else row[column]
        merged |= {
            own.column: (own.last_row, row[own.column])
            for own in starting.pop(number, ())
            if own.column < len(row)
        }
        yield row


class _Workbook:
    def __init__(self, path: Path) -> None:
        self.package: Package = open_package(path)
        with path.open("rb") as file:  # given a path, calamine would trust its suffix
            self.book = calamine.load_workbook(file)
        self.sheet = lru_cache(1)(self._sheet)

    def titles(self) -> dict[str, bool]:
        """Whether each sheet of cells is visible."""
        return {
            sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
            for sheet in self.book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }

    def _sheet(self, title: str) -> tuple[Any, list[Merge], dict[int, dict[int, Any]]]:
        merges = self.package.merges(title)
        sheet = self.book.get_sheet_by_name(title, load_merged_cells=merges is None)
        if merges is None:
            merges = [Merge(top, bottom, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
        return sheet, [own for own in merges if own.last_row > own.first_row], self.package.corrections(title)

    def rows(self, title: str) -> Iterator[list[Any]]:
        """From cell A1, and all as wide as the widest."""
        sheet, merges, corrections = self.sheet(title)
        margin, last = ([None] * sheet.start[1], sheet.end) if sheet.start else ([], (-1, -1))
        width = 1 + max([last[1], *(column for cells in corrections.values() for column in cells)])
        height, padding = 1 + max([last[0], *corrections]), [None] * (width - 1 - last[1])

        def corrected() -> Iterator[list[Any]]:
            stored = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
            for number in range(height):
                cells = [cell if type(cell) is str else _value(cell) for cell in next(stored, ())]
                row = margin + cells + padding if cells else [None] * width
                for column, cell in corrections.get(number, {}).items():
                    row[column] = cell
                yield row

        return _filled_down(corrected(), merges) if merges else corrected()


def _send(message: Any) -> None:
    pickle.dump(message, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()


def _serve(path: Path) -> None:
    """Sends the sheets' titles. Each request for a sheet's rows gets lists of them, then an empty one."""
    _send((workbook := _Workbook(path)).titles())
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        title, max_rows = pickle.load(sys.stdin.buffer)
        rows, count = islice(workbook.rows(title), max_rows), 1
        while batch := list(islice(rows, count)):
            _send(batch)
            count = min(1 + _MESSAGE_CELLS // len(batch[0]), _MESSAGE_ROWS)
        _send([])


if __name__ == "__main__":
    _limit_memory(Path(sys.argv[1]))
    try:
        _serve(Path(sys.argv[1]))
    except TableError as error:
        _send(error)
    except MemoryError:
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        if "Cell limit" in str(error):
            raise MemoryError from error
        _send(TableError(f"The workbook is damaged, or has a password ({str(error)[:200]})."))
