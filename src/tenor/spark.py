"""Scoring a Spark DataFrame. It needs the extra `spark`, and tenor on every executor."""

import hashlib
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial, reduce
from os import PathLike
from typing import Any

import pyarrow as pa

from tenor.cascade.cascade import Mode
from tenor.errors import TenorError, missing_extra
from tenor.jobs.score_batch import Scorer, join_texts
from tenor.model.model import Model, as_model, new_deferrals
from tenor.tables.columns import named_field
from tenor.tables.fields import Field, fields_of
from tenor.tables.names import without_clash

try:
    from pyspark.sql import DataFrame, types
    from pyspark.sql.pandas.types import from_arrow_type
except ImportError as error:
    raise missing_extra("tenor.spark", "spark") from error

_MAX_MODELS = 4


@dataclass(frozen=True)
class _Parcel:
    """A model on its way to the workers."""

    digest: bytes
    content: Any = field(compare=False)  # its pickle, or a broadcast of that


@lru_cache(_MAX_MODELS)  # Spark itself forgets a broadcast whenever a task comes without it
def _unpack(parcel: _Parcel) -> Model:
    model: Model = pickle.loads(getattr(parcel.content, "value", parcel.content))
    return model


@lru_cache(_MAX_MODELS)
def _pack(content: bytes, context: Any) -> _Parcel:
    """Spark Connect has no context, and sends the content with the plan."""
    return _Parcel(hashlib.sha256(content).digest(), context.broadcast(content) if context else content)


def _ship(model: Model, frame: DataFrame) -> _Parcel:
    """The bundled model travels too, since an executor's tenor may bundle another."""
    return _pack(pickle.dumps(model), getattr(frame.sparkSession, "sparkContext", None))


def _outline(kind: types.DataType) -> pa.DataType:
    """Just the structs, which is all that dotted names need."""
    if not isinstance(kind, types.StructType):
        return pa.null()
    return pa.struct((own.name, _outline(own.dataType)) for own in kind)


def _pruned(kind: types.DataType, outline: pa.DataType) -> types.DataType:
    """`kind` without the fields that its outline has lost."""
    if outline == _outline(kind):
        return kind
    if not pa.types.is_struct(outline):
        return from_arrow_type(outline)
    return types.StructType(
        [types.StructField(own.name, _pruned(kind[own.name].dataType, own.type)) for own in outline]
    )


def _score_batches(
    parcel: _Parcel, mode: Mode, sentences: bool, texts: list[Field], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    model = _unpack(parcel)
    scorer = Scorer(model, mode, sentences, new_deferrals(model, mode, None))
    for batch in filter(len, batches):
        joined = join_texts([own.texts(batch.columns) for own in texts])
        for block in scorer.answer(batch.columns, joined, texts, 0)[0]:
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

    A struct's field has a dotted name, such as `review.text`.

    `model` is a `Model` or a path on the driver. With `sentences`, each row is a sentence, beside its
    review's columns other than the text.
    """
    if not isinstance(df, DataFrame):
        raise TenorError(f"Pass a Spark DataFrame, not a {type(df).__name__}. For others, see tenor.score.")
    names, theirs = list(text) if isinstance(text, list | tuple) else [text], df.schema.fields
    if not names or not all(isinstance(name, str) for name in names):
        raise TenorError("text must be a column's name, or a list of them.")
    schema = pa.schema((own.name, _outline(own.dataType)) for own in theirs)
    texts = list(dict.fromkeys(named_field(fields_of(schema, {}), str(name), "text=") for name in names))
    for own in texts:
        kind = reduce(lambda parent, key: parent[key].dataType, own.path, theirs[own.column].dataType)
        if not isinstance(kind, types.AtomicType | types.NullType):
            raise TenorError(f"Column {own.name!r} holds {kind.simpleString()}, not text.")
    chosen = as_model(model)
    scorer = Scorer(chosen, mode, sentences, new_deferrals(chosen, mode, None))

    kept = [
        theirs[index]
        if own == schema.field(index)
        else types.StructField(own.name, _pruned(theirs[index].dataType, own.type))
        for index, own in scorer.kept(schema, texts).items()
    ]
    ours = without_clash([column.name for column in scorer.ours], df.columns)
    fields = kept + [
        types.StructField(name, from_arrow_type(column.type))
        for name, column in zip(ours, scorer.ours, strict=True)
    ]
    # mapInArrow looks columns up by name, which fails for one that repeats or holds a dot.
    plain = types.StructType(
        [
            types.StructField(f"c{place}", own.dataType, own.nullable, own.metadata)
            for place, own in enumerate(fields)
        ]
    )
    scored = df.toDF(*(f"c{place}" for place in range(len(theirs)))).mapInArrow(
        partial(_score_batches, _ship(chosen, df), mode, sentences, texts), plain
    )
    scored = scored.toDF(*(own.name for own in fields))
    return scored.drop(ours[0]) if sentences else scored  # Spark's rows have no numbers
