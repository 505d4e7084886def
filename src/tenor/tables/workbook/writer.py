"""Writing XLSX workbooks."""

import io
import math
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import IO, Any

import pyarrow as pa
import xlsxwriter

from tenor.errors import TableError, no_scratch_space
from tenor.tables.cells import as_values, cell_text, utf8
from tenor.tables.stream import ColumnBatch
from tenor.tables.writer import Writer

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS, _MAX_DIGITS = 1_048_576, 16_384, 32_767, 15
_DATE_STYLES = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_INSTEAD = "Write CSV or Parquet instead."


def _is_exact_number(cell: Any) -> bool:
    if type(cell) is float:
        return math.isfinite(cell)
    if type(cell) is int:
        return bool(abs(cell) < 10**_MAX_DIGITS)
    return type(cell) is Decimal and len(cell.as_tuple().digits) <= _MAX_DIGITS and abs(cell.adjusted()) < 300


def _fitted(cell: Any) -> Any:
    """A number or a date that Excel could not hold exactly becomes text."""
    kind = type(cell)
    if kind is str:
        return (cell if cell.isascii() else utf8(cell).decode()) or None
    if _is_exact_number(cell):
        return float(cell)
    is_date = (
        kind in _DATE_STYLES and not getattr(cell, "tzinfo", None) and getattr(cell, "year", 1901) > 1900
    )
    return cell if cell is None or kind is bool or is_date else _fitted(cell_text(cell))


class ExcelWriter(Writer):
    """Text is always a string cell."""

    def __init__(self, file: IO[bytes], schema: pa.Schema) -> None:
        if len(schema) > _MAX_COLUMNS:
            raise TableError(f"An XLSX sheet holds {_MAX_COLUMNS:,} columns. {_INSTEAD}")
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        settings = {"constant_memory": True, "tmpdir": self._scratch.name, "use_zip64": True}
        # After a failed write, XlsxWriter leaves its archive open, which prints a traceback at exit.
        self._file, self._packed = file, io.BytesIO()
        self._book, self._row = xlsxwriter.Workbook(self._packed, settings), 0
        self._sheet = sheet = self._book.add_worksheet("scored")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(schema) - 1, 20)  # wide enough that dates are not "####"
        self._put: dict[type, Callable[[int, int, Any], int]] = {
            str: sheet.write_string,
            float: sheet.write_number,
            bool: sheet.write_boolean,
        } | {
            kind: partial(sheet.write_datetime, cell_format=self._book.add_format({"num_format": style}))
            for kind, style in _DATE_STYLES.items()
        }
        self.write(self.encode([[name] for name in schema.names]))

    def encode(self, batch: ColumnBatch) -> list[list[Any]]:
        return [
            [cell or None for cell in as_values(column)]
            if isinstance(column, pa.StringArray)
            else list(map(_fitted, as_values(column)))
            for column in batch
        ]

    def write(self, encoded: list[list[Any]]) -> None:
        if self._row + len(encoded[0]) > _MAX_ROWS:
            raise TableError(f"An XLSX sheet holds {_MAX_ROWS:,} rows. {_INSTEAD}")
        put = self._put
        try:
            for row, cells in enumerate(zip(*encoded, strict=True), self._row):
                for column, cell in enumerate(cells):
                    if cell is not None and put[type(cell)](row, column, cell):
                        raise TableError(
                            f"Row {row:,} has a cell over XLSX's {_MAX_CHARACTERS:,} characters. {_INSTEAD}"
                        )
        except OSError as error:
            raise no_scratch_space(error) from error
        self._row += len(encoded[0])

    def finish(self) -> None:
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise no_scratch_space(error.args[0]) from error
        self._file.write(self._packed.getbuffer())

    def close(self) -> None:
        with suppress(OSError):
            self._sheet.row_data_fh.close()
        self._scratch.cleanup()
