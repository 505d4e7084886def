"""Writing XLSX workbooks. XlsxWriter makes all but the rows, for which it takes four times as long."""

import html
import io
import math
import re
import tempfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from tenor.errors import TableError
from tenor.tables.cells import as_values, cell_text, utf8
from tenor.tables.source import Block
from tenor.tables.writers import Writer

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS, _MOST_DIGITS = 1_048_576, 16_384, 32_767, 15
_DATE_STYLES = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_STYLE_NUMBERS = {kind: number for number, kind in enumerate(_DATE_STYLES, 1)}
_EPOCH, _DAY = datetime(1899, 12, 30), timedelta(1)
_SHEET = "xl/worksheets/sheet1.xml"
_INSTEAD = "Write CSV or Parquet instead."
# Characters that XML cannot hold, and text that looks like their escapes.
_UNFIT = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_TOO_LONG = "too long"


def _text_xml(text: str) -> str:
    if (
        len(text) > _MOST_CHARACTERS // 2
        and len(utf8(text).decode().encode("utf-16-le")) > 2 * _MOST_CHARACTERS
    ):
        return _TOO_LONG
    if "_x" in text or not text.isprintable():
        text = _UNFIT.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return f' t="inlineStr"><is><t xml:space="preserve">{html.escape(text, quote=False)}</t></is>'


def _is_exact_number(cell: Any) -> bool:
    if type(cell) is float:
        return math.isfinite(cell)
    if type(cell) is int:
        return bool(abs(cell) < 10**_MOST_DIGITS)
    return (
        type(cell) is Decimal and len(cell.as_tuple().digits) <= _MOST_DIGITS and abs(cell.adjusted()) < 300
    )


def _days(cell: date | time | timedelta) -> float:
    if isinstance(cell, time):
        cell = datetime.combine(_EPOCH, cell)
    if isinstance(cell, date):
        cell = cell - (_EPOCH if isinstance(cell, datetime) else _EPOCH.date())
    return cell / _DAY


def _cell_xml(cell: Any) -> str | None:
    """What follows the cell's place. A number or a date that Excel could not hold exactly becomes text."""
    kind = type(cell)
    if kind is str or cell is None:
        return _text_xml(cell) if cell else None
    if _is_exact_number(cell):
        return f"><v>{float(cell):.16G}</v>"
    if kind is bool:
        return f' t="b"><v>{cell:d}</v>'
    if kind in _DATE_STYLES and not getattr(cell, "tzinfo", None) and getattr(cell, "year", 1901) > 1900:
        return f' s="{_STYLE_NUMBERS[kind]}"><v>{_days(cell):.16G}</v>'
    return _cell_xml(cell_text(cell))


def _empty_workbook(columns: int) -> ZipFile:
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("scored")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, columns - 1, 20)  # wide enough that dates are not "####"
        for row, style in enumerate(_DATE_STYLES.values()):  # styles are numbered as they are used
            sheet.write_blank(row, 0, None, book.add_format({"num_format": style}))
    return ZipFile(file)


class ExcelWriter(Writer):
    """Text is always a string cell."""

    def __init__(self, file: IO[bytes], schema: pa.Schema) -> None:
        if len(schema) > _MOST_COLUMNS:
            raise TableError(f"An XLSX sheet holds {_MOST_COLUMNS:,} columns. {_INSTEAD}")
        self._file, self._rest, self._row = file, _empty_workbook(len(schema)), 0
        self._letters = list(map(xl_col_to_name, range(len(schema))))
        self._head, _, self._tail = re.split(b"</?sheetData>", self._rest.read(_SHEET))
        # The archive's form depends on the sheet's size, and the sheet begins with its number of rows.
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._sheet = Path(self._scratch.name, "sheet.xml").open("wb")  # noqa: SIM115
        self._write_head()
        self.write(self.encode([[name] for name in schema.names]))

    def _write_head(self) -> None:
        extent = f'<dimension ref="A1:{self._letters[-1]}{self._row}"'.ljust(40)
        self._sheet.write(re.sub(b'<dimension ref=".*?"', extent.encode(), self._head) + b"<sheetData>")

    def encode(self, block: Block) -> list[list[str | None]]:
        return [list(map(_cell_xml, as_values(column))) for column in block]

    def write(self, encoded: list[list[str | None]]) -> None:
        if self._row + len(encoded[0]) > _MOST_ROWS:
            raise TableError(f"An XLSX sheet holds {_MOST_ROWS:,} rows. {_INSTEAD}")
        if places := [cells.index(_TOO_LONG) for cells in encoded if _TOO_LONG in cells]:
            row = self._row + min(places)
            raise TableError(
                f"Row {row:,} has a cell over XLSX's {_MOST_CHARACTERS:,} characters. {_INSTEAD}"
            )
        rows = list(map(str, range(self._row + 1, self._row + 1 + len(encoded[0]))))
        columns = [
            [f'<c r="{letter}{row}"{cell}</c>' if cell else "" for row, cell in zip(rows, cells, strict=True)]
            for letter, cells in zip(self._letters, encoded, strict=True)
        ]
        lines = zip(rows, map("".join, zip(*columns, strict=True)), strict=True)
        self._sheet.writelines(utf8(f'<row r="{row}">{cells}</row>') for row, cells in lines)
        self._row += len(rows)

    def finish(self) -> None:
        self._sheet.write(b"</sheetData>" + self._tail)
        self._sheet.seek(0)
        self._write_head()
        self._sheet.close()
        with ZipFile(self._file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name in self._rest.namelist():
                if name == _SHEET:
                    archive.write(self._sheet.name, name)
                else:
                    archive.writestr(name, self._rest.read(name))

    def close(self) -> None:
        try:
            self._sheet.close()
        finally:
            self._scratch.cleanup()
