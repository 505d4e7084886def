"""A loaded model, and the functions that use the bundled one."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tenor._utils.parallel import ordered_map, thread_count
from tenor._utils.typing import Array
from tenor.cascade.cascade import MODES, Cascade, Mode
from tenor.errors import TenorError
from tenor.model.persistence import read_model, write_model
from tenor.model.phrases import Phrase, weighty_phrases
from tenor.model.results import (
    REVIEW_SCHEMA,
    Review,
    joined_sentences,
    review_object,
    review_table,
    sentence_table,
)
from tenor.second_stage.deferral import Referrals, rule_of
from tenor.second_stage.stage import Second, as_stage
from tenor.text.batches import BATCH_BYTES, Batch, as_text, batches
from tenor.text.spans import Spans, to_spans

BUNDLED = Path(__file__).parent / "bundled" / "english.tenor"

_Read = tuple[Batch, Spans, Array, Array]


def _check(mode: str) -> None:
    if not isinstance(mode, str) or mode not in MODES:
        raise TenorError(f"mode must be 'fast', 'auto' or 'careful', not {mode!r}.")


class Model:
    """A sentiment model. Threads may share one, and it can be pickled to worker processes.

    `card` says what it was trained on, its version and its licence, and how it is calibrated.
    """

    def __init__(self, cascade: Cascade, card: dict[str, Any]) -> None:
        self.cascade = cascade
        self.card = card
        self._rule = rule_of(card)

    def __repr__(self) -> str:
        return f"<tenor.Model {self.card.get('name')!r}>"

    def referrals(self, mode: Mode, second: Second) -> Referrals | None:
        """A new run's, if any row can be referred."""
        _check(mode)
        return (
            None if self._rule is None and second is None else Referrals(self._rule, mode, as_stage(second))
        )

    def answer(
        self,
        texts: Any,
        mode: Mode,
        threads: int | None,
        sentences: bool = False,
        referrals: Referrals | None = None,
    ) -> pa.Table:
        """`score` or `score_sentences`, for a caller that looks after the referrals, or wants none."""
        _check(mode)

        def read(batch: Batch) -> _Read:
            spans = to_spans(batch)
            return batch, spans, *self.cascade.score(spans, mode, sentences)

        def finish(found: _Read) -> pa.Table:
            batch, spans, reviews, parts = found
            if referrals:
                referrals.refer(batch, reviews, parts)
            return sentence_table(spans, reviews, parts) if sentences else review_table(reviews)

        workers = thread_count(threads)
        if referrals and referrals.second:  # it is called from this thread, in the rows' order
            tables = list(map(finish, ordered_map(read, batches(texts), workers)))
        else:
            # Slower work is shared out in smaller batches.
            size = BATCH_BYTES // 4 if workers > 1 and (sentences or mode != "fast") else BATCH_BYTES
            tables = list(ordered_map(lambda batch: finish(read(batch)), batches(texts, size), workers))
        if sentences:
            return joined_sentences(tables)
        return pa.concat_tables(tables) if tables else REVIEW_SCHEMA.empty_table()

    def _run(self, texts: Any, mode: Mode, threads: int | None, sentences: bool, second: Second) -> pa.Table:
        referrals = self.referrals(mode, second)
        table = self.answer(texts, mode, threads, sentences, referrals)
        if referrals:
            referrals.warn()
        return table

    def score(
        self, texts: Any, mode: Mode = "auto", threads: int | None = None, *, second: Second = None
    ) -> pa.Table:
        """One row for each of `texts`: a list, an iterable, or a pandas, Polars or Arrow column.

        `threads` defaults to every core, and never changes an answer. `second` is a costly model for the
        rows that tenor is unsure of: a `SecondStage`, or what one is made from.
        """
        return self._run(texts, mode, threads, False, second)

    def score_sentences(
        self, texts: Any, mode: Mode = "auto", threads: int | None = None, *, second: Second = None
    ) -> pa.Table:
        """Like `score`, with one row a sentence. `review_row` counts the texts from 1."""
        return self._run(texts, mode, threads, True, second)

    def review(self, text: Any, mode: Mode, referrals: Referrals | None) -> Review:
        """`analyze`, for a caller that looks after the referrals."""
        record, sentences, _ = self.cascade.read(text := as_text(text), mode)
        if referrals:
            referrals.refer([text], reviews := np.array([record]), sentences)
            record = reviews[0]
        return review_object(text, record, sentences)

    def analyze(self, text: Any, mode: Mode = "auto", *, second: Second = None) -> Review:
        """One review's answer, with each sentence's."""
        review = self.review(text, mode, referrals := self.referrals(mode, second))
        if referrals:
            referrals.warn()
        return review

    def phrases(self, text: Any, count: int = 8) -> list[Phrase]:
        """The phrases that weighed most with the fast stage in one review, heaviest first."""
        return weighty_phrases(self.cascade, as_text(text), count)

    def save(self, path: str | PathLike[str]) -> None:
        write_model(Path(path), self.cascade, self.card)


@cache
def _bundled() -> Model:
    return load(BUNDLED)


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


def analyze(text: Any, mode: Mode = "auto", *, second: Second = None) -> Review:
    """`Model.analyze` with the bundled English model."""
    return _bundled().analyze(text, mode, second=second)
