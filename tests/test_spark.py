"""Real Spark, with two executor processes."""

import datetime as dt
import operator
import os
import shutil
import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tenor
from tenor.model.model import cascade_of
from tests.conftest import OURS
from tests.docs import page, run_examples

if not shutil.which("java") and "JAVA_HOME" not in os.environ:
    pytest.skip("Spark needs Java", allow_module_level=True)
pyspark = pytest.importorskip("pyspark", reason="the extra 'spark' is not installed")

TEXTS = ["Wonderful hotel. The shower was broken. Highly recommended!", None, "", "Awful 😡", "Nicht so gut"]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", pyspark.__path__[0])
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.chdir(tmp_path_factory.mktemp("spark"))
        settings = {"ui.enabled": False, "sql.shuffle.partitions": 2, "sql.session.timeZone": "UTC"}
        builder = SparkSession.builder.master("local-cluster[2,1,1024]")
        session = builder.config(map={f"spark.{key}": value for key, value in settings.items()}).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def frame(spark):
    return spark.createDataFrame(list(enumerate(TEXTS)), "id int, text string")


def rows_of(frame):
    return [row.asDict() for row in frame.collect()]


def test_spark_gives_the_library_s_answers(spark, ten_thousand, tmp_path):
    texts, path, expected = ten_thousand
    pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), tmp_path / "in.parquet")
    shutil.copy(path, mine := tmp_path / "mine.tenor")
    rows = spark.read.parquet(str(tmp_path / "in.parquet")).repartition(7)
    scored = tenor.spark.score(rows, "text", model=mine)
    mine.unlink()  # executors must not need the driver's file
    found = scored.toArrow().sort_by("id")
    assert found["text"].to_pylist() == texts
    assert found.select(OURS).to_pylist() == expected


def test_spark_gives_the_library_s_opinions(spark, ten_thousand):
    texts, path, _ = ten_thousand
    rows = spark.createDataFrame(pa.table({"review_id": range(1, len(texts) + 1), "text": texts}))
    scored = tenor.spark.score(rows.repartition(7), model=path, opinions=True).toArrow()
    expected = tenor.load(path).score_opinions(texts).rename_columns({"review_row": "review_id"})
    assert scored.sort_by("review_id").to_pylist() == expected.to_pylist()
    with pytest.raises(tenor.TenorError, match="sentences=True or opinions=True"):
        tenor.spark.score(rows, sentences=True, opinions=True)


def test_a_model_is_shipped_once_and_loaded_once_a_worker(spark, monkeypatch, tmp_path):
    class Witness:
        """Leaves a line in a file wherever it is unpickled."""

        def __reduce__(self):
            return exec, (f"import os; print(os.getpid(), file=open({str(tmp_path / 'loads')!r}, 'a'))",)

    class WitnessedModel(tenor.Model):
        def __reduce__(self):
            """Unpickles as a plain model, by way of a pair that holds a witness too."""
            return operator.getitem, ((tenor.Model(cascade_of(self), self.card), Witness()), 0)

    model = WitnessedModel(cascade_of(tenor.load()), {})
    shipped, broadcast = [], spark.sparkContext.broadcast
    monkeypatch.setattr(
        spark.sparkContext, "broadcast", lambda value: shipped.append(value) or broadcast(value)
    )
    rows = spark.range(0, 800, numPartitions=8).selectExpr("'Good' as text")
    for _ in range(2):
        assert tenor.spark.score(rows, model=model).where("sentiment = 'positive'").count() == 800
        rows.mapInArrow(lambda batches: batches, rows.schema).collect()  # another job in between
    workers = (tmp_path / "loads").read_text().split()
    assert len(shipped) == 1
    assert len(workers) == len(set(workers) - {str(os.getpid())}) < 8


def test_their_columns_come_back_as_they_were(spark):
    schema = (
        "`a.b` int not null, Sentiment string, `Review Text` string, price decimal(9, 2), "
        "at timestamp, tags array<string>, more map<string, struct<n: int>>, raw binary"
    )
    row = 1, "mine", TEXTS[0], Decimal("4.50"), dt.datetime(2026, 1, 2, 3), ["a"], {"k": (1,)}, b"\xff"
    rows = spark.createDataFrame([row, (2, *[None] * 7)], schema).withMetadata("price", {"comment": "EUR"})
    rows = rows.select("*", "price")
    scored = tenor.spark.score(rows, "review text")
    assert scored.columns == rows.columns + [name + "_2" for name in OURS]
    assert scored.schema.fields[:9] == rows.schema.fields
    assert [tuple(row) for row in scored.collect()] == [
        (*theirs, *ours.values())
        for theirs, ours in zip(rows.collect(), tenor.score([TEXTS[0], None]).to_pylist(), strict=True)
    ]


def test_sentences_and_modes(frame):
    expected = tenor.score_sentences(TEXTS, "careful").to_pylist()
    assert rows_of(tenor.spark.score(frame, mode="careful", sentences=True)) == [
        {"id": row.pop("review_row") - 1} | row for row in expected
    ]


def test_joined_columns_numbers_no_rows_and_a_calibrated_model(spark, frame):
    rows = spark.createDataFrame([("Awful", float("nan")), (None, 5.0)], "title string, body double")
    found = tenor.spark.score(rows, ["title", "body"]).select(OURS)
    assert rows_of(found) == tenor.score(["Awful\n", "\n5"]).to_pylist()
    assert tenor.spark.score(frame.limit(0)).collect() == []
    calibration = {"least_scores": [2, 2], "mode": "auto", "referred": 1, "rows": 100}
    model = tenor.Model(cascade_of(tenor.load()), {"calibration": calibration})
    assert rows_of(tenor.spark.score(frame, model=model).select(OURS)) == model.score(TEXTS).to_pylist()


def test_large_strings(spark, frame):
    spark.conf.set(setting := "spark.sql.execution.arrow.useLargeVarTypes", True)
    try:
        assert rows_of(tenor.spark.score(frame).select(OURS)) == tenor.score(TEXTS).to_pylist()
    finally:
        spark.conf.unset(setting)


def test_mistakes_are_named_before_any_job_runs(frame):
    for arguments, message in (
        ((frame, "body"), "'id', 'text'"),
        ((frame, frame.text), "column's name"),
        ((frame.selectExpr("array(text) as text"),), "array<string>"),
        ((frame, "text", "absent.tenor"), "no model file"),
        ((frame, "text", None, "quick"), "mode must be"),
        ((TEXTS,), "Spark DataFrame"),
    ):
        with pytest.raises(tenor.TenorError, match=message):
            tenor.spark.score(*arguments)


def test_the_docs_examples(spark, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples(page("spark.md"), cli) == 1


def test_a_struct_s_field_by_its_dotted_name(spark):
    rows = [(1, ("Great. Thanks!", 5)), (2, None), (3, ("Awful", 1))]
    nested = spark.createDataFrame(rows, "id int, review struct<text: string, stars: int>")
    scored = tenor.spark.score(nested, "review.text")
    assert rows_of(scored.select("id", "review")) == rows_of(nested)
    assert [row.sentiment for row in scored.collect()] == ["positive", None, "negative"]
    sentences = tenor.spark.score(nested, "Review.Text", sentences=True).collect()
    assert [row.review and row.review.asDict() for row in sentences] == [{"stars": 5}] * 2 + [
        None,
        {"stars": 1},
    ]
    with pytest.raises(tenor.TenorError, match="holds struct"):
        tenor.spark.score(nested, "review")
