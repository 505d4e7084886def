"""Dates as people spell them."""

import re
from datetime import date, datetime, timedelta
from typing import Literal

import numpy as np

from tenor._utils.arrays import Array
from tenor.errors import TenorError
from tenor.report.months import months_of

DateOrder = Literal["dmy", "mdy", "ymd"]

_CLOCK = re.compile(
    r"(?:(?<=\d)T|(?<=\d{4}):|(?<![\d:]))\d{1,2}[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
    r"(?: ?(?:Z|UTC|GMT)?[-+]\d\d?(?::?\d\d)?\b|Z)?"
    r"|(?<=\d)(?<!:\d\d) \d\d?\.\d\d\.\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?"
    r"(?: ?[-+]\d\d:?\d\d| [A-Z][A-Za-z/_]+)?$"
    r"|(?<![\d:./-])\d\d?(?:\.\d\d)? ?(?:[AaPp]\.?[Mm]\b\.?|h\b|Uhr\b|o.clock)"
)
# Three numbers, whatever words stand around them.
_NUMERIC = re.compile(r"(?<!\d)(\d{1,4})([-/. 年년]) ?(\d{1,2})(?:\2|[,月월]) ?(\d{1,4})(?!\d)")
_MONTH_ONLY = re.compile(r"(\d{4})[-/.年](\d\d?)月?|(\d\d?)[-/.](\d{4})")
_NUMBER = re.compile(r"(?:/Date\()?(\d{5,19}(?:[.,]\d+)?)(?:[-+]\d{4})?(?:\)/)?")
_AT_AN_HOUR = re.compile(r"(?i)(?:\b(?:at|um|om|à|às|alle|las|kl\.?)|@) ?\d\d$")
_NO_YEAR = re.compile(r"\d\d?[-/.]\d\d?\.?")
_DIGITS = re.compile(r"\d+")
_FIRST_YEAR, _LAST_YEAR, _MAX_LENGTH = 1971, 2100, 100


class AmbiguousDatesError(TenorError):
    pass


def _from_parts(parts: tuple[str, ...], order: str) -> date | None:
    """A year of four digits says where it stands."""
    order = "ymd" if len(parts[0]) == 4 else "dmy" if len(parts[2]) == 4 and order == "ymd" else order
    year, month, day = (int(parts[order.index(part)]) for part in "ymd")
    if len(parts[order.index("y")]) <= 2:  # 0001 is .NET's mark of a missing date, and not 2001
        year += 1900 if year > 70 else 2000
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        return None


def _has_year(text: str) -> bool:
    """A short year has two digits and stands by the day or the month, unlike the hour in "5 May at 10"."""
    numbers = _DIGITS.findall(text)
    if any(len(number) == 4 for number in numbers):
        return True
    return len(numbers) == 2 and len(numbers[1]) == 2 and not _AT_AN_HOUR.search(text)


def _from_name(text: str, month: int, order: DateOrder | None) -> date | None:
    numbers = _DIGITS.findall(text)
    if len(numbers) == 1 and len(numbers[0]) == 4:
        numbers.append("1")
    # "Mar-26" may be a day or a year, and "ago" is August in Spanish.
    if len(numbers) < 2 or text.endswith("ago") or not _has_year(text):
        return None
    return _from_parts((numbers[0], str(month), numbers[1]), "ymd" if order == "ymd" else "dmy")


def _from_number(written: str) -> date | None:
    if written.isdigit() and len(written) in (8, 14):
        return _from_parts((written[:4], written[4:6], written[6:8]), "ymd")
    number = float(written.replace(",", "."))
    if number < 1e5:  # a spreadsheet's count of days
        return date(1899, 12, 30) + timedelta(int(number))
    if number < 1e8:
        return None
    while number >= 1e11:  # Unix time, in thousandths of a second or less
        number /= 1000
    return date(1970, 1, 1) + timedelta(seconds=number)


def _from_other(text: str) -> date | None:
    if found := _NUMBER.fullmatch(text):
        return _from_number(found[1])
    if found := _MONTH_ONLY.fullmatch(text):
        return _from_parts((found[1] or found[4], found[2] or found[3], "1"), "ymd")
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        return None


def _span(days: list[date | None]) -> timedelta:
    known = [day for day in days if day] or [date.min]
    return max(known) - min(known)


def _order(numeric: dict[str, tuple[str, ...]]) -> str:
    """The one order in which nearly all the dates that do not start with their year make sense."""
    short = {text: parts for text, parts in numeric.items() if len(parts[0]) < 4}
    parsed = {
        order: [_from_parts(parts, order) for parts in short.values()] for order in ("dmy", "mdy", "ymd")
    }
    misfits = {order: found.count(None) for order, found in parsed.items()}
    best, other = sorted(("dmy", "mdy"), key=misfits.__getitem__)
    # Nobody puts the month first with full stops.
    dotted = all(f"{parts[0]}." in text for text, parts in short.items())
    if parsed[best] == parsed[other] or (dotted and not misfits["dmy"]):
        best, is_clear = "dmy", True
    else:
        is_clear = misfits[other] > 20 * misfits[best]
    # Days that are read as years spread over three decades.
    if is_clear and misfits["ymd"] <= misfits[best] and _span(parsed["ymd"]) < _span(parsed[best]):
        other, is_clear = "ymd", False
    if not is_clear:
        pairs = zip(short.values(), parsed[best], parsed[other], strict=True)
        example = "/".join(next(parts for parts, one, two in pairs if one != two))
        first, second = sorted((best, other))
        names = {"d": "day", "m": "month", "y": "year"}
        cause = (
            f"In dates such as {example!r}, the {names[first[0]]} or the {names[second[0]]} could come first."
        )
        raise AmbiguousDatesError(
            f"{cause} Say which with date_order={first!r} or {second!r}.",
            for_command_line=f"{cause} Say which with --date-order {first} or {second}.",
        )
    return best


def _without_clock(cell: str) -> str:
    return _CLOCK.sub("", " ".join(cell[:_MAX_LENGTH].split())).strip()


def _is_day_and_month(text: str, month: int | None) -> bool:
    if _NO_YEAR.fullmatch(text):
        return True
    return bool(month and _DIGITS.search(text)) and "ago" not in text.split() and not _has_year(text)


def lack_years(cells: list[str]) -> bool:
    """Whether most of these dates, which could not be read, give only a day and a month."""
    texts = [_without_clock(cell) for cell in cells[:: 1 + len(cells) // 100]]
    return 2 * sum(map(_is_day_and_month, texts, months_of(texts))) > len(texts)


def read_dates(cells: list[str], order: DateOrder | None) -> Array:
    """datetime64[D], with NaT for a cell that is no date. A time of day, and its zone, are ignored."""
    bare = {cell: _without_clock(cell) for cell in set(cells)}
    distinct = sorted(text for text in set(bare.values()) if _DIGITS.search(text))
    numeric = {text: found.group(1, 3, 4) for text in distinct if (found := _NUMERIC.search(text))}
    chosen, others = order or _order(numeric), [text for text in distinct if text not in numeric]
    days = {text: _from_parts(parts, chosen) for text, parts in numeric.items()}
    for text, month in zip(others, months_of(others), strict=True):
        days[text] = _from_name(text, month, order) if month else _from_other(text)
    known = {
        text: np.datetime64(day)
        for text, day in days.items()
        if day and _FIRST_YEAR <= day.year <= _LAST_YEAR
    }
    return np.array([known.get(bare[cell], "NaT") for cell in cells], "datetime64[D]")
