"""Months' names, in whichever language a column of dates is written."""

import re
from collections.abc import Sequence
from functools import cache

from babel.dates import get_month_names

_LANGUAGES = "en de fr es it pt nl da sv nb fi pl cs sk hu ro hr sl tr id el ru uk bg"
_WORD = re.compile(r"[^\W\d_]{3,}")
_SAMPLE = 500


@cache
def _names(language: str) -> dict[str, int]:
    """Each name, and each start of one that no other month shares."""
    names = {
        word: month
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
        for word in _WORD.findall(name.casefold())
    }
    starts: dict[str, int] = {}
    for word, month in names.items():
        for start in (word[:size] for size in range(3, len(word))):
            starts[start] = month if starts.get(start, month) == month else 0
    return starts | names | ({"mrz": 3} if language == "de" else {})  # Excel's own


def _month(text: str, language: str) -> int | None:
    """The last one named, since a weekday or a place may come first and look like a month."""
    names = _names(language)
    return next((names[word] for word in reversed(_WORD.findall(text.casefold())) if names.get(word)), None)


def months_of(texts: Sequence[str]) -> list[int | None]:
    """Read in the language that names most, and what that leaves in the next best."""
    months: dict[str, int | None] = {}
    left, languages = [text for text in texts if _WORD.search(text)], _LANGUAGES.split()
    while left:
        sample, best, max_named = left[:: 1 + len(left) // _SAMPLE], "", 0
        for language in languages:
            if (named := sum(bool(_month(text, language)) for text in sample)) > max_named:
                best, max_named = language, named
            if max_named == len(sample):  # loading the others takes a while
                break
        if not max_named:
            break
        months |= {text: _month(text, best) for text in left}
        left = [text for text in left if not months[text]]
    return [months.get(text) for text in texts]
