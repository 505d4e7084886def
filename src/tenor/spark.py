"""Scoring a Spark DataFrame. It needs the extra `spark`, and tenor on every executor."""

import hashlib
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from os import PathLike
from typing import Any

import pyarrow as pa

from tenor.cascade.cascade import Mode
from tenor.errors import TenorError, missing_extra
from tenor.jobs.score_batch import Scorer, join_texts, unit_of
from tenor.model.model import Model, as_model, new_deferrals
from tenor.model.result_tables import Unit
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
class _ShippedModel:
    """A model on its way to the workers."""

    digest: bytes
    content: Any = field(compare=False)  # its pickle, or a broadcast of that


@lru_cache(_MAX_MODELS)  # Spark itself forgets a broadcast whenever a task comes without it
def _unpack(shipped: _ShippedModel) -> Model:
    model: Model = pickle.loads(getattr(shipped.content, "value", shipped.content))
    return model


@lru_cache(_MAX_MODELS)
def _pack(content: bytes, context: Any) -> _ShippedModel:
    """Spark Connect has no context, and sends the content with the plan."""
    return _ShippedModel(hashlib.sha256(content).digest(), context.broadcast(content) if context else content)


def _ship(model: Model, frame: DataFrame) -> _ShippedModel:
    """The bundled model travels too, since an executor's tenor may bundle another."""
    return _pack(pickle.dumps(model), getattr(frame.sparkSession, "sparkContext", None))


def _struct_skeleton(data_type: types.DataType) -> pa.DataType:
    """Just the structs, which is all that dotted names need."""
    if not isinstance(data_type, types.StructType):
        return pa.null()
    return pa.struct((child.name, _struct_skeleton(child.dataType)) for child in data_type)


def _pruned(data_type: types.DataType, skeleton: pa.DataType) -> types.DataType:
    """`data_type` without the fields that `skeleton` lacks."""
    if skeleton == _struct_skeleton(data_type):
        return data_type
    if not pa.types.is_struct(skeleton):
        return from_arrow_type(skeleton)
    return types.StructType(
        [
            types.StructField(child.name, _pruned(data_type[child.name].dataType, child.type))
            for child in skeleton
        ]
    )


def _score_batches(
    shipped: _ShippedModel, mode: Mode, unit: Unit, texts: list[Field], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    model = _unpack(shipped)
    scorer = Scorer(model, mode, unit, new_deferrals(model, mode, None))
    for batch in filter(len, batches):
        joined = join_texts([text.texts(batch.columns) for text in texts])
        for columns in scorer.answer(batch.columns, joined, texts, 0)[0]:
            yield pa.record_batch(columns, names=[f"c{index}" for index in range(len(columns))])


def score(
    df: DataFrame,
    text: str | Sequence[str] = "text",
    model: Model | str | PathLike[str] | None = None,
    mode: Mode = "auto",
    *,
    sentences: bool = False,
    opinions: bool = False,
) -> DataFrame:
    """`df` with tenor's columns added. Several `text` columns are joined with a line break.

    A struct's field has a dotted name, such as `review.text`.

    `model` is a `Model` or a path on the driver. With `sentences` or `opinions`, each row is one of those,
    beside its review's columns other than the text.
    """
    if not isinstance(df, DataFrame):
        raise TenorError(f"Pass a Spark DataFrame, not a {type(df).__name__}. For others, see tenor.score.")
    names = list(text) if isinstance(text, list | tuple) else [text]
    input_fields = df.schema.fields
    if not names or not all(isinstance(name, str) for name in names):
        raise TenorError("text must be a column's name, or a list of them.")
    schema = pa.schema((column.name, _struct_skeleton(column.dataType)) for column in input_fields)
    texts = list(dict.fromkeys(named_field(fields_of(schema, {}), str(name), "text=") for name in names))
    for text_field in texts:
        data_type = input_fields[text_field.column].dataType
        for key in text_field.path:
            data_type = data_type[key].dataType
        if not isinstance(data_type, types.AtomicType | types.NullType):
            raise TenorError(f"Column {text_field.name!r} holds {data_type.simpleString()}, not text.")
    loaded, unit = as_model(model), unit_of(sentences, opinions)
    scorer = Scorer(loaded, mode, unit, new_deferrals(loaded, mode, None))

    kept = [
        input_fields[index]
        if column == schema.field(index)
        else types.StructField(column.name, _pruned(input_fields[index].dataType, column.type))
        for index, column in scorer.kept(schema, texts).items()
    ]
    added_names = without_clash([column.name for column in scorer.added_fields], df.columns)
    fields = kept + [
        types.StructField(name, from_arrow_type(column.type))
        for name, column in zip(added_names, scorer.added_fields, strict=True)
    ]
    # mapInArrow looks columns up by name, which fails for one that repeats or holds a dot.
    numbered_schema = types.StructType(
        [
            types.StructField(f"c{index}", column.dataType, column.nullable, column.metadata)
            for index, column in enumerate(fields)
        ]
    )
    scored = df.toDF(*(f"c{index}" for index in range(len(input_fields)))).mapInArrow(
        partial(_score_batches, _ship(loaded, df), mode, unit, texts), numbered_schema
    )
    scored = scored.toDF(*(column.name for column in fields))
    return scored if unit == "review" else scored.drop(added_names[0])  # Spark's rows have no numbers
