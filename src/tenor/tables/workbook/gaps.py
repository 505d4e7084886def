"""The few things in a workbook that calamine does not give, read only from the files that have them.

In XLSX, those are zero-padded numbers, long integers, dates stored as text, the text of a formula that was
never computed, and inline strings in a <v>. In ODS, they are merged cells. openpyxl gives only some of
these, takes eight times as long, and fails on styles that are of no use here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile, is_zipfile

from tenor.errors import TableError

_LARGE_PART, _MAX_STYLES = 50_000_000, 100_000
# The parts that are read, and how many times its stored size a large one may unpack to. Real sheets reach 20.
_MAX_EXPANSION = {"worksheets/": 100, "content.xml": 100, "sharedstrings": 30, "workbook.": 1, "styles.": 1}
_ZERO_PADDED = re.compile("00+")
_REFERENCE = re.compile("([A-Z]{1,3})([0-9]{1,7})")
# Each starts with plain text, which `re` finds quickly.
_ODD_CELLS = [
    re.compile(pattern)
    for pattern in (
        rb"f>(?<=[/:]f>)\s*<(?!(?:\w+:)?v(?: [^>/]*)?>[^<])",
        rb"v>-?\d{16}",
        rb"inlineStr[^<]*<(?:\w+:)?v>",
        rb""" t=["']d["']""",
    )
]
_MERGED = [re.compile(rb"mergeCell ")]
_SPANNED = [re.compile(rb"""number-rows-spanned=["'](?!1["'])""")]


class Merge(NamedTuple):
    first_row: int
    last_row: int
    column: int


def _local(name: str) -> str:
    """Without its namespace, which differs in Strict Open XML."""
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


class Package:
    """A workbook in which calamine leaves nothing that can be filled in."""

    def merges(self, title: str) -> list[Merge] | None:
        """None if calamine should be asked."""
        return None

    def corrections(self, title: str) -> dict[int, dict[int, Any]]:
        """Cells by row and column, from 0."""
        return {}


class _Zipped(Package):
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._parts = {part.filename.lower().replace("\\", "/"): part for part in archive.infolist()}

    def _find(self, name: str, patterns: list[re.Pattern[bytes]]) -> set[re.Pattern[bytes]]:
        found, end = set[re.Pattern[bytes]](), b""
        with self._archive.open(self._parts[name]) as part:
            while chunk := part.read(1 << 20):
                # Whole tags only, and the last few again with the next chunk.
                data = end + chunk
                cut, end = data.rfind(b"</") + 1 or len(data), data[-500:]
                found.update(pattern for pattern in patterns if pattern.search(data, 0, cut))
        return found

    def _elements(self, name: str, *tags: str) -> Iterator[tuple[str, Element]]:
        """Each as it ends. It is emptied afterwards, so that the tree stays small."""
        if name in self._parts:
            with self._archive.open(self._parts[name]) as part:
                for _, element in iterparse(part):
                    if (tag := _local(element.tag)) in tags:
                        yield tag, element
                        element.clear()


class _OpenDocument(_Zipped):
    def merges(self, title: str) -> list[Merge]:
        merges, row = list[Merge](), 0
        spanned = self._find("content.xml", _SPANNED)
        for tag, element in self._elements("content.xml", "table", "table-row") if spanned else ():
            if tag == "table":
                if _attributes(element).get("name") == title:
                    return merges
                merges, row = [], 0
                continue
            column = 0
            for cell in map(_attributes, element):
                if (rows := int(cell.get("number-rows-spanned", 1))) > 1:
                    merges.append(Merge(row, row + rows - 1, column))
                column += int(cell.get("number-columns-repeated", 1))
            row += int(_attributes(element).get("number-rows-repeated", 1))
        return []


