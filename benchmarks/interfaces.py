"""Every feature through Python and the command line, at three sizes:  python -m benchmarks.interfaces"""

import gzip
import shutil
import statistics
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import tenor
from benchmarks.common import arguments, duration, export, print_table, run_command, seconds, typical_seconds
from tenor.estimators import HCRFClassifier, SentenceHMMClassifier, TenorClassifier, TwoStageClassifier

SIZES = (100, 10_000, 100_000)
FILE_SIZES = (100, 100_000, 1_000_000)
FORMATS = ("csv", "tsv", "csv.gz", "parquet", "jsonl", "json", "xlsx")

# For the tables in which something is trained or calibrated.
_training_rows = partial(export, splits=("train",))


def _python_jobs(rows: pa.Table) -> dict[str, Callable[[], object]]:
    texts, stars = rows["text"].to_pylist(), rows["stars"]
    inputs = {
        "list": texts,
        "NumPy objects": pd.Series(texts, dtype=object).to_numpy(),
        "pandas strings": pd.Series(texts, dtype="string[pyarrow]"),
        "pandas objects": pd.Series(texts, dtype=object),
        "pandas categories": pd.Series(texts, dtype="category"),
        "Polars": pl.Series(texts),
        "Arrow": pa.array(texts),
        "Arrow, 10 rows a chunk": pa.chunked_array(
            texts[start : start + 10] for start in range(0, len(texts), 10)
        ),
        "list, 1 in 100 missing": [text if row % 100 else None for row, text in enumerate(texts)],
    }
    return {
        **{f"`score`, {name}": partial(tenor.score, column) for name, column in inputs.items()},
        "`score`, generator": lambda: tenor.score(text for text in texts),
        "`score`, one review a call": lambda: [tenor.score([text]) for text in texts],
        "`score`, mode `fast`": partial(tenor.score, texts, "fast"),
        "`score`, mode `careful`": partial(tenor.score, texts, "careful"),
        "`score`, a second stage that costs nothing": partial(
            tenor.score, texts, second=lambda batch: ["positive"] * len(batch)
        ),
        "`score_sentences`": partial(tenor.score_sentences, texts),
        "`analyze`, one review a call": lambda: list(map(tenor.analyze, texts)),
        "`phrases`, one review a call": lambda: list(map(tenor.load().phrases, texts)),
        "`calibrate`": partial(tenor.calibrate, texts, budget=0.1),
        "`train`": partial(tenor.train, texts, stars),
        "`make_report`": lambda: tenor.make_report(
            texts, dates=rows["date"], groups=rows["product"], stars=stars
        ).html(),
    }


def python(data: Path) -> None:
    jobs = [_python_jobs(_training_rows(data, size)) for size in SIZES]
    table = []
    for name in jobs[0]:
        jobs[0][name]()  # compiles
        elapsed = [typical_seconds(of_size[name]) for of_size in jobs]
        table.append([name, *map(duration, elapsed), f"{elapsed[-1] / elapsed[-2]:.1f}"])
    print_table(["Python", *(f"{size:,} reviews" for size in SIZES), "growth"], table)


def estimators(data: Path) -> None:
    table = []
    for kind in (TenorClassifier, TwoStageClassifier, HCRFClassifier, SentenceHMMClassifier):
        elapsed = []
        for size in (1000, 1000, 10_000):  # the first compiles
            rows, model = _training_rows(data, size), kind()
            texts, labels = rows["text"].to_pylist(), rows["stars"].to_numpy() > 3
            elapsed += [
                seconds(partial(model.fit, texts, labels)),
                typical_seconds(partial(model.predict, texts)),
            ]
        table.append([f"`{kind.__name__}`", *map(duration, elapsed[2:])])
    print_table(["estimator", "fit 1,000", "predict 1,000", "fit 10,000", "predict 10,000"], table)


def _run(size: int, *words: object) -> tuple[float, float]:
    """The median of three runs, or one that takes over three seconds. The smallest size compiles."""
    first = run_command(*words)
    if first[0] > 3 and size > SIZES[0]:
        return first
    return statistics.median_low([first, run_command(*words), run_command(*words)])


