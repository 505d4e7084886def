"""Which field holds the reviews, from the names and from a sample of each field's cells."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from tenor.tables.fields import Field, holds_objects
from tenor.tables.names import (
    GROUP_WORDS,
    WORDS,
    export_column,
    hints_at_text,
    is_numbered,
    is_question,
    names_text,
    words_of,
)

# A word, or two characters of a script without spaces.
_SPOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|(?<!\S)[^\W\d_]\S*")
# JSON or Python's print of it, a link, or an e-mail address.
_NOT_LANGUAGE = re.compile(
    r"""\s*(?:\[?\s*\{\s*["'}]|\[\s*(?:["'].*["']\s*[],]|]\s*$)|(?:https?://\S+|[^\s@]+@\w\S*)\s*$)"""
)
_SAMPLE_CHARACTERS = 300
# Mean words in a cell: the maximum for labels, and the minimum for prose.
_LABEL_WORDS, _PROSE_WORDS = 1.2, 3
# Opinions that fill this many times as many rows as the named column are not passed over.
_FULLER = 1.25
_PLAIN_NAMES = {"text", "review", "tweet"}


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


def is_machine_data(cells: Sequence[Any]) -> bool:
    """Whether most are objects, lists, JSON text, links or e-mail addresses."""
    found = (
        _NOT_LANGUAGE.match(cell[:_SAMPLE_CHARACTERS]) if type(cell) is str else type(cell) in (list, dict)
        for cell in cells
    )
    return 2 * sum(map(bool, found)) > len(cells)


class _Profile:
    def __init__(self, field: Field, cells: Sequence[Any], question: str | None) -> None:
        """`cells` are some that are not empty."""
        self.field, self.cells, name = field, cells, question or field.name
        self.texts = [cell[:_SAMPLE_CHARACTERS] for cell in cells if type(cell) is str]
        self.is_question, self.name_words = is_question(name), words_of(name)
        self.is_named = names_text(name)
        self.is_hinted = hints_at_text(name)

    @cached_property
    def mean_words(self) -> float:
        return sum(len(_SPOKEN.findall(text)) for text in self.texts) / max(len(self.cells), 1)

    @cached_property
    def is_machine_data(self) -> bool:
        return is_machine_data(self.cells)

    @property
    def holds_string_lists(self) -> bool:
        """Lists of them, which are joined if the user asks for the field."""
        return any(type(cell) is list and not holds_objects(cell) for cell in self.cells)

    @property
    def is_named_otherwise(self) -> bool:
        """A question's words say little: "Tell us about your time with us" holds no times."""
        if self.is_question or self.is_named:
            return False
        others = WORDS["answer"] if self.is_hinted else GROUP_WORDS
        return bool(self.name_words & (WORDS["not_text"] | others))

    @cached_property
    def is_proper_names(self) -> bool:
        """As people, places, products and dates are written. Text in capitals only does not count."""
        words = [word for text in self.texts if not text.isupper() for word in text.split()[1:]]
        return sum(word[0].isupper() or word[0].isdigit() for word in words) > 0.6 * len(words) > 0

    @cached_property
    def is_categorical(self) -> bool:
        """A few short answers over and over, as a list of options or of tick boxes gives."""
        is_punctuated = 2 * sum(text.rstrip().endswith((".", "!")) for text in self.texts) > len(self.texts)
        ticks = [tick.strip() for text in self.texts for tick in re.split("[,;]", text)]
        is_short = self.mean_words * len(self.texts) < 7 * len(ticks)
        return 0 < 3 * len(set(ticks)) <= len(ticks) and is_short and not is_punctuated

    @property
    def is_prose(self) -> bool:
        return self.mean_words >= _PROSE_WORDS and not self.is_proper_names

    @property
    def is_status(self) -> bool:
        return self.name_words <= WORDS["status"]

    @property
    def may_be_answers(self) -> bool:
        """Words that people wrote in answer to a question, though too few to be prose."""
        is_asked = (
            self.is_question
            or self.is_hinted
            or is_numbered(self.field.name)
            or bool(self.name_words & WORDS["answer"])
        )
        return is_asked and self.mean_words > 0 and not self.is_proper_names and not self.is_categorical


# Whether texts are opinions and, if the flag is set, whether some of them complain.
OpinionTest = Callable[[list[str], bool], bool]


