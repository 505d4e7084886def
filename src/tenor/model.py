"""A loaded model, and the functions that use the bundled one."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

import pyarrow as pa

from tenor.errors import TenorError
from tenor.model_file import read_model, write_model
from tenor.parallel import ordered_map, thread_count
from tenor.results import REVIEW_SCHEMA, SENTENCE_SCHEMA, Review, review_object, review_table, sentence_table
from tenor.stages.fast.evidence import Phrase, weighty_phrases
from tenor.stages.fast.stage import FastStage
from tenor.text.batches import Batch, as_text, batches
from tenor.text.spans import to_spans

Mode = Literal["fast", "auto", "careful"]
_MODES = get_args(Mode)
BUNDLED = Path(__file__).parent / "models" / "english.tenor"


def _check(mode: str) -> None:
    # A model with one stage answers with it in every mode.
    if mode not in _MODES:
        raise TenorError(f"mode must be 'fast', 'auto' or 'careful', not {mode!r}.")


class Model:
    """A sentiment model. Threads may share one, and it can be pickled to worker processes.

    `card` says what it was trained on, its version and its licence.
    """

    def __init__(self, fast: FastStage, card: dict[str, Any]) -> None:
        self._fast = fast
        self.card = card

    def __repr__(self) -> str:
        return f"<tenor.Model {self.card.get('name')!r}>"

    def score(self, texts: Any, mode: Mode = "auto", threads: int | None = None) -> pa.Table:
        """One row for each of `texts`: a list, an iterable, or a pandas, Polars or Arrow column.

        `threads` defaults to every core, and never changes an answer.
        """
        _check(mode)

        def answer(batch: Batch) -> pa.Table:
            return review_table(self._fast.score(to_spans(batch), with_sentences=False)[0])

        tables = list(ordered_map(answer, batches(texts), thread_count(threads)))
        return pa.concat_tables(tables) if tables else REVIEW_SCHEMA.empty_table()

    def score_sentences(self, texts: Any, mode: Mode = "auto", threads: int | None = None) -> pa.Table:
        """Like `score`, with one row a sentence. `review_row` counts the texts from 1."""
        _check(mode)

        def answer(batch: Batch) -> pa.Table:
            spans = to_spans(batch)
            return sentence_table(spans, *self._fast.score(spans, with_sentences=True))

        tables, before = [pa.schema([*SENTENCE_SCHEMA, *REVIEW_SCHEMA]).empty_table()], 0
        for table in ordered_map(answer, batches(texts), thread_count(threads)):
            rows = table[0].to_numpy() + before
            tables.append(table.set_column(0, table.field(0), [rows]))
            before = rows[-1]
        return pa.concat_tables(tables)

    def analyze(self, text: Any, mode: Mode = "auto") -> Review:
        """One review's answer, with each sentence's."""
        _check(mode)
        text = as_text(text)
        record, sentences, _ = self._fast.read(text)
        return review_object(text, record, sentences)

    def phrases(self, text: Any, count: int = 8) -> list[Phrase]:
        """The phrases that weighed most in one review's answer, heaviest first."""
        return weighty_phrases(self._fast, as_text(text), count)

    def save(self, path: str | PathLike[str]) -> None:
        write_model(Path(path), self._fast, self.card)


@cache
def _bundled() -> Model:
    return Model(*read_model(BUNDLED))


def load(path: str | PathLike[str] | None = None) -> Model:
    """The model saved at `path`, or the bundled English one. Loading reads data and runs no code."""
    return _bundled() if path is None else Model(*read_model(Path(path)))


def score(texts: Any, mode: Mode = "auto", threads: int | None = None) -> pa.Table:
    """`Model.score` with the bundled English model."""
    return _bundled().score(texts, mode, threads)


def score_sentences(texts: Any, mode: Mode = "auto", threads: int | None = None) -> pa.Table:
    """`Model.score_sentences` with the bundled English model."""
    return _bundled().score_sentences(texts, mode, threads)


def analyze(text: Any, mode: Mode = "auto") -> Review:
    """`Model.analyze` with the bundled English model."""
    return _bundled().analyze(text, mode)
