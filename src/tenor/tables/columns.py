"""Finding columns by their names, and naming columns so that none is overwritten."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from tenor.errors import TableError

_TEXT_WORDS = {
    "text", "review", "comment", "content", "body", "feedback", "message", "tweet",
    "sentence", "verbatim", "opinion",
}  # fmt: skip
# Words that may stand beside those and still mean the review: "full_text", "Customer Comments".
_HARMLESS_WORDS = {
    "full",
    "customer",
    "user",
    "verified",
    "raw",
    "original",
    "product",
    "free",
    "open",
    "the",
    "your",
}
# Words that make a column something else, however much it reads like prose.
_OTHER_WORDS = {
    "title",
    "headline",
    "summary",
    "reply",
    "response",
    "date",
    "time",
    "name",
    "author",
    "url",
    "id",
}
# A column named for labels comes before one of ratings.
_LABEL_WORDS = (
    {"label", "sentiment", "polarity", "target", "gold"},
    {"star", "rating", "score", "overall", "recommended", "liked"},
)
_DATES = {"date", "time", "timestamp", "datetime", "at", "created", "published", "posted", "submitted", "day"}
_GROUPS = {
    "product", "item", "app", "game", "hotel", "restaurant", "store", "branch", "business", "brand", "model",
    "variation", "variant", "category", "department", "sku", "asin",
}  # fmt: skip
_STARS = {"star", "rating", "score", "overall"}
# For each role, best first: the words that name such a column, and those that may stand beside them.
# No word for a person or a place is among them, since the column would go into the page.
ROLES = {
    "date": [(_DATES, {"review", "unix", "of", "on", "utc"})],
    "group": [(_GROUPS, {"name"}), (_GROUPS, {"id", "title"})],
    "stars": [(_STARS, {"review", "user", "customer", "your"})],
}
_BESIDE_LABELS = {"review", "user", "customer", "true", "your"}
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
# A word, or two characters of a script without spaces.
_SPOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|(?<!\S)[^\W\d_]\S*")


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _words(name: str) -> set[str]:
    joined = re.sub(r"(?i)review(?=text|body)", r"\g<0> ", name)
    return {word.lower().removesuffix("s") for word in _WORDS.findall(joined)}


def names_text(name: str, chosen: Sequence[str]) -> bool:
    """Whether a header cell is a column that the user chose, or else a usual name for the text."""
    if chosen:
        return plain_name(name) in map(plain_name, chosen)
    words = _words(name[:100]) - _HARMLESS_WORDS
    return bool(words) and words <= _TEXT_WORDS


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:40]) + (f" and {len(shown) - 40:,} more" if len(shown) > 40 else "")


def named_column(names: Sequence[str], wanted: str, option: str) -> int:
    found = [place for place, name in enumerate(names) if name == wanted]
    found = found or [place for place, name in enumerate(names) if plain_name(name) == plain_name(wanted)]
    if not found:
        raise TableError(
            f"Column {wanted!r} not found; the table has {listed(names)}. Choose one with {option}."
        )
    if len(found) > 1:
        raise TableError(f"{len(found)} columns are called {wanted!r}. Rename all but one.")
    return found[0]


def _mean_words(cells: Iterable[Any]) -> float:
    """NaN for a column with nothing in it."""
    filled = [cell for cell in cells if cell is not None and cell != ""]
    words = sum(len(_SPOKEN.findall(cell[:300])) for cell in filled if isinstance(cell, str))
    return words / len(filled) if filled else math.nan


def find_text(names: Sequence[str], sample: Sequence[Sequence[Any]], chosen: Sequence[str]) -> list[int]:
    """The places of the chosen columns, or of the one column that is plainly the text.

    `sample` holds some cells of each column.
    """
    if chosen:
        return list(dict.fromkeys(named_column(names, wanted, "--text") for wanted in chosen))
    places, lengths = set(range(len(names))), [_mean_words(cells) for cells in sample]
    named = {place for place in places if names_text(names[place], ())}
    prose = {place for place in places if lengths[place] >= 3 and not _words(names[place]) & _OTHER_WORDS}
    hinted = {place for place in prose if _words(names[place]) & _TEXT_WORDS}
    # The best evidence first. A column of 0s and 1s, or of labels, called "feedback" is not the text.
    found = (
        hinted | {place for place in named if lengths[place] > 1.2}
        or {place for place in named if lengths[place] != 0}
        or prose
        or {place for place in named if _words(names[place]) & {"text", "review"}}
        or (places if len(places) == 1 else set())
    )
    if len(found) != 1:
        rivals = (
            f"{listed(names[place] for place in sorted(found))} could each be it"
            if found
            else "none stands out"
        )
        raise TableError(
            f"Which column holds the text? The file has {listed(names)}, and {rivals}. "
            "Choose with --text, repeated to join several."
        )
    return list(found)


def find_label(names: Sequence[str], chosen: str | None) -> int:
    """The place of the chosen column, or of the one whose name plainly says that it holds labels."""
    if chosen is not None:
        return named_column(names, chosen, "--label")
    # In a file that tenor scored, `sentiment` is its own answer.
    ours = {name.replace("_stage", "", 1) for name in names if name.startswith("sentiment_stage")}
    for usual in _LABEL_WORDS:
        found = [
            place
            for place, name in enumerate(names)
            if name not in ours and (words := _words(name[:100]) - _BESIDE_LABELS) and words <= usual
        ]
        if found:
            break
    if len(found) != 1:
        rivals = f"{listed(names[place] for place in found)} could each be it" if found else "none stands out"
        raise TableError(
            f"Which column holds the labels? The file has {listed(names)}, and {rivals}. Choose with --label."
        )
    return found[0]


def find_role(names: Sequence[str], role: str, chosen: str | None) -> list[int]:
    """The places of the chosen column or, unless that is "none", of those named like one of the ROLES."""
    if chosen is not None:
        return [] if chosen == "none" and chosen not in names else [named_column(names, chosen, f"--{role}")]
    for usual, beside in ROLES[role]:
        if found := [
            place
            for place, name in enumerate(names)
            if (words := _words(name[:100])) & usual and words <= usual | beside
        ]:
            return found
    return []


def without_clash(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Our names, all with one suffix if any is taken. Case aside, because databases ignore it."""
    taken = set(map(plain_name, theirs))
    renamed = ([name + (f"_{number}" if number > 1 else "") for name in ours] for number in count(1))
    return next(names for names in renamed if taken.isdisjoint(names))


def distinct(names: Sequence[str]) -> list[str]:
    """Names for formats that cannot repeat one: the second "note" becomes "note_2"."""
    taken, seen, result = set(names), set(), []
    for name in names:
        if name in seen:
            name = next(other for number in count(2) if (other := f"{name}_{number}") not in taken)
        taken.add(name)
        seen.add(name)
        result.append(name)
    return result
