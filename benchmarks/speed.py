"""Speed beside fastText and the other peers, and of the command:  python -m benchmarks.speed"""

import os
import statistics
import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

import tenor
from benchmarks import peers
from benchmarks.common import (
    arguments,
    megabytes,
    print_table,
    record,
    run_command,
    seconds,
    speeds_in_turns,
    texts_of,
)
from benchmarks.transformer_peers import TRANSFORMERS, int8_scorer
from recipes.corpora import Row, read

EXAMPLE = Path(__file__).parents[1] / "examples" / "reviews.csv"


def library(sets: dict[str, list[Row]], training: list[Row]) -> dict[str, dict[str, float]]:
    fasttext, svm, speeds = peers.train_fasttext(training)[0], peers.tfidf_svm(training), {}
    transformers = {name: int8_scorer(name) for name in TRANSFORMERS}
    for length, rows in sets.items():
        texts = texts_of(rows)
        sample = texts[:: 1 + int(megabytes(texts) / 0.2)]  # the slow peers get 200 kB
        speeds[length] = speeds_in_turns(
            {
                **{
                    f"tenor, {mode}": (partial(tenor.score, mode=mode, threads=1), texts)
                    for mode in ("auto", "fast")
                },
                "tenor, careful": (partial(tenor.score, mode="careful", threads=1), texts[::5]),
                **{
                    f"tenor, {mode}, two threads": (partial(tenor.score, mode=mode, threads=2), texts)
                    for mode in ("auto", "fast")
                },
                "tenor, auto, each sentence too": (partial(tenor.score_sentences, threads=1), texts[::5]),
                "tenor, fast, each sentence too": (
                    partial(tenor.score_sentences, mode="fast", threads=1),
                    texts,
                ),
                "fastText": (fasttext.predict, [peers.one_line(text) for text in texts]),
                "TF-IDF + LinearSVC": (svm, sample),
                "TextBlob": (peers.textblob(), sample),
                "VADER": (peers.vader(), sample),
                **{name: (score, sample[::40]) for name, score in transformers.items()},
            }
        )
    print_table(
        ["system", *(f"{length}, {unit}" for length in sets for unit in ("MB/s", "× fastText"))],
        (
            [
                name,
                *(
                    f"{value:.3g}" if value < 1000 else f"{value:.0f}"
                    for found in speeds.values()
                    for value in (found[name], found[name] / found["fastText"])
                ),
            ]
            for name in speeds["long"]
        ),
    )
    record("speed", speeds)
    return speeds


def start_up(texts: list[str], folder: Path) -> None:
    jobs = {
        "`tenor score`": ("score", EXAMPLE, "-o", folder / "small.csv"),
        "`tenor score --mode fast`": ("score", EXAMPLE, "-o", folder / "small.csv", "--mode", "fast"),
        "`tenor score --opinions`": ("score", EXAMPLE, "-o", folder / "small.csv", "--opinions"),
        "`tenor report`": ("report", EXAMPLE.with_name("shop.csv"), "-o", folder / "report.html"),
        "`tenor compile`": ("compile",),
    }
    table = []
    for name, words in jobs.items():
        caches = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(3)]
        first, later = (
            statistics.median(run_command(*words, cache=own)[0] for own in caches) for _ in range(2)
        )
        table.append([name, f"{first:.1f} s", f"{later:.2f} s"])
    print_table(["command", "on an empty cache", "afterwards"], table)
    one = statistics.median(seconds(partial(tenor.analyze, text)) for text in texts)
    print(f"`tenor.analyze` takes {one * 1e6:.0f} µs for one short review.\n")


def large_files(sets: dict[str, list[Row]], speeds: dict[str, dict[str, float]], folder: Path) -> None:
    table, source, scored = [], folder / "large.csv", folder / "scored.csv"
    for length, rows in sets.items():
        part, copies = pa.Table.from_pylist(rows), 0
        with pyarrow.csv.CSVWriter(source, part.schema) as writer:
            while source.stat().st_size < 1e9:
                writer.write_table(part)
                copies += 1
        for mode, threads in (("auto", 2), ("fast", 1), ("fast", 2)):
            name = f"tenor, {mode}" + ", two threads" * (threads - 1)
            runs = []
            for _ in range(3):
                os.sync()  # earlier files are not this run's to write
                runs.append(run_command("score", source, "-o", scored, "--mode", mode, "--threads", threads))
                scored.unlink()
            taken, peak = statistics.median(runs)
            speed = copies * megabytes(texts_of(rows)) / taken
            figures = f"{taken:.1f}", f"{speed:.0f}", f"{speed / speeds[length][name]:.2f}", f"{peak:.0f}"
            table.append([length, f"{copies * len(rows):,}", mode, threads, *figures])
    print_table(
        ["1 GB CSV", "rows", "mode", "threads", "seconds", "MB of text/s", "× the library", "peak MB"], table
    )


if __name__ == "__main__":
    chosen = arguments("Measure speed and memory on a quiet machine.", library_only="skip the command line")
    sets = {"long": read(chosen.data, "imdb", "test"), "short": read(chosen.data, "apps_stars")}
    speeds = library(sets, read(chosen.data, "imdb", "train"))
    if not chosen.library_only:
        with tempfile.TemporaryDirectory() as scratch:
            start_up(texts_of(sets["short"]), Path(scratch))
            large_files(sets, speeds, Path(scratch))
