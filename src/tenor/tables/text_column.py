"""Which field holds the reviews, from the names and from a sample of each field's cells."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from tenor.tables.fields import Field
from tenor.tables.names import GROUP_WORDS, WORDS, export_column, is_question, names_text, words_of

# A word, or two characters of a script without spaces.
_SPOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|(?<!\S)[^\W\d_]\S*")
# JSON or Python's print of it, a link, or an e-mail address.
_NOT_LANGUAGE = re.compile(
    r"""\s*(?:\[?\s*\{\s*["'}]|\[\s*(?:["'].*["']\s*[],]|]\s*$)|(?:https?://\S+|[^\s@]+@\w\S*)\s*$)"""
)
_SAMPLE_CHARACTERS, _PROSE_WORDS = 300, 3


class Evidence(IntEnum):
    """Why a field is taken for the text."""

    NONE = 0
    PROSE = 1  # it is the only free text, though its name does not say so
    STATUS_NAME = 2
    NAME = 3


class Choice(NamedTuple):
    candidates: list[Field]  # the likeliest first
    evidence: Evidence
    is_clear: bool  # the first candidate is the text


class _Profile:
    def __init__(self, field: Field, cells: Sequence[Any], question: str | None) -> None:
        """`cells` are some that are not empty."""
        self.field, self.cells, name = field, cells, question or field.name
        self.texts = [cell[:_SAMPLE_CHARACTERS] for cell in cells if type(cell) is str]
        self.is_question, self.name_words = is_question(name), words_of(name)
        self.is_named = names_text(name)
        self.is_hinted = bool(self.name_words & WORDS["text"])

    @cached_property
    def mean_words(self) -> float:
        return sum(len(_SPOKEN.findall(text)) for text in self.texts) / max(len(self.cells), 1)

    @cached_property
    def is_structured(self) -> bool:
        containers = sum(type(cell) in (list, dict) for cell in self.cells)
        return 2 * (containers + sum(map(bool, map(_NOT_LANGUAGE.match, self.texts)))) > len(self.cells)

    @property
    def is_named_otherwise(self) -> bool:
        """A question's words say little: "Tell us about your time with us" holds no times."""
        if self.is_question or self.is_named:
            return False
        others = WORDS["answer"] if self.is_hinted else GROUP_WORDS
        return bool(self.name_words & (WORDS["not_text"] | others))

    @cached_property
    def is_proper_names(self) -> bool:
        """As people, places and products are written. Text in capitals only does not count."""
        words = [word for text in self.texts if not text.isupper() for word in text.split()[1:]]
        return sum(word[0].isupper() for word in words) > 0.6 * len(words) > 0

    @cached_property
    def is_choices(self) -> bool:
        """A few short answers over and over, as a list of options gives."""
        is_punctuated = 2 * sum(text.rstrip().endswith((".", "!")) for text in self.texts) > len(self.texts)
        return 0 < 3 * len(set(self.texts)) <= len(self.texts) and self.mean_words < 7 and not is_punctuated

    @property
    def is_prose(self) -> bool:
        return self.mean_words >= _PROSE_WORDS and not self.is_proper_names


def _best_named(named: list[_Profile]) -> list[_Profile]:
    """A column of labels called "feedback" gives way to one of words, as a quoted post does to the post."""
    named = [own for own in named if own.mean_words > 1.2] or [own for own in named if own.cells] or named
    strong = [own for own in named if own.is_named and not own.name_words <= WORDS["status"]]
    if any(own.field.path for own in strong):
        named = [own for own in named if not own.name_words <= WORDS["status"]]
    depth = min((len(own.field.path) for own in named if own.is_named), default=None)
    return [own for own in named if depth is None or len(own.field.path) <= depth]


def choose_text(
    sample: Mapping[Field, Sequence[Any]],
    questions: Mapping[int, str],
    are_opinions: Callable[[list[str]], bool] = lambda texts: True,
) -> Choice:
    """`sample` has some of each field's filled cells. `are_opinions` is the last test of unnamed prose."""
    if known := export_column([field.name for field in sample], "text"):
        return Choice([field for field in sample if field.name == known], Evidence.NAME, True)
    profiles = [_Profile(field, cells, questions.get(field.column)) for field, cells in sample.items()]
    worded = [own for own in profiles if (own.mean_words or not own.cells) and not own.is_structured]
    possible = [own for own in worded if not own.is_named_otherwise]
    prose = [own for own in possible if own.is_prose]
    free = [own for own in prose if not own.is_choices] or prose
    named = _best_named([own for own in possible if own.is_named or (own.is_hinted and own in free)])

    if named:
        first = named[0]
        evidence = Evidence.STATUS_NAME if first.name_words <= WORDS["status"] else Evidence.NAME
        rivals = [own for own in free if own not in named and not own.name_words & WORDS["doubtful"]]
        # "Comments" is but one of a survey's questions, and "Feedback" may hold "Very good" or nothing.
        if first.is_named and first in free:
            rivals = [own for own in rivals if own.is_question]
        found, is_clear = named + rivals, len(named) + len(rivals) == 1
    elif free:
        first, evidence, found = free[0], Evidence.PROSE, free
        is_doubtful = first.is_choices or (not first.is_question and first.name_words & WORDS["doubtful"])
        # Answers to another question may be empty in the sample, or only a word or two.
        others = [own for own in possible if own is not first and own.name_words & WORDS["text"]]
        is_clear = len(free) == 1 and not is_doubtful and not others and are_opinions(first.texts)
    else:  # a column called "text" is one, whatever it holds
        plain = [own for own in profiles if not own.is_structured and not own.is_named_otherwise]
        found = [own for own in plain if own.is_named and own.name_words & {"text", "review"}]
        evidence = Evidence.NAME if found else Evidence.NONE
        is_clear = len(found) == 1
        if not found and len(profiles) == len(plain) == 1:
            found, is_clear = plain, are_opinions(plain[0].texts)
    rest = sorted((own for own in worded if own not in found and own.cells), key=lambda own: -own.mean_words)
    likely = [own for own in rest if own.mean_words >= _PROSE_WORDS or not found]
    return Choice([own.field for own in found + likely], evidence, is_clear)
