"""Dates as people spell them."""

import re
from datetime import date, datetime, timedelta
from typing import Literal

import numpy as np
from dateutil import parser

from tenor.errors import TenorError
from tenor.jit import Array

DateOrder = Literal["dmy", "mdy", "ymd"]

_CLOCK = re.compile(
    r"(?:T|[ ,]+(?:at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
    r"(?: ?(?:Z|[A-Z]{3,4})?(?:[-+]\d\d:?(?:\d\d)?)?)"
)
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})[-/.] ?(\d{1,4})\.?")
_NUMBER = re.compile(r"\d{5,13}(?:[.,]\d+)?")
_FIRST_YEAR, _LAST_YEAR, _LONGEST = 1971, 2100, 100


class AmbiguousDatesError(TenorError):
    pass


def _from_parts(parts: tuple[str, ...], order: str) -> date | None:
    named = dict(zip("ymd" if len(parts[0]) == 4 else order, map(int, parts), strict=True))
    try:
        return date(
            named["y"] + (0 if named["y"] > 99 else 1900 if named["y"] > 70 else 2000), named["m"], named["d"]
        )
    except ValueError:
        return None


def _from_other(text: str) -> date | None:
    try:
        if not _NUMBER.fullmatch(text):
            # Parsed under two defaults, to tell whether the text itself gives the year and the month.
            first, second = (
                parser.parse(text, default=datetime(2000 + 4 * n, 1 + 2 * n, 1), fuzzy=True, ignoretz=True)
                for n in (0, 1)
            )
            return first.date() if first == second else None
        number = float(text.replace(",", "."))
        if len(text) == 8 and text.isdigit():
            return _from_parts((text[:4], text[4:6], text[6:]), "ymd")
        if number < 1e5:  # a spreadsheet's count of days
            return date(1899, 12, 30) + timedelta(int(number))
        return date(1970, 1, 1) + timedelta(seconds=number if number < 1e11 else number / 1000)
    except (ValueError, OverflowError):
        return None


def _order(numeric: dict[str, tuple[str, ...]]) -> str:
    """The one order in which nearly all the dates that do not start with their year make sense."""
    short = {text: parts for text, parts in numeric.items() if len(parts[0]) < 4}
    readings = {order: [_from_parts(parts, order) for parts in short.values()] for order in ("dmy", "mdy")}
    misfits = {order: found.count(None) for order, found in readings.items()}
    best, other = sorted(misfits, key=misfits.__getitem__)
    if readings[best] == readings[other] or (not misfits["dmy"] and all("." in text for text in short)):
        return "dmy"  # nobody puts the month first with full stops
    if misfits[other] <= 20 * misfits[best] or not misfits[other]:
        example = next(text for text, one, two in zip(short, *readings.values(), strict=True) if one != two)
        raise AmbiguousDatesError(
            f"In dates such as {example!r}, the day or the month could "
            "come first. Say which with --date-order dmy or mdy."
        )
    return best


def read_dates(cells: list[str], order: DateOrder | None) -> Array:
    """datetime64[D], with NaT for a cell that is no date. A time of day, and its zone, are ignored."""
    bare = {cell: _CLOCK.sub("", cell[:_LONGEST]).strip() for cell in set(cells)}
    distinct = sorted(set(bare.values()))
    numeric = {text: found.group(1, 3, 4) for text in distinct if (found := _NUMERIC.fullmatch(text))}
    chosen = order or _order(numeric)
    days = {}
    for text in distinct:
        day = (
            _from_parts(numeric[text], chosen)
            if text in numeric
            else _from_other(text)
            if any(map(str.isdigit, text))
            else None
        )
        days[text] = np.datetime64(day if day and _FIRST_YEAR <= day.year <= _LAST_YEAR else "NaT", "D")
    return np.array([days[bare[cell]] for cell in cells], "datetime64[D]")
