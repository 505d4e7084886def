"""A second stage, and the care that keeps calls to it from being wasted."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tenor.cascade.records import OVER_MAX_CALLS, SECOND_FAILED, UNSURE
from tenor.errors import LabelError, TenorError
from tenor.second_stage.backends.function import from_function, from_module
from tenor.second_stage.backends.huggingface import from_hugging_face
from tenor.second_stage.backends.openai import from_endpoint
from tenor.second_stage.cache import Cache, default_folder
from tenor.second_stage.replies import Answer, Backend, LabelMap, NoReplyError, Reply, as_reply

# After this many calls in a row have failed, the model is taken to be down.
_MAX_CONSECUTIVE_FAILURES = 25


@dataclass
class Calls:
    """Counts of distinct texts. Another thread may watch them."""

    sent: int = 0  # in a dry run, those that would be
    cached: int = 0
    over_max_calls: int = 0


class _Cause(NamedTuple):
    """Why a text has no answer, in the two wordings of a `TenorError`."""

    message: str
    for_command_line: str


@dataclass
class Run:
    """One job's calls to a second stage. What fails in one run is tried again in the next."""

    outcomes: dict[bytes, Answer | int] = field(default_factory=dict)  # an answer, or a deferral status
    failures: Counter[_Cause] = field(default_factory=Counter)  # of texts
    consecutive_failures: int = 0  # of whole calls

    def causes(self, for_command_line: bool = False) -> str:
        """The commonest causes of failure."""
        commonest = [cause for cause, _ in self.failures.most_common(3)]
        return "; ".join(cause.for_command_line if for_command_line else cause.message for cause in commonest)


class _Batch(NamedTuple):
    texts: dict[bytes, str]
    done: threading.Event