def _corrected(cell: Element, digits: int) -> Any:
    """The value, if calamine's is wrong. `digits` is what the cell's format pads a number to."""
    kind, held = cell.get("t", "n"), {_local(child.tag): child.text for child in cell}
    if not (stored := held.get("v")):
        # Libraries save a review like "=) love it" as a formula.
        return f"={held['f']}" if held.get("f") and kind != "str" and "is" not in held else None
    if kind == "n" and stored.removeprefix("-").isdigit():
        return stored.zfill(digits) if digits else int(stored) if len(stored) > 15 else None
    if kind == "d":
        with suppress(ValueError):
            moment = datetime.fromisoformat(stored).replace(tzinfo=None)
            return moment.date() if moment.time() == datetime.min.time() else moment
    return stored if kind == "inlineStr" and "is" not in held else None


class _OfficeOpenXml(_Zipped):
    def __init__(self, archive: ZipFile) -> None:
        super().__init__(archive)
        targets = {
            link.get("Id"): link.get("Target", "").lower()
            for _, link in self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        }
        self._sheets = {
            sheet.get("name"): "xl/"
            + targets.get(_attributes(sheet).get("id"), "").removeprefix("/").removeprefix("xl/")
            for _, sheet in self._elements("xl/workbook.xml", "sheet")
        }
        self._digits, self._found = self._padded_styles(), dict[str, set[re.Pattern[bytes]]]()

    def _padded_styles(self) -> dict[str, int]:
        codes, formats, digits = dict[str | None, str](), list[str | None](), dict[str, int]()
        for tag, element in self._elements("xl/styles.xml", "numFmt", "xf", "cellStyleXfs", "cellXfs"):
            if tag == "numFmt":
                codes.setdefault(element.get("numFmtId"), element.get("formatCode", ""))
            elif tag == "xf":
                formats.append(element.get("numFmtId"))
            else:  # cells refer to the second list
                found = {
                    str(style): codes.get(own, "") for style, own in enumerate(formats) if tag == "cellXfs"
                }
                digits |= {style: len(code) for style, code in found.items() if _ZERO_PADDED.fullmatch(code)}
                formats = []
            if len(formats) > _MAX_STYLES:
                raise TableError(f"The workbook has over {_MAX_STYLES:,} styles. Save the sheet as CSV.")
        return digits

    def _has(self, title: str, patterns: list[re.Pattern[bytes]]) -> bool:
        if title not in self._found:
            self._found[title] = self._find(self._sheets[title], _ODD_CELLS + _MERGED)
        return not self._found[title].isdisjoint(patterns)

    def merges(self, title: str) -> list[Merge] | None:
        """calamine parses the sheet a second time to find them."""
        return None if self._has(title, _MERGED) else []

    def corrections(self, title: str) -> dict[int, dict[int, Any]]:
        found, row = defaultdict[int, dict[int, Any]](dict), -1
        is_needed = self._digits or self._has(title, _ODD_CELLS)
        for _, cells in self._elements(self._sheets[title], "row") if is_needed else ():
            row, column = int(float(cells.get("r", row + 2))) - 1, -1
            for cell in cells:
                column += 1
                if reference := _REFERENCE.fullmatch(cell.get("r", "")):
                    letters = reversed(reference[1].encode())
                    column = sum((letter - 64) * 26**power for power, letter in enumerate(letters)) - 1
                if (value := _corrected(cell, self._digits.get(cell.get("s", "0"), 0))) is not None:
                    found[row][column] = value
        return found


def open_package(path: Path) -> Package:
    """Also refuses a workbook that is far smaller than what it unpacks to."""
    if not is_zipfile(path):
        return Package()
    archive = ZipFile(path)
    for part in archive.infolist():
        max_ratio = next(
            (max_ratio for name, max_ratio in _MAX_EXPANSION.items() if name in part.filename.lower()), None
        )
        if max_ratio and part.file_size > max(_LARGE_PART, max_ratio * part.compress_size):
            raise TableError(
                f"The workbook's part {part.filename[:60]!r} unpacks to {part.file_size // 10**6:,} MB, "
                "far more than a real one of its size. Save the sheet as CSV."
            )
    names = {name.lower() for name in archive.namelist()}
    if "content.xml" in names:
        return _OpenDocument(archive)
    return _OfficeOpenXml(archive) if "xl/workbook.xml" in names else Package()