def _print_commands(title: str, sizes: tuple[int, ...], runs: list[dict[str, tuple[float, float]]]) -> None:
    print_table(
        [title, *(f"{size:,} rows" for size in sizes), "peak MB"],
        ([name, *(duration(run[name][0]) for run in runs), f"{runs[-1][name][1]:.0f}"] for name in runs[0]),
    )


def _save(rows: pa.Table, folder: Path) -> None:
    """Each format as another program writes it."""
    frame = pl.from_arrow(rows)
    pq.write_table(rows, folder / "in.parquet")
    frame.write_csv(folder / "in.csv")
    frame.write_csv(folder / "in.tsv", separator="\t")
    frame.write_ndjson(folder / "in.jsonl")
    frame.write_json(folder / "in.json")
    frame.write_excel(folder / "in.xlsx")
    with (folder / "in.csv").open("rb") as plain, gzip.open(folder / "in.csv.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)


def formats(data: Path, folder: Path) -> None:
    runs = []
    for size in FILE_SIZES:
        rows = export(data, size)
        _save(rows, folder)
        (folder / "wide.csv").write_bytes((folder / "in.csv").read_bytes().decode().encode("utf-16"))
        lines = (" ".join(text.split()) for text in rows["text"].to_pylist())
        (folder / "in.txt").write_text("\n".join(lines), "utf-8")
        jobs = {
            "csv to csv": ("in.csv", "out.csv"),
            **{f"{suffix} to csv": (f"in.{suffix}", "out.csv") for suffix in (*FORMATS[1:], "txt")},
            "UTF-16 csv to csv": ("wide.csv", "out.csv"),
            **{f"csv to {suffix}": ("in.csv", f"out.{suffix}") for suffix in FORMATS[1:]},
            "jsonl to jsonl": ("in.jsonl", "out.jsonl"),
            "csv to csv, `--sentences`": ("in.csv", "out.csv", "--sentences"),
        }
        runs.append(
            {
                name: _run(size, "score", folder / source, "-o", folder / target, *more)
                for name, (source, target, *more) in jobs.items()
            }
        )
    _print_commands("`tenor score`", FILE_SIZES, runs)


def commands(data: Path, folder: Path) -> None:
    runs, model = [], folder / "out.tenor"
    jobs = {
        "evaluate": (),
        "calibrate": ("--budget", 0.1, "-o", model),
        "train": ("-o", model),
        "report": ("-o", folder / "out.html"),
    }
    for size in SIZES:
        _save(rows := _training_rows(data, size), folder)
        (files := folder / f"files_{size}").mkdir()
        for number, text in enumerate(rows["text"].to_pylist()):
            (files / f"{number}.txt").write_text(text, "utf-8")
        runs.append(
            {
                f"`{command}`, {suffix}": _run(size, command, folder / f"in.{suffix}", *more)
                for command, more in jobs.items()
                for suffix in ("csv", "parquet", "jsonl", "json", "xlsx")
            }
        )
        runs[-1]["`score`, a folder of files"] = _run(size, "score", files, "-o", folder / "out.csv")
    _print_commands("command", SIZES, runs)
    print_table(
        ["command", "time"],
        (
            [f"`{words[0]}`", duration(_run(1, *words)[0])]
            for words in (["--version"], ["info"], ["explain", "Kind staff, but the room was cold."])
        ),
    )


if __name__ == "__main__":
    options = arguments(
        "Time every interface on a quiet machine.",
        python="only the Python API",
        formats="only `tenor score`",
        commands="only the other commands",
    )
    warnings.simplefilter("ignore", tenor.TrainingWarning)
    every = not (options.python or options.formats or options.commands)
    if every or options.python:
        python(options.data)
        estimators(options.data)
    with tempfile.TemporaryDirectory() as scratch:
        if every or options.formats:
            formats(options.data, Path(scratch))
        if every or options.commands:
            commands(options.data, Path(scratch))
