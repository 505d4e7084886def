"""What a second stage said of one text, as a sentiment, a score and a confidence."""

import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tenor.errors import LabelError, TenorError
from tenor.stages.heads import MIXED, NEGATIVE, POSITIVE, SENTIMENTS

# A label, or each label's probability. Labels are the model's own, so that a cache outlasts a wrong mapping.
Reply: TypeAlias = str | dict[str, float]

_STARS = re.compile(r"([1-5]) stars?")
_BY_STARS = (NEGATIVE, NEGATIVE, MIXED, POSITIVE, POSITIVE)


class NoReplyError(TenorError):
    """A call failed, or its reply cannot be used. The message holds neither a key nor a server's words."""


class Backend(NamedTuple):
    """A costly model. `ask` gives a reply for each text."""

    ask: Callable[[list[str]], Any]
    identity: str | None  # whatever decides its answers; None if that is not known
    batch: int
    concurrency: int = 1
    max_calls: int | None = None
    labels: Sequence[str] = ()  # where they are known beforehand
    prepare: Callable[[], Any] = lambda: None  # loads now what the first call would


class Answer(NamedTuple):
    sentiment: int
    score: float
    confidence: float  # NaN from a model that gives only labels


def as_reply(given: Any) -> Reply:
    """Takes what a transformers pipeline returns, too."""
    if isinstance(given, str | numbers.Integral | np.bool_):
        return str(given)
    if isinstance(given, Mapping) and "label" in given:
        return as_reply(given["label"])
    try:
        pairs = (
            given.items() if isinstance(given, Mapping) else [(own["label"], own["score"]) for own in given]
        )
        shares = {str(label): float(share) for label, share in pairs}
    except (TypeError, KeyError, IndexError, ValueError):
        shares = {}
    if not all(0 <= share <= 1 for share in shares.values()) or not 0.98 < sum(shares.values()) < 1.02:
        raise NoReplyError(
            f"a reply was a {type(given).__name__}, not a label or probabilities that sum to 1, "
            "such as {'positive': 0.9, 'negative': 0.1}"
        )
    return shares


class Meanings:
    """Only names that say what they mean go without a mapping."""

    def __init__(self, mapping: Mapping[Any, str]) -> None:
        if wrong := [meant for meant in mapping.values() if str(meant).lower() not in SENTIMENTS]:
            raise LabelError(f"A second stage's label can mean {', '.join(SENTIMENTS)}; not {wrong[0]!r}.")
        self._codes = {name: code for code, name in enumerate(SENTIMENTS)}
        self._codes |= {
            str(label).strip().lower(): self._codes[meant.lower()] for label, meant in mapping.items()
        }

    def code(self, label: str) -> int:
        name = label.strip().lower()
        if name in self._codes:
            return self._codes[name]
        if stars := _STARS.fullmatch(name):
            return _BY_STARS[int(stars[1]) - 1]
        raise LabelError(
            f"The second stage has the label {label[:40]!r}. Say what each label means, as in "
            f"--second-label '{label[:40]}=negative'. In Python, pass labels= to tenor.SecondStage."
        )

    def answer(self, reply: Reply) -> Answer:
        shares = np.zeros(len(SENTIMENTS))
        for label, share in ({reply: 1.0} if isinstance(reply, str) else reply).items():
            shares[self.code(label)] += share
        shares /= shares.sum()
        lead = shares[POSITIVE] - shares[NEGATIVE]
        score = float(np.sign(lead) * max(round(abs(lead), 4), 1e-4))  # rounding keeps the sign
        return Answer(
            int(shares.argmax()), score, math.nan if isinstance(reply, str) else round(float(shares.max()), 4)
        )
