"""Labels as people keep them (stars, words, flags), read as sentiments."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tenor._utils.arrays import Array
from tenor.errors import LabelError
from tenor.stages.heads import MIXED, NEGATIVE, NEUTRAL, POSITIVE, SENTIMENTS
from tenor.text.batches import as_text, text_list

UNUSABLE = -1
Scale = tuple[float, float]

_CODES_BY_NAME = {name: code for code, name in enumerate(SENTIMENTS)} | {"skip": UNUSABLE}
_WORDS = {
    POSITIVE: "positive|positives|pos|p|+|+ve|good|true|t|yes|y"
    "|like|liked|recommended|thumbs up|up|👍|promoter",
    NEGATIVE: "negative|negatives|neg|n|-|-ve|bad|false|f|no"
    "|dislike|disliked|not recommended|thumbs down|down|👎|detractor",
    NEUTRAL: "neutral|neutrals|neu|neut|neutr|ntr|ntrl",
    MIXED: "mixed|mix|passive",
}
_CODES_BY_WORD = {word: code for code, words in _WORDS.items() for word in words.split("|")}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_SIGNS = str.maketrans({"_": " ", "\ufe0f": "", "−": "-"})
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d+)?(?:e[-+]?\d{1,2})?")
_MODIFIERS = re.compile(r"^(?:label |(?:very|extremely|strongly|somewhat|slightly|mostly) )(?=\D)|\.$")
_NUMBER_WORDS = {
    word: str(count) for count, word in enumerate(["zero", "one", "two", "three", "four", "five"])
}
_RATING = re.compile(
    r"(?:rated )?([-+]?\d{1,9}(?:[.,]\d+)?)(?: ?stars?| ?[★⭐*])?"
    r"(?: ?(?:/|out of|of) ?([1-9]\d{0,2})(?:\.0)?)?(?: stars?)?"
)
_STAR_ROW = re.compile(r"([★⭐*]{1,10})(☆{0,9})")
# A value rarer than this neither sets the scale nor stops the run; it is only reported.
_STRAY_PROPORTION = 0.01
# On a scale from 0 to 1, how far from its centre a rating is still middling: 3 of 5, or 5 or 6 of 10.
_MIDDLE_HALF_WIDTH = 0.11


class _Rating(NamedTuple):
    value: float
    best: float | None  # where the label says so itself
    in_stars: bool


@dataclass
class Labels:
    codes: Array  # int8 for each row: a sentiment, or UNUSABLE
    mapping: dict[str, str]  # each value that was understood, and its sentiment
    unusable: Counter[str]  # the others; "" stands for a missing label

    def counts(self) -> dict[str, int]:
        return {
            name: count for code, name in enumerate(SENTIMENTS) if (count := int((self.codes == code).sum()))
        }


def _normalize(value: Any) -> str:
    """So that 4, 4.0 and "4" are one label, as are "POS" and "pos"."""
    text = unicodedata.normalize("NFKC", as_text(value)).casefold().translate(_SIGNS)
    text = " ".join(text.split())
    if _NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.10g}"
    return "" if text in _MISSING else text


def _rating(value: str) -> _Rating | None:
    if stars := _STAR_ROW.fullmatch(value.replace(" ", "")):
        return _Rating(len(stars[1]), len(stars[0]) if stars[2] else None, True)
    first, _, rest = value.partition(" ")
    if match := _RATING.fullmatch(
        f"{_NUMBER_WORDS[first]} {rest}".strip() if first in _NUMBER_WORDS else value
    ):
        return _Rating(
            float(match[1].replace(",", ".")), float(match[2]) if match[2] else None, "star" in value
        )
    return None


def _format_counts(counts: Mapping[str, int], limit: int = 8) -> str:
    common = Counter(counts).most_common(limit)
    more = f" and {len(counts) - limit:,} more" if len(counts) > limit else ""
    return ", ".join(f"{value[:30]!r} ({count:,})" for value, count in common) + more


def _error(problem: str, keywords: str, options: str) -> LabelError:
    """`problem`, with an example of its cure in Python's keywords or in the command's options."""
    return LabelError(f"{problem}, as in {keywords}.", for_command_line=f"{problem}, as in {options}.")


def _guess_scale(ratings: dict[str, _Rating], counts: Counter[str]) -> Scale:
    values = np.repeat([rating.value for rating in ratings.values()], [counts[value] for value in ratings])
    if len(values) > 10 and (values > 10).sum() == 1:  # as a row of totals has
        values = values[values <= 10]
    low, high = (
        np.quantile(values, _STRAY_PROPORTION, method="lower"),
        np.quantile(values, 1 - _STRAY_PROPORTION, method="higher"),
    )
    if all(rating.in_stars for rating in ratings.values()) and 1 <= low <= high <= 5:
        return 1, 5
    if low == high:  # one value, perhaps with a few of another class
        low, high = values.min(), values.max()
    if low >= 1 and 4 < high <= 5:
        return 1, 5
    if low >= 1 and 8 < high <= 10:
        return 1, 10
    if low >= 0 and high <= 1:
        return 0, 1
    if -2 <= low < 0 and high == -low:
        return low, high
    labels = _format_counts({value: counts[value] for value in ratings})
    high = max(high, low + 1)
    raise _error(
        f"The labels {labels} could be on more than one scale. "
        "Give the worst and the best, or each label's meaning",
        f"scale=({low:g}, {high:g}), scale=(1, 5) or mapping={{2: 'positive'}}",
        f"--scale {low:g}..{high:g}, --scale 1..5 or --map 2=positive",
    )


def _on_scale(value: float, worst: float, best: float) -> int:
    position = (value - worst) / (best - worst)
    if not 0 <= position <= 1:
        return UNUSABLE
    if abs(position - 0.5) > _MIDDLE_HALF_WIDTH:
        return POSITIVE if position > 0.5 else NEGATIVE
    # The middle of three classes is neutral by custom; that of five stars usually weighs good against bad.
    return NEUTRAL if abs(best - worst) == 2 else MIXED


def _codes_by_value(counts: Counter[str], scale: Scale | None, mapping: Mapping[Any, str]) -> dict[str, int]:
    if not isinstance(mapping, Mapping):
        raise LabelError(
            f"mapping= is a dict, such as {{'gut': 'positive'}}; not a {type(mapping).__name__}."
        )
    if invalid := [name for name in mapping.values() if _normalize(name) not in _CODES_BY_NAME]:
        raise LabelError(f"A label can mean {', '.join(_CODES_BY_NAME)}; not {invalid[0]!r}.")
    if scale is not None and (np.shape(scale) != (2,) or scale[0] == scale[1]):
        problem = f"Cannot use {scale!r} as a scale. Give the worst rating and the best"
        raise _error(problem, "scale=(1, 5)", "--scale 1..5")
    codes_by_value = {_normalize(value): _CODES_BY_NAME[_normalize(name)] for value, name in mapping.items()}
    words = {value: _MODIFIERS.sub("", value) for value in counts if value not in codes_by_value}
    if "n" in words and any(word.startswith("neg") for word in words.values()):
        problem = "The label 'n' could be negative or neutral. Say which"
        raise _error(problem, "mapping={'n': 'neutral'}", "--map n=neutral")
    if "+" not in words:  # alone, a dash marks an empty cell
        codes_by_value |= {value: UNUSABLE for value in words if value == "-"}
        words.pop("-", None)
    codes_by_value |= {value: _CODES_BY_WORD[word] for value, word in words.items() if word in _CODES_BY_WORD}
    ratings = {value: rating for value in words if len(value) < 40 and (rating := _rating(value))}
    for value, (points, best, _) in ratings.items():
        if best and best > 1:
            codes_by_value[value] = _on_scale(max(points, 1), 1, best)
    bare = {value: rating for value, rating in ratings.items() if not rating.best}
    # A stray number among words is not a rating.
    if bare and (scale or sum(counts[value] for value in bare) > _STRAY_PROPORTION * counts.total()):
        worst, best = scale or _guess_scale(bare, counts)
        codes_by_value |= {value: _on_scale(rating.value, worst, best) for value, rating in bare.items()}
    return codes_by_value


def read_labels(cells: Any, scale: Scale | None = None, mapping: Mapping[Any, str] | None = None) -> Labels:
    """`scale` is the worst rating and the best. `mapping` gives labels' meanings, and has the last word."""
    written = text_list(cells)
    normalized = {cell: _normalize(cell) for cell in set(written)}
    counts = Counter(map(normalized.__getitem__, written))
    missing = counts.pop("", 0)
    codes_by_value = _codes_by_value(counts, scale, mapping or {})
    unknown = Counter({value: count for value, count in counts.items() if value not in codes_by_value})
    # A few unknown labels are left out. One that is common, or many together, stop the run.
    total = counts.total()
    if unknown and (
        max(unknown.values()) > max(_STRAY_PROPORTION * 5 * total, 2) or unknown.total() > total / 5
    ):
        example = max(unknown, key=unknown.__getitem__)[:30]
        raise _error(
            f"What do the labels {_format_counts(unknown)} mean? "
            f"A label can mean {', '.join(_CODES_BY_NAME)}. Say which",
            f"mapping={{{example!r}: 'positive'}}",
            f"--map '{example}=positive'",
        )
    usable = {
        value: codes_by_value[value] for value in counts if codes_by_value.get(value, UNUSABLE) != UNUSABLE
    }
    codes = {cell: usable.get(value, UNUSABLE) for cell, value in normalized.items()}
    in_order = sorted(usable, key=lambda value: (rating.value if (rating := _rating(value)) else 0, value))
    unusable = Counter({value: count for value, count in counts.items() if value not in usable})
    if missing:
        unusable[""] = missing
    return Labels(
        np.fromiter(map(codes.__getitem__, written), np.int8, len(written)),
        {value: SENTIMENTS[usable[value]] for value in in_order},
        unusable,
    )