def _make_backend(model: Any, url: str | None, timeout: float) -> Backend:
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
    Threads may share one.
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
            template = "{} cannot be negative, and {} and {} must be above 0."
            raise TenorError(
                template.format("max_calls=", "concurrency=", "timeout="),
                for_command_line=template.format("--max-calls", "--concurrency", "--timeout"),
            )
        self._label_map = LabelMap(labels or {})
        self._backend = _make_backend(model, url, timeout)
        for label in self._backend.labels:
            self._label_map.code(label)  # an unmapped label fails before any call
        identity = f"name:{name}" if name else self._backend.identity
        folder = default_folder() if isinstance(cache, bool) else Path(cache)
        self._cache = Cache(folder if cache and identity else None, identity or "")
        self.max_calls = self._backend.max_calls if max_calls is None else max_calls
        self.dry_run, self.calls = dry_run, Calls()
        self._concurrency = concurrency or self._backend.concurrency
        self._lock = threading.RLock()
        self._call_slots = threading.Semaphore(self._concurrency)
        # Runs may overlap, as a server's do. Each text is claimed by one, and the others wait for it.
        self._claims: dict[bytes, threading.Event] = {}
        self._unsent: set[bytes] = set()
        self._any_label_mapped = False

    def prepare(self) -> None:
        """Load the model now, and not for the first text that needs it."""
        self._backend.prepare()

    def _fail(self, run: Run, cause: str, texts: int = 1, *, for_command_line: str | None = None) -> None:
        with self._lock:
            run.failures[_Cause(cause, for_command_line or cause)] += texts

    def _predict(self, texts: dict[bytes, str], run: Run) -> dict[bytes, Reply]:
        if run.consecutive_failures >= _MAX_CONSECUTIVE_FAILURES:
            cause = f"not sent, after {_MAX_CONSECUTIVE_FAILURES} calls in a row had failed"
            self._fail(run, cause, len(texts))
            return {}
        with self._lock:
            self.calls.sent += len(texts)
            self._unsent.difference_update(texts)
        replies = {}
        try:
            outputs = list(self._backend.predict(list(texts.values())))
            if len(outputs) != len(texts):  # then nothing says which reply is whose
                raise NoReplyError("a batch came back with the wrong number of replies")
        except Exception as error:  # the model is the user's, and may raise anything
            if isinstance(error, TenorError) and not isinstance(error, NoReplyError):
                raise
            cause = str(error) if isinstance(error, NoReplyError) else f"{type(error).__name__}: {error}"
            self._fail(run, cause[:200], len(texts))
            outputs = []
        for key, output in zip(texts, outputs, strict=False):
            try:
                replies[key] = as_reply(output)
            except NoReplyError as error:
                self._fail(run, str(error))
        run.consecutive_failures = 0 if replies else run.consecutive_failures + 1
        return replies

    def _release(self, batch: _Batch) -> None:
        with self._lock:
            if not batch.done.is_set():
                self._unsent.difference_update(batch.texts)
                for key in batch.texts:
                    del self._claims[key]
                batch.done.set()

    def _call(self, run: Run, batch: _Batch) -> dict[bytes, Reply]:
        """One batch's usable replies, which are in the cache before anything else can go wrong."""
        with self._call_slots:
            replies = self._predict(batch.texts, run)
        self._cache.put(replies)
        self._release(batch)
        return replies

    def _record_answers(self, replies: dict[bytes, Reply], run: Run) -> None:
        unknown = []
        for key, reply in replies.items():
            try:
                run.outcomes[key] = self._label_map.answer(reply)
                self._any_label_mapped = True
            except LabelError as error:
                unknown.append(error)
        if unknown and not self._any_label_mapped:  # a missing mapping, not a stray reply
            raise unknown[0]
        for stray in unknown:
            self._fail(run, str(stray), for_command_line=stray.for_command_line)

    def _claim(self, texts: dict[bytes, str], run: Run) -> list[_Batch]:
        """Batches of as many texts as `max_calls` has room for."""
        pairs, size = list(texts.items()), self._backend.batch_size
        if self.max_calls is not None:
            remaining = max(self.max_calls - self.calls.sent - len(self._unsent), 0)
            self.calls.over_max_calls += len(pairs[remaining:])
            run.outcomes |= {key: OVER_MAX_CALLS for key, _ in pairs[remaining:]}
            del pairs[remaining:]
        if self.dry_run:
            self.calls.sent += len(pairs)
            run.outcomes |= {key: UNSURE for key, _ in pairs}
            return []
        batches = [
            _Batch(dict(pairs[start : start + size]), threading.Event())
            for start in range(0, len(pairs), size)
        ]
        self._claims.update((key, batch.done) for batch in batches for key in batch.texts)
        self._unsent.update(key for key, _ in pairs)
        return batches

    def answer(self, texts: Sequence[str], run: Run) -> list[Answer | int]:
        """Each text's answer, or the deferral status that says why it has none."""
        keys = [self._cache.key(text) for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in run.outcomes}
        with self._lock:
            in_flight = {key: self._claims[key] for key in new if key in self._claims}
            cached = self._cache.get(new)
            self.calls.cached += len(cached)
            self._record_answers(cached, run)
            unclaimed = {key: text for key, text in new.items() if key not in cached and key not in in_flight}
            batches = self._claim(unclaimed, run)
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            concurrently = self._concurrency > 1 and len(batches) > 1
            for replies in (pool.map if concurrently else map)(partial(self._call, run), batches):
                self._record_answers(replies, run)
        finally:
            pool.shutdown(cancel_futures=True)
            for batch in batches:
                self._release(batch)
        for done in in_flight.values():
            done.wait()
        self._record_answers(replies := self._cache.get(in_flight), run)
        if lost := len(in_flight) - len(replies):
            self._fail(run, "a call that was already under way failed", lost)
        return [run.outcomes.setdefault(key, SECOND_FAILED) for key in keys]


Second: TypeAlias = SecondStage | str | Callable[[list[str]], Any] | None


def as_stage(second: Second) -> SecondStage | None:
    return second if second is None or isinstance(second, SecondStage) else SecondStage(second)
