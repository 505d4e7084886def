"""A second stage, and the care that keeps calls to it from being wasted."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from tenor.cascade.scoring import OVER_MAX_CALLS, SECOND_FAILED, UNSURE
from tenor.errors import LabelError, TenorError
from tenor.second.cache import Cache, default_folder
from tenor.second.endpoint import from_endpoint
from tenor.second.function import from_function, from_module
from tenor.second.huggingface import from_hugging_face
from tenor.second.replies import Answer, Meanings, NoReplyError, Reply, Source, as_reply

# After this many calls in a row have failed, the model is taken to be down.
_GIVE_UP = 25


@dataclass
class Calls:
    """Counts of distinct texts. Another thread may watch them."""

    sent: int = 0  # in a dry run, those that would be
    cached: int = 0
    over_max_calls: int = 0
    failures: Counter[str] = field(default_factory=Counter)  # by cause

    def causes(self) -> str:
        return "; ".join(cause for cause, _ in self.failures.most_common(3))


def _source(model: Any, url: str | None, timeout: float) -> Source:
    if callable(model):
        return from_function(model)
    kind, _, name = str(model).partition(":")
    if not name or kind not in ("python", "hf", "openai"):
        raise TenorError(f"A second stage is python:MODULE:FUNCTION, hf:NAME or openai:MODEL; not {model!r}.")
    if kind == "openai":
        return from_endpoint(name, url, timeout)
    return from_module(name) if kind == "python" else from_hugging_face(name)


class SecondStage:
    """A costly model, for the rows that tenor is unsure of.

    `model` is a function from a list of texts to a list of replies, or `python:MODULE:FUNCTION`, `hf:NAME`
    or `openai:MODEL`. `labels` maps its labels to sentiments. `max_calls` caps the distinct texts that this
    object sends. `cache` is a folder, or False; a function's replies are kept there only under a `name`.
    """

    def __init__(
        self,
        model: str | Callable[[list[str]], Any],
        *,
        labels: Mapping[Any, str] | None = None,
        url: str | None = None,
        max_calls: int | None = None,
        concurrency: int | None = None,
        timeout: float = 60,
        cache: str | PathLike[str] | bool = True,
        name: str | None = None,
        dry_run: bool = False,
    ) -> None:
        if (max_calls or 0) < 0 or (concurrency is not None and concurrency < 1) or not 0 < timeout < 1e6:
            raise TenorError("max_calls cannot be negative, and concurrency and timeout must be above 0.")
        self._meanings, self._source = Meanings(labels or {}), _source(model, url, timeout)
        for label in self._source.labels:
            self._meanings.code(label)
        identity = f"name:{name}" if name else self._source.identity
        folder = default_folder() if isinstance(cache, bool) else Path(cache)
        self._cache = Cache(folder if cache and identity else None, identity or "")
        self.max_calls = self._source.max_calls if max_calls is None else max_calls
        self.dry_run, self.calls = dry_run, Calls()
        self._concurrency = concurrency or self._source.concurrency
        self._turn, self._counting = threading.Lock(), threading.Lock()
        self._answers: dict[bytes, Answer] = {}
        self._remarks: dict[bytes, int] = {}  # for the texts that this run could not get answered
        self._failing, self._understood = 0, False

    def try_again(self) -> None:
        """Forget what failed, so that a new run may send it."""
        with self._turn:
            self._remarks, self._failing = {}, 0

    def _fail(self, cause: str, texts: int = 1) -> None:
        with self._counting:
            self.calls.failures[cause] += texts

    def _call(self, texts: dict[bytes, str]) -> dict[bytes, Reply]:
        """One batch's usable replies, which are in the cache before anything else can go wrong."""
        if self._failing >= _GIVE_UP:
            self._fail(f"not sent, after {_GIVE_UP} calls in a row had failed", len(texts))
            return {}
        with self._counting:
            self.calls.sent += len(texts)
        replies = {}
        try:
            given = list(self._source.ask(list(texts.values())))
            if len(given) != len(texts):  # then nothing says which reply is whose
                raise NoReplyError("a batch came back with the wrong number of replies")
        except Exception as error:  # the model is the user's, and may raise anything
            if isinstance(error, TenorError) and not isinstance(error, NoReplyError):
                raise
            self._fail(
                str(error) if isinstance(error, NoReplyError) else f"{type(error).__name__}: {error}"[:200],
                len(texts),
            )
            given = []
        for key, own in zip(texts, given, strict=False):
            try:
                replies[key] = as_reply(own)
            except NoReplyError as error:
                self._fail(str(error))
        self._cache.put(replies)
        self._failing = 0 if replies else self._failing + 1
        return replies

    def _settle(self, replies: dict[bytes, Reply]) -> None:
        unknown = []
        for key, reply in replies.items():
            try:
                self._answers[key], self._understood = self._meanings.answer(reply), True
            except LabelError as error:
                unknown.append(str(error))
        if unknown and not self._understood:  # a missing mapping, not a stray reply
            raise LabelError(unknown[0])
        for cause in unknown:
            self._fail(cause)

    def _send(self, texts: dict[bytes, str]) -> None:
        pairs, size = list(texts.items()), self._source.batch
        batches = [dict(pairs[start : start + size]) for start in range(0, len(pairs), size)]
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            for replies in (pool.map if self._concurrency > 1 else map)(self._call, batches):
                self._settle(replies)
        finally:
            pool.shutdown(cancel_futures=True)

    def answer(self, texts: Sequence[str]) -> list[Answer | int]:
        """Each text's answer, or the remark that says why it has none."""
        with self._turn:
            keys = [self._cache.key(text) for text in texts]
            new = {
                key: text
                for key, text in zip(keys, texts, strict=True)
                if key not in self._answers and key not in self._remarks
            }
            cached = {key: reply for key in new if (reply := self._cache.get(key)) is not None}
            self.calls.cached += len(cached)
            self._settle(cached)
            wanted = [key for key in new if key not in cached]
            room = len(wanted) if self.max_calls is None else max(self.max_calls - self.calls.sent, 0)
            self.calls.over_max_calls += len(wanted[room:])
            self._remarks |= dict.fromkeys(wanted[room:], OVER_MAX_CALLS)
            if self.dry_run:
                self.calls.sent += len(wanted[:room])
                self._remarks |= dict.fromkeys(wanted[:room], UNSURE)
            else:
                self._send({key: new[key] for key in wanted[:room]})
            return [self._answers.get(key) or self._remarks.setdefault(key, SECOND_FAILED) for key in keys]


Second: TypeAlias = SecondStage | str | Callable[[list[str]], Any] | None


def as_stage(second: Second) -> SecondStage | None:
    return second if second is None or isinstance(second, SecondStage) else SecondStage(second)
