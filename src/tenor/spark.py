"""Scoring a Spark DataFrame. It needs the extra `spark`, and tenor on every executor."""

import hashlib
import pickle
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from tenor.cascade.engine import Mode
from tenor.errors import TenorError, missing_extra
from tenor.model import Model, as_model
from tenor.score_blocks import Scorer
from tenor.tables.columns import named_column, without_clash

try:
    from pyspark.sql import DataFrame, types
    from pyspark.sql.pandas.types import from_arrow_type
except ImportError as error:
    raise missing_extra("tenor.spark", "spark") from error

_MOST_LOADED = 4
_broadcasts: WeakKeyDictionary[Any, dict[bytes, Any]] = WeakKeyDictionary()  # on the driver, by context
_loaded: dict[bytes, Model] = {}  # on a worker. Spark drops a broadcast when a task comes without it.


class _Parcel(NamedTuple):
    """A model on its way to the workers."""

    digest: bytes
    content: Any  # its pickle, or a broadcast of that

    def open(self) -> Model:
        if self.digest not in _loaded:
            if len(_loaded) == _MOST_LOADED:
                del _loaded[next(iter(_loaded))]
            _loaded[self.digest] = pickle.loads(getattr(self.content, "value", self.content))
        return _loaded[self.digest]


def _ship(model: Model, frame: DataFrame) -> _Parcel:
    """The bundled model travels too, since an executor's tenor may bundle another."""
    content = pickle.dumps(model)
    digest = hashlib.sha256(content).digest()
    context = getattr(frame.sparkSession, "sparkContext", None)
    if context is None:  # Spark Connect has no broadcasts, and sends it with the plan
        return _Parcel(digest, content)
    sent = _broadcasts.setdefault(context, {})
    if digest not in sent:
        sent[digest] = context.broadcast(content)
    return _Parcel(digest, sent[digest])


def _score_batches(
    parcel: _Parcel, mode: Mode, sentences: bool, texts: list[int], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    model = parcel.open()
    scorer = Scorer(model, mode, sentences, model.referrals(mode, None))
    for batch in filter(len, batches):
        for block in scorer.answer(batch.columns, texts, 0)[0]:
            yield pa.record_batch(block, names=[f"c{place}" for place in range(len(block))])


def score(
    df: DataFrame,
    text: str | Sequence[str] = "text",
    model: Model | str | PathLike[str] | None = None,
    mode: Mode = "auto",
    *,
    sentences: bool = False,
) -> DataFrame:
    """`df` with tenor's columns added. Several `text` columns are joined with a line break.

    `model` is a `Model` or a path on the driver. With `sentences`, each row is a sentence, beside its
    review's columns other than the text.
    """
    if not isinstance(df, DataFrame):
        raise TenorError(f"Pass a Spark DataFrame, not a {type(df).__name__}. For others, see tenor.score.")
    names, theirs = list(text) if isinstance(text, list | tuple) else [text], df.schema.fields
    if not names or not all(isinstance(name, str) for name in names):
        raise TenorError("text must be a column's name, or a list of them.")
    texts = list(dict.fromkeys(named_column(df.columns, str(name), "text=") for name in names))
    for column in (theirs[place] for place in texts):
        if not isinstance(column.dataType, types.AtomicType | types.NullType):
            raise TenorError(f"Column {column.name!r} holds {column.dataType.simpleString()}, not text.")
    chosen = as_model(model)
    scorer = Scorer(chosen, mode, sentences, chosen.referrals(mode, None))

    kept = [theirs[place] for place in scorer.kept(len(theirs), texts)]
    ours = without_clash([column.name for column in scorer.ours], df.columns)
    fields = kept + [
        types.StructField(name, from_arrow_type(column.type))
        for name, column in zip(ours, scorer.ours, strict=True)
    ]
    # mapInArrow looks columns up by name, which fails for one that repeats or holds a dot.
    plain = types.StructType(
        [
            types.StructField(f"c{place}", field.dataType, field.nullable, field.metadata)
            for place, field in enumerate(fields)
        ]
    )
    scored = df.toDF(*(f"c{place}" for place in range(len(theirs)))).mapInArrow(
        partial(_score_batches, _ship(chosen, df), mode, sentences, texts), plain
    )
    scored = scored.toDF(*(field.name for field in fields))
    return scored.drop(ours[0]) if sentences else scored  # Spark's rows have no numbers
