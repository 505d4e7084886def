"""`Model`, the functions that use the bundled one, and what the other interfaces need of it."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from tenor._utils.arrays import Array
from tenor._utils.parallel import ordered_map, thread_count
from tenor.cascade.cascade import MODES, Cascade, Mode
from tenor.errors import TenorError
from tenor.model.bundled import english, english_tagger
from tenor.model.persistence import from_bytes, read_model, to_bytes, write_model
from tenor.model.phrases import Phrase, top_phrases
from tenor.model.result_tables import REVIEW_SCHEMA, Unit, joined, parts_table, review_table
from tenor.model.results import Review, review_object, review_values
from tenor.second_stage.deferral import Deferrals, rule_of
from tenor.second_stage.stage import Second, as_stage
from tenor.text.batches import BATCH_BYTES, Batch, as_text, batches
from tenor.text.spans import Spans, to_spans

_COLUMNS = REVIEW_SCHEMA.names
_ScoredBatch = tuple[Batch, Spans, Array, Array, tuple[Array, Array] | None]


class Model:
    """A sentiment model. Threads may share one, and it can be pickled to worker processes.

    `card` says what it was trained on, its version and its licence, and how it is calibrated.
    """

    def __init__(self, cascade: Cascade, card: dict[str, Any]) -> None:
        self.card = card
        self._cascade = cascade
        self._rule = rule_of(card)

    def __repr__(self) -> str:
        return f"<tenor.Model {self.card.get('name')!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """As its file's bytes, which every later release can open."""
        return unpickle_model, (to_bytes(self._cascade, self.card),)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """For a pickle of 0.3.0; see migrations.py."""
        Model.__init__(self, state["cascade"], state["card"])

    def _score(self, texts: Any, mode: Mode, threads: int | None, unit: Unit, second: Second) -> pa.Table:
        deferrals = new_deferrals(self, mode, second)
        table = predict_table(self, texts, mode, threads, unit, deferrals)
        if deferrals:
            deferrals.warn()
        return table

    def score(
        self, texts: Any, mode: Mode = "auto", threads: int | None = None, *, second: Second = None
    ) -> pa.Table:
        """One row for each of `texts`: a list, an iterable, or a pandas, Polars or Arrow column.

        `threads` defaults to every core, and never changes an answer. `second` is a costly model for the
        rows that tenor is unsure of: a `SecondStage`, or what one is made from.
        """
        return self._score(texts, mode, threads, "review", second)

    def score_sentences(
        self, texts: Any, mode: Mode = "auto", threads: int | None = None, *, second: Second = None
    ) -> pa.Table:
        """Like `score`, with one row a sentence. `review_row` counts the texts from 1."""
        return self._score(texts, mode, threads, "sentence", second)

    def score_opinions(
        self, texts: Any, threads: int | None = None, *, mode: Mode = "auto", second: Second = None
    ) -> pa.Table:
        """Like `score_sentences`, with one row an opinion. A review with no opinion keeps one row.

        The opinions are the same with every model, mode and second stage. Those give the review's own
        columns, and so decide `opinion_reversed`.
        """
        return self._score(texts, mode, threads, "opinion", second)

    def analyze(self, text: Any, mode: Mode = "auto", *, second: Second = None) -> Review:
        """One review's answer, with each sentence's. Its `opinions` are found when first asked for."""
        deferrals = new_deferrals(self, mode, second)
        review = predict_one(self, text, mode, deferrals)
        if deferrals:
            deferrals.warn()
        return review

    def phrases(self, text: Any, count: int = 8) -> list[Phrase]:
        """The phrases that weighed most with the fast stage in one review, heaviest first."""
        return top_phrases(self._cascade, as_text(text), count)

    def save(self, path: str | PathLike[str]) -> None:
        write_model(Path(path), self._cascade, self.card)


def unpickle_model(content: bytes) -> Model:
    cascade, header = from_bytes(content)
    return Model(cascade, header["card"])


def cascade_of(model: Model) -> Cascade:
    return model._cascade


def _check_mode(mode: str) -> None:
    if not isinstance(mode, str) or mode not in MODES:
        raise TenorError(f"mode must be 'fast', 'auto' or 'careful', not {mode!r}.")


