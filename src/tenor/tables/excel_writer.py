"""Writing XLSX workbooks."""

import math
import tempfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
import xlsxwriter

from tenor.errors import TableError
from tenor.tables.cells import as_values, cell_text, utf8
from tenor.tables.source import Block
from tenor.tables.writers import Writer

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS, _MOST_DIGITS = 1_048_576, 16_384, 32_767, 15
_DATE_STYLES = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_INSTEAD = "Write CSV or Parquet instead."


def _is_exact_number(cell: Any) -> bool:
    if type(cell) is float:
        return math.isfinite(cell)
    if type(cell) is int:
        return bool(abs(cell) < 10**_MOST_DIGITS)
    return (
        type(cell) is Decimal and len(cell.as_tuple().digits) <= _MOST_DIGITS and abs(cell.adjusted()) < 300
    )


class ExcelWriter(Writer):
    """Text is always a string cell. So is a number or a date that Excel could not hold exactly."""

    def __init__(self, file: IO[bytes], schema: pa.Schema) -> None:
        if len(schema) > _MOST_COLUMNS:
            raise TableError(f"An XLSX sheet holds {_MOST_COLUMNS:,} columns. {_INSTEAD}")
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._book = xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": self._scratch.name, "use_zip64": True}
        )
        self._sheet, self._row = self._book.add_worksheet("scored"), 0
        self._styles = {
            kind: self._book.add_format({"num_format": style}) for kind, style in _DATE_STYLES.items()
        }
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(schema) - 1, 20)  # wide enough that dates are not "####"
        self.write([[name] for name in schema.names])

    def encode(self, block: Block) -> list[list[Any]]:
        return [as_values(column) for column in block]

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > _MOST_CHARACTERS // 2 and len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
            raise TableError(
                f"Row {self._row:,} has a cell over XLSX's {_MOST_CHARACTERS:,} characters. {_INSTEAD}"
            )
        self._sheet.write_string(self._row, column, text)

    def write(self, encoded: list[list[Any]]) -> None:
        if self._row + len(encoded[0]) > _MOST_ROWS:
            raise TableError(f"An XLSX sheet holds {_MOST_ROWS:,} rows. {_INSTEAD}")
        for row in zip(*encoded, strict=True):
            for column, cell in enumerate(row):
                if type(cell) is bool:
                    self._sheet.write_boolean(self._row, column, cell)
                elif _is_exact_number(cell):
                    self._sheet.write_number(self._row, column, float(cell))
                elif (
                    type(cell) in self._styles
                    and not getattr(cell, "tzinfo", None)
                    and getattr(cell, "year", 1901) > 1900
                ):
                    self._sheet.write_datetime(self._row, column, cell, self._styles[type(cell)])
                elif text := cell_text(cell):
                    self._write_text(column, utf8(text).decode())
            self._row += 1

    def finish(self) -> None:
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error

    def close(self) -> None:
        self._scratch.cleanup()
