"""Opinions through each interface, on a quiet machine:  python -m benchmarks.opinion_interfaces"""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
from pyspark.sql import SparkSession

import tenor.spark
from benchmarks.common import arguments, duration, export, print_table, run_command, typical_seconds
from benchmarks.serving import post, running_server
from benchmarks.spark import local_session, save_halves

SIZES = (100, 10_000, 100_000)


def _jobs(rows: pa.Table, folder: Path, port: int, spark: SparkSession) -> dict[str, Callable[[], object]]:
    texts = rows["text"].to_pylist()
    save_halves(rows, folder)
    frame, body = spark.read.parquet(str(folder)), json.dumps({"texts": texts, "opinions": True}).encode()
    pyarrow.csv.write_csv(rows, source := folder.with_suffix(".csv"))
    return {
        "`score_opinions`": partial(tenor.score_opinions, texts),
        "`analyze(text).opinions`, one review a call": lambda: [
            tenor.analyze(text).opinions for text in texts
        ],
        **{
            f"`tenor score --opinions`, csv to {suffix}": partial(
                run_command, "score", source, "--opinions", "-o", folder.with_name(f"out.{suffix}")
            )
            for suffix in ("csv", "parquet", "jsonl")
        },
        "HTTP, one batch": lambda: post(HTTPConnection("127.0.0.1", port), body),
        "Spark": lambda: (
            tenor.spark.score(frame, opinions=True).write.format("noop").mode("overwrite").save()
        ),
    }


if __name__ == "__main__":
    data, session, table = arguments(__doc__).data, local_session(), []
    with tempfile.TemporaryDirectory() as scratch, running_server() as (port, _):
        jobs = [_jobs(export(data, size), Path(scratch, str(size)), port, session) for size in SIZES]
        for name in jobs[0]:
            jobs[0][name]()  # compiles
            table.append([name, *(duration(typical_seconds(of_size[name])) for of_size in jobs)])
    print_table(["opinions", *(f"{size:,} reviews" for size in SIZES)], table)
