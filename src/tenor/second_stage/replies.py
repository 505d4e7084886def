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
    """A costly model. `predict` gives a reply for each text."""

    predict: Callable[[list[str]], Any]
    identity: str | None  # whatever decides its answers; None if that is not known
    batch_size: int
    concurrency: int = 1
    max_calls: int | None = None
    labels: Sequence[str] = ()  # where they are known beforehand
    prepare: Callable[[], Any] = lambda: None  # loads now what the first call would


class Answer(NamedTuple):
    sentiment: int
    score: float
    confidence: float  # NaN from a model that gives only labels


def as_reply(output: Any) -> Reply:
    """Takes what a transformers pipeline returns, too."""
    if isinstance(output, str | numbers.Integral | np.bool_):
        return str(output)
    if isinstance(output, Mapping) and "label" in output:
        return as_reply(output["label"])
    try:
        pairs = (
            output.items()
            if isinstance(output, Mapping)
            else [(entry["label"], entry["score"]) for entry in output]
        )
        probabilities = {str(label): float(probability) for label, probability in pairs}
    except (TypeError, KeyError, IndexError, ValueError):
        probabilities = {}
    if (
        not all(0 <= probability <= 1 for probability in probabilities.values())
        or not 0.98 < sum(probabilities.values()) < 1.02
    ):
        raise NoReplyError(
            f"a reply was a {type(output).__name__}, not a label or probabilities that sum to 1, "
            "such as {'positive': 0.9, 'negative': 0.1}"
        )
    return probabilities


class LabelMap:
    """A second stage's labels as sentiments. Only sentiments' names and stars go without a mapping."""

    def __init__(self, mapping: Mapping[Any, str]) -> None:
        if invalid := [
            sentiment for sentiment in mapping.values() if str(sentiment).lower() not in SENTIMENTS
        ]:
            raise LabelError(f"A second stage's label can mean {', '.join(SENTIMENTS)}; not {invalid[0]!r}.")
        self._codes = {name: code for code, name in enumerate(SENTIMENTS)}
        self._codes |= {
            str(label).strip().lower(): self._codes[sentiment.lower()] for label, sentiment in mapping.items()
        }

    def code(self, label: str) -> int:
        name = label.strip().lower()
        if name in self._codes:
            return self._codes[name]
        if stars := _STARS.fullmatch(name):
            return _BY_STARS[int(stars[1]) - 1]
        shown = label[:40]
        message = f"The second stage has the label {shown!r}. Say what each label means, as in"
        raise LabelError(
            f"{message} tenor.SecondStage(..., labels={{{shown!r}: 'negative'}}).",
            for_command_line=f"{message} --second-label '{shown}=negative'.",
        )

    def answer(self, reply: Reply) -> Answer:
        probabilities = np.zeros(len(SENTIMENTS))
        for label, probability in ({reply: 1.0} if isinstance(reply, str) else reply).items():
            probabilities[self.code(label)] += probability
        probabilities /= probabilities.sum()
        margin = probabilities[POSITIVE] - probabilities[NEGATIVE]
        score = float(np.sign(margin) * max(round(abs(margin), 4), 1e-4))  # rounding keeps the sign
        confidence = math.nan if isinstance(reply, str) else round(float(probabilities.max()), 4)
        return Answer(int(probabilities.argmax()), score, confidence)
