"""What a column's name says about it. The words themselves are in column_names.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_RUN_TOGETHER = re.compile(r"(?i)review(?=text|body|date|time)")
_NAMESPACE = re.compile(r"^[a-z]{1,4}:(?=\w)")  # as in a feed's `im:rating`
_IN_A_REVIEW = re.compile(r"(?i)^review\.(?=.)")
_NUMBERED = re.compile(r"(?i)\s*[qv]\d+(?:[._]\w+)?\s*")
_MAX_NAME_LENGTH, _MAX_LISTED = 200, 40


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _in_order(text: str) -> list[str]:
    text = _RUN_TOGETHER.sub(r"\g<0> ", unicodedata.normalize("NFKC", text))
    return [
        word.lower().removesuffix("s") for word in _WORD.findall(text.lower() if text.isupper() else text)
    ]


def _split(text: str) -> frozenset[str]:
    return frozenset(_in_order(text))


class _Rule(NamedTuple):
    names: frozenset[str]
    beside: frozenset[str]
    needs: frozenset[str] = frozenset()

    def fits(self, words: frozenset[str]) -> bool:
        has_needed = not self.needs or bool(words & self.needs)
        return has_needed and bool(words & self.names) and words <= self.names | self.beside


_DATA = tomllib.loads(Path(__file__).with_name("column_names.toml").read_text("utf-8"))
WORDS = {kind: _split(words) for kind, words in _DATA["words"].items()}
_QUESTION = re.compile(_DATA["question"])
OPEN_ANSWER, CLOSED_ANSWER = set(_DATA["open_answer"]), set(_DATA["closed_answer"])
QUESTION_IDS = [path.split(".") for path in _DATA["question_ids"]]
_RULES = {
    role: [_Rule(**{part: _split(words) for part, words in rule.items()}) for rule in rules]
    for role, rules in _DATA["roles"].items()
}
GROUP_WORDS = _RULES["group"][0].names
_KNOWN = frozenset().union(
    *(
        WORDS[kind]
        for kind in ("text", "beside_text", "before_text", "not_text", "answer", "doubtful", "other")
    ),
    *(rule.names for rules in _RULES.values() for rule in rules),
)


@lru_cache(4096)
def _steps(name: str) -> list[list[str]]:
    """The words of each step of a dotted name, without the steps that only wrap a value."""
    steps = [_in_order(_NAMESPACE.sub("", step)) for step in name.split(".")]
    return [step for step in steps if not WORDS["wrapper"].issuperset(step)] or steps[-1:]


def words_of(name: str) -> frozenset[str]:
    return frozenset().union(*_steps(name[:_MAX_NAME_LENGTH]))


def hints_at_text(name: str) -> bool:
    """Whether a word for the text is in the name's last step: not so in `review.author`."""
    return not WORDS["text"].isdisjoint(_steps(name[:_MAX_NAME_LENGTH])[-1])


def names_text(name: str, chosen: Sequence[str] = ()) -> bool:
    """Whether this is a column that the user chose, or else a usual name for the text."""
    if chosen:
        return plain_name(name) in map(plain_name, chosen)
    words = words_of(name) - WORDS["beside_text"] - WORDS["before_text"]
    return (
        bool(words)
        and words <= WORDS["text"]
        and _steps(name[:_MAX_NAME_LENGTH])[-1][-1] not in WORDS["before_text"]
    )


def is_survey_question(cell: str) -> bool:
    return cell.rstrip().endswith(":") or bool(_QUESTION.match(" ".join(cell[:_MAX_NAME_LENGTH].split())))


def is_question(cell: str) -> bool:
    """A review may be one too."""
    return cell.rstrip().endswith(("?", "？")) or is_survey_question(cell)


def is_numbered(name: str) -> bool:
    """Whether it is a survey's code for a question, such as Q4_1."""
    return bool(_NUMBERED.fullmatch(name))


def is_known(name: str) -> bool:
    """Whether columns are often called something like this."""
    words = frozenset() if name[:1].isdigit() else words_of(name)  # "1 day" is a value
    return is_numbered(name) or (bool(words & _KNOWN) and ("_" in name or words <= _KNOWN))


def export_column(names: Sequence[str], role: str) -> str | None:
    """The name of the role's column, if the table is one of the exports that we know."""
    have = {plain_name(name): name for name in names}
    for export in _DATA["exports"].values():
        columns = [*export.get("also", []), *(name for key, name in export.items() if key != "also")]
        if role in export and all(plain_name(name) in have for name in columns):
            return have[plain_name(export[role])]
    return None


def role_names(names: Sequence[str], role: str) -> list[str]:
    """Those that best fit the role "date", "group", "stars" or "label"."""
    # An underscore marks a database's own field, such as a search's `_score`.
    names = [name for name in names if not name.rpartition(".")[2].startswith("_")]
    forms = {name: (words_of(name), words_of(_IN_A_REVIEW.sub("", name))) for name in names}
    fitting = ([name for name in names if any(map(rule.fits, forms[name]))] for rule in _RULES[role])
    return next(filter(None, fitting), [])


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    more = len(shown) - _MAX_LISTED
    return ", ".join(shown[:_MAX_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def without_clash(added: Sequence[str], existing: Iterable[str]) -> list[str]:
    """Our names, all with one suffix if any is taken. Case aside, because databases ignore it."""
    taken = set(map(plain_name, existing))
    renamed = ([name + (f"_{number}" if number > 1 else "") for name in added] for number in count(1))
    return next(names for names in renamed if taken.isdisjoint(names))


def distinct(names: Sequence[str]) -> list[str]:
    """Names for formats that cannot repeat one: the second "note" becomes "note_2"."""
    taken, numbers, result = set(names), dict[str, int](), []
    for name in names:
        if name in numbers:
            numbers[name] = next(n for n in count(numbers[name] + 1) if f"{name}_{n}" not in taken)
            taken.add(name := f"{name}_{numbers[name]}")
        numbers[name] = 1
        result.append(name)
    return result