def _best_named(named: list[_Profile]) -> list[_Profile]:
    """A column of labels called "feedback" gives way to one of words, as a quoted post does to the post."""
    named = (
        [own for own in named if own.mean_words > _LABEL_WORDS]
        or [own for own in named if own.cells]
        or named
    )
    named = [own for own in named if not own.name_words & WORDS["variant"]] or named
    if any(own.field.path and own.is_named and not own.is_status for own in named):
        named = [own for own in named if not own.is_status]
    depth = min((len(own.field.path) for own in named if own.is_named), default=None)
    named = [own for own in named if depth is None or len(own.field.path) <= depth]
    # Either of two copies will do.
    return [
        own for at, own in enumerate(named) if not any(own.cells == other.cells != [] for other in named[:at])
    ]


def _rivals(
    first: _Profile,
    others: list[_Profile],
    is_free: bool,
    are_opinions: OpinionTest,
    count_filled: Callable[[Field], int],
) -> list[_Profile]:
    """Of the other free text, that which may be the reviews although `first` is named for them."""
    others = [
        own
        for own in others
        if not own.name_words & (WORDS["doubtful"] | WORDS["variant"]) and own.cells != first.cells
    ]
    if not (first.is_named and is_free):  # "Feedback" may hold "Very good", or nothing
        return others

    def competes(own: _Profile) -> bool:
        # "Comments" is but one of a survey's questions.
        if own.is_question or (first.name_words & WORDS["loose"] and own.name_words & WORDS["partial"]):
            return True
        if first.name_words & _PLAIN_NAMES:
            if own.name_words & WORDS["answer"]:  # a seller also thanks those who wrote nothing
                return False
        elif first.is_status or own.name_words & WORDS["rival"]:  # a "Message" may be the invitation
            return are_opinions(own.texts, False)
        is_fuller = count_filled(own.field) > _FULLER * count_filled(first.field)
        return is_fuller and are_opinions(own.texts, False)

    return list(filter(competes, others))


def choose_text(
    sample: Mapping[Field, Sequence[Any]],
    questions: Mapping[int, str],
    are_opinions: OpinionTest = lambda *_: True,
    count_filled: Callable[[Field], int] | None = None,
) -> Choice:
    """`sample` has some of each field's filled cells. `are_opinions` is asked where a name is not enough.

    `count_filled` is needed unless all the samples come from the same rows.
    """
    if known := export_column([field.name for field in sample], "text"):
        return Choice([field for field in sample if field.name == known], Evidence.NAME, True)
    profiles = [_Profile(field, cells, questions.get(field.column)) for field, cells in sample.items()]
    worded = [own for own in profiles if (own.mean_words or not own.cells) and not own.is_machine_data]
    possible = [own for own in worded if not own.is_named_otherwise]
    prose = [own for own in possible if own.is_prose]
    free = [own for own in prose if not own.is_categorical] or prose
    named = _best_named([own for own in possible if own.is_named or (own.is_hinted and own in free)])

    if named:
        first = named[0]
        evidence = Evidence.STATUS_NAME if first.is_status else Evidence.NAME
        others = [own for own in free if own not in named]
        # "Body" may be a car's, and "Comments" may be notes for the courier.
        is_tested = not first.name_words & _PLAIN_NAMES and (bool(others) or first not in prose)
        is_sound = not is_tested or are_opinions(first.texts, False)
        if is_sound:
            count_filled = count_filled or (lambda field: len(sample[field]))
            others = _rivals(first, others, first in free, are_opinions, count_filled)
        found = named + others
        is_clear = is_sound and len(found) == 1
    elif free:
        first, evidence = free[0], Evidence.PROSE
        brief = (own for own in possible if own not in prose and own.may_be_answers)
        found = free + [
            own for own in brief if own.mean_words > _LABEL_WORDS or are_opinions(own.texts, False)
        ]
        # A catalogue praises too, but never complains.
        is_doubtful = not first.is_question and bool(first.name_words & WORDS["doubtful"])
        is_clear = len(found) == 1 and not first.is_categorical and are_opinions(first.texts, is_doubtful)
    else:  # a column called "text" is one, whatever it holds
        plain = [own for own in profiles if not own.is_machine_data and not own.is_named_otherwise]
        found = [own for own in plain if own.is_named and own.name_words & _PLAIN_NAMES]
        evidence, is_clear = Evidence.NAME if found else Evidence.NONE, len(found) == 1
        if not found:
            found = plain if len(profiles) == 1 else [own for own in possible if own.may_be_answers]
            is_clear = len(found) == 1 and are_opinions(found[0].texts, False)

    listed = [own for own in profiles if own.is_named and own.holds_string_lists]
    rest = [
        own for own in worded if own.cells and (own.is_question or own.mean_words > _LABEL_WORDS or not found)
    ]
    rest.sort(key=lambda own: (own.is_named_otherwise or own.is_proper_names, -own.mean_words))
    return Choice(list(dict.fromkeys(own.field for own in found + listed + rest)), evidence, is_clear)