def new_deferrals(model: Model, mode: Mode, second: Second) -> Deferrals | None:
    """The state of one run's deferrals, or None if no row can be deferred."""
    _check_mode(mode)
    if model._rule is None and second is None:
        return None
    return Deferrals(model._rule, mode, as_stage(second))


def predict_table(
    model: Model,
    texts: Any,
    mode: Mode,
    threads: int | None,
    unit: Unit = "review",
    deferrals: Deferrals | None = None,
) -> pa.Table:
    """`score` and its kin, for a caller that reports on the deferrals itself, or wants none."""
    _check_mode(mode)

    tagger = english_tagger() if unit == "opinion" else None

    def predict(batch: Batch) -> _ScoredBatch:
        spans = to_spans(batch)
        reviews, sentences = model._cascade.score(spans, mode, unit == "sentence")
        return batch, spans, reviews, sentences, tagger.tag(spans) if tagger else None

    def to_table(scored: _ScoredBatch) -> pa.Table:
        batch, spans, reviews, sentences, opinions = scored
        if deferrals:
            deferrals.defer(batch, reviews, sentences)
        if unit == "review":
            return review_table(reviews)
        return parts_table(unit, spans, reviews, *(opinions or (reviews["sentences"], sentences)))

    workers = thread_count(threads)
    if deferrals and deferrals.second:  # it is called from this thread, in the rows' order
        tables = list(map(to_table, ordered_map(predict, batches(texts), workers)))
    else:
        # Batches are smaller where they are shared out, and larger where they take little time.
        size = BATCH_BYTES // 4 if workers > 1 else BATCH_BYTES
        if mode == "fast" and unit == "review":
            size *= 4
        tables = list(ordered_map(lambda batch: to_table(predict(batch)), batches(texts, size), workers))
    return joined(unit, tables)


def predict_rows(
    model: Model, texts: list[Any], mode: Mode, deferrals: Deferrals | None
) -> list[dict[str, Any]]:
    """`predict_table(...).to_pylist()`, which is quicker without Arrow if there are only a few texts."""
    reviews, sentences = model._cascade.score(to_spans(texts), mode, with_sentences=False)
    if deferrals:
        deferrals.defer(texts, reviews, sentences)
    return [dict(zip(_COLUMNS, review_values(record), strict=True)) for record in reviews]


def predict_one(model: Model, text: Any, mode: Mode, deferrals: Deferrals | None) -> Review:
    """`analyze`, for a caller that reports on the deferrals itself."""
    reviews, sentences, _, _ = model._cascade.trace(text := as_text(text), mode)
    if deferrals:
        deferrals.defer([text], reviews, sentences)
    return review_object(text, reviews[0], sentences)


@cache
def _bundled() -> Model:
    cascade, header = english()
    return Model(cascade, header["card"])


def load(path: str | PathLike[str] | None = None) -> Model:
    """The model saved at `path`, or the bundled English one. Loading reads data and runs no code."""
    if path is None:
        return _bundled()
    cascade, header = read_model(Path(path))
    return Model(cascade, header["card"])


def as_model(model: Model | str | PathLike[str] | None) -> Model:
    return model if isinstance(model, Model) else load(model)


def score(texts: Any, mode: Mode = "auto", threads: int | None = None, *, second: Second = None) -> pa.Table:
    """`Model.score` with the bundled English model."""
    return _bundled().score(texts, mode, threads, second=second)


def score_sentences(
    texts: Any, mode: Mode = "auto", threads: int | None = None, *, second: Second = None
) -> pa.Table:
    """`Model.score_sentences` with the bundled English model."""
    return _bundled().score_sentences(texts, mode, threads, second=second)


def score_opinions(
    texts: Any, threads: int | None = None, *, mode: Mode = "auto", second: Second = None
) -> pa.Table:
    """`Model.score_opinions` with the bundled English model."""
    return _bundled().score_opinions(texts, threads, mode=mode, second=second)


def analyze(text: Any, mode: Mode = "auto", *, second: Second = None) -> Review:
    """`Model.analyze` with the bundled English model."""
    return _bundled().analyze(text, mode, second=second)
