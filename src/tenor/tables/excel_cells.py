"""A workbook's cells, streamed.

openpyxl finds the sheets and knows the styles. Its own cell reader makes several objects of each cell, and
calamine holds a whole sheet in memory and hides its formats.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import cache, partial
from itertools import repeat
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import numbers
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import ARC_STYLE, MAX_ROW, SHARED_STRINGS, SHEET_MAIN_NS

from tenor.errors import TableError
from tenor.tables.source import MAX_ROW_BYTES

_DATA, _TABLE, _VALUE, _FORMULA, _INLINE, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("sheetData", "sst", "v", "f", "is", "t", "r")
)
_CHUNK_BYTES = 1 << 16
_ZERO_PADDED = re.compile("00+")


def _children(part: IO[bytes], tag: str) -> Iterator[Element]:
    """Those of the element `tag`, each dropped from the tree once it is whole."""
    builder = TreeBuilder()
    top, parser, parent, held = builder.start("top", {}), XMLParser(target=builder), None, 0
    while chunk := part.read(_CHUNK_BYTES + held):  # doubling keeps one long token linear
        parser.feed(chunk)
        parent = next(top.iter(tag), None) if parent is None else parent
        held += len(chunk)
        if parent is not None and len(parent) > 1:
            whole, held = parent[:-1], 0
            del parent[:-1]
            yield from whole
        if held > MAX_ROW_BYTES:
            raise TableError("A row is over 100 MB.")
    parser.close()
    yield from () if parent is None else parent


def _text(item: Element) -> str:
    """Plain or in styled runs, less any guide to pronunciation."""
    text = item.findtext(_TEXT, "")
    for run in item.findall(_RUN):
        text += run.findtext(_TEXT, "")
    return unescape(text) if "_x" in text else text


def _number(stored: str) -> int | float:
    return float(stored) if "." in stored or "e" in stored or "E" in stored else int(stored)


def _padded(width: int, stored: str) -> Any:
    return str(number).zfill(width) if type(number := _number(stored)) is int else number


def _dated(value: Any, style: str) -> Any:
    at_midnight = type(value) is datetime and value.time() == time()
    return value.date() if at_midnight and _shows(style) == "date" else value


@cache
def _shows(style: str) -> str | None:
    if numbers.is_timedelta_format(style) and numbers.is_date_format(style):
        return "duration"
    return numbers.is_datetime(style.lower())  # type: ignore[no-any-return]


class Sheet(NamedTuple):
    title: str
    visible: bool
    part: str


class Workbook:
    def __init__(self, file: IO[bytes]) -> None:
        reader = ExcelReader(file, read_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        self._archive, self._epoch = reader.archive, reader.wb.epoch
        self.sheets = [
            Sheet(sheet.name, sheet.state == "visible", link.target)
            for sheet, link in reader.parser.find_sheets()
            if link.target in reader.valid_files and "chartsheet" not in link.Type
        ]
        self._strings: list[str] = []
        if table := reader.package.find(SHARED_STRINGS):
            self._strings = list(map(_text, _children(self._archive.open(table.PartName[1:]), _TABLE)))
        self._styles: dict[str, str] = {}
        if ARC_STYLE in reader.valid_files:
            styles = Stylesheet.from_tree(fromstring(self._archive.read(ARC_STYLE)))
            codes = numbers.BUILTIN_FORMATS | styles.custom_formats
            self._styles = {str(at): codes.get(own.numFmtId, "") for at, own in enumerate(styles.cellXfs.xf)}

    def _date(self, style: str, stored: str) -> Any:
        try:
            return _dated(from_excel(float(stored), self._epoch, _shows(style) == "duration"), style)
        except (OverflowError, ValueError):  # no date, whatever its style
            return _number(stored)

    def _number_reader(self, style: str) -> Callable[[str], Any]:
        """For what a cell shows, where that differs in more than style from what it stores."""
        if _ZERO_PADDED.fullmatch(style):
            return partial(_padded, len(style))
        return partial(self._date, style) if _shows(style) else _number

    def _other(self, cell: Element, kind: str | None, stored: str | None) -> Any:
        if kind == "inlineStr":
            return None if (item := cell.find(_INLINE)) is None else _text(item)
        if not stored:
            # A formula that was never computed is read as its text: libraries save a review like "=)" as one.
            formula = cell.findtext(_FORMULA) if kind != "str" else None
            return f"={formula}" if formula else None
        if kind == "d":
            return _dated(from_ISO8601(stored), self._styles.get(cell.get("s", "0"), ""))
        return stored in ("1", "true") if kind == "b" else unescape(stored)

    def rows(self, sheet: Sheet, tell: Callable[[float], None]) -> Iterator[list[Any]]:
        """Every row from the first, each up to its last value. `tell` hears the share that is read."""
        strings, done, size = self._strings, 0, self._archive.getinfo(sheet.part).file_size
        readers = {name: self._number_reader(style) for name, style in self._styles.items()}
        with self._archive.open(sheet.part) as part:
            for element in _children(part, _DATA):
                number = max(int(float(element.get("r", 0))), done + 1)
                if number > done + 1:
                    if number > MAX_ROW:
                        raise ValueError(f"it has a row numbered {number:,}")
                    yield from repeat([], number - done - 1)
                if not number % 1024:
                    tell(part.tell() / size)
                done, place, row = number, 0, list[Any]()
                for cell in element:
                    kind, stored, name = cell.get("t"), cell.findtext(_VALUE), cell.get("r")
                    place = column_index_from_string(name.rstrip("0123456789")) if name else place + 1
                    if stored and kind == "s":
                        value = strings[int(stored)]
                    elif stored and (kind is None or kind == "n"):
                        value = readers.get(cell.get("s", "0"), _number)(stored)
                    elif (value := self._other(cell, kind, stored)) is None:
                        continue
                    if place == len(row) + 1:
                        row.append(value)
                    else:
                        row += [None] * (place - len(row))
                        row[place - 1] = value
                yield row
