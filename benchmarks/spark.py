"""`tenor.spark.score` on two cores, beside the library on two threads:  python -m benchmarks.spark"""

import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession, functions

import tenor.spark
from benchmarks.common import arguments, duration, export, print_table, seconds


def save_halves(rows: pa.Table, folder: Path) -> None:
    folder.mkdir()
    for part, start in enumerate(range(0, len(rows), size := len(rows) // 2)):
        pq.write_table(rows.slice(start, size), folder / f"{part}.parquet", row_group_size=50_000)


def local_session() -> SparkSession:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    return SparkSession.builder.master("local[2]").config("spark.ui.enabled", False).getOrCreate()


def measure(spark: SparkSession, rows: pa.Table, folder: Path) -> list[str]:
    save_halves(rows, folder)
    texts, frame = rows["text"].to_pylist(), spark.read.parquet(str(folder))

    def run() -> None:
        tenor.spark.score(frame, "text").write.format("noop").mode("overwrite").save()

    # This run also warms Spark up.
    counts = (
        tenor.spark.score(frame, "text").agg(functions.count("*"), functions.count_distinct("id")).first()
    )
    assert tuple(counts) == (len(rows), len(rows))
    rounds = [(seconds(partial(tenor.score, texts, threads=2)), seconds(run)) for _ in range(5)]
    library, on_spark = map(statistics.median, zip(*rounds, strict=True))
    return [duration(library), duration(on_spark), f"{library / on_spark:.2f}"]


if __name__ == "__main__":
    options = arguments("Time Spark on a quiet machine.")
    session = local_session()
    sets = {
        "1,000,000": export(options.data, 1_000_000),
        "100,000": export(options.data, 100_000),
        "1,000,000 of `apps_stars`": export(options.data, 1_000_000, "apps_stars"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        table = [
            [name, *measure(session, rows, Path(scratch, str(index)))]
            for index, (name, rows) in enumerate(sets.items())
        ]
    print_table(["reviews", "library", "Spark", "× the library"], table)
