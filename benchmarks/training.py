"""Training on a user's rows, beside the usual recipes:  python -m benchmarks.training"""

import random
import statistics
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import tenor
from benchmarks import peers
from benchmarks.common import arguments, polar, print_table, run_command, seconds, texts_of
from benchmarks.transformer_peers import minilm_embeddings
from recipes.corpora import FOREIGN, REVIEWS, Row, read
from recipes.measures import balanced_accuracy
from tenor.evaluation.metrics import predictions_of

SIZES, SEEDS = (100, 200, 500, 2000), range(3)
_WORDS = {"ngram_range": (1, 2)}
_CHARACTERS = {"analyzer": "char_wb", "ngram_range": (1, 4), "min_df": 2}


def _labels(rows: list[Row]) -> list[str]:
    return [row["label"] for row in rows]


def _scorer(model: tenor.Model) -> peers.Scorer:
    return lambda texts: predictions_of(model.score(texts)).scores


def _tenor(rows: list[Row], **options) -> peers.Scorer:
    return _scorer(tenor.train(texts_of(rows), _labels(rows), **options))


def _svm(features: dict, rows: list[Row]) -> peers.Scorer:
    pipeline = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, **features), LinearSVC(class_weight="balanced", random_state=0)
    )
    return pipeline.fit(texts_of(rows), _labels(rows)).decision_function


def from_scratch(data: Path) -> None:
    rows, test_rows = read(data, "imdb", "train"), read(data, "imdb", "test")
    fits = {"tenor": partial(_tenor, from_scratch=True, threads=1), "fastText": peers.fasttext_scorer}
    accuracies = {
        name: balanced_accuracy(test_rows, fit(rows)(texts_of(test_rows))) for name, fit in fits.items()
    }
    times = [(seconds(partial(fits["tenor"], rows)), peers.train_fasttext(rows)[1]) for _ in range(3)]
    print_table(
        ["`imdb`, from scratch", "accuracy", "seconds on one thread"],
        (
            [name, f"{accuracies[name]:.1f}", f"{statistics.median(elapsed):.1f}"]
            for name, elapsed in zip(fits, zip(*times, strict=True), strict=True)
        ),
    )


def learning_curve(data: Path) -> None:
    pool, test_rows = (polar(read(data, "courses_professors", split)) for split in ("train", "test"))
    samples = [random.Random(seed).sample(pool, max(SIZES)) for seed in SEEDS]
    texts = sorted({row["text"] for rows in (test_rows, *samples) for row in rows})
    vectors = dict(zip(texts, minilm_embeddings(texts), strict=True))

    def frozen(rows: list[Row]) -> peers.Scorer:
        model = LogisticRegression(C=10, class_weight="balanced").fit(
            [vectors[row["text"]] for row in rows], _labels(rows)
        )
        return lambda texts: model.decision_function([vectors[text] for text in texts])

    def accuracy(fit, size: int) -> float:
        return np.mean(
            [balanced_accuracy(test_rows, fit(rows[:size])(texts_of(test_rows))) for rows in samples]
        )

    fits = {
        "tenor, fine-tuned": _tenor,
        "tenor, as bundled": lambda rows: _scorer(tenor.load()),
        "TF-IDF + LinearSVC": partial(_svm, _WORDS),
        "MiniLM + logistic regression": frozen,
        "fastText": partial(peers.fasttext_scorer, epochs=50),
    }
    print_table(
        ["`courses_professors`", *(f"{size:,} labels" for size in SIZES)],
        (
            [
                name,
                *(f"{accuracy(fit, size):.1f}" for size in SIZES),
            ]
            for name, fit in fits.items()
        ),
    )


def languages(data: Path) -> None:
    fits = {
        "tenor": _tenor,
        "word TF-IDF": partial(_svm, _WORDS),
        "character TF-IDF": partial(_svm, _CHARACTERS),
    }
    table = []
    for name in FOREIGN:
        rows, test_rows = read(data, name, "train"), read(data, name, "test")
        table.append(
            [
                f"`{name}`",
                *(
                    f"{balanced_accuracy(test_rows, fit(rows)(texts_of(test_rows))):.1f}"
                    for fit in fits.values()
                ),
            ]
        )
    print_table(["test set", *fits], table)


def million(data: Path, folder: Path) -> None:
    """Training reviews, repeated with a word dropped here and there."""
    rows, generator = (
        [row for name in (*REVIEWS, "amazon_24", "amazon_stars") for row in read(data, name, "train")],
        random.Random(0),
    )
    path, schema = folder / "million.csv", pa.schema({"text": pa.string(), "label": pa.string()})
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for _ in range(100):
            part = generator.sample(rows, 10_000)
            texts = [
                " ".join(word for word in row["text"].split(" ") if generator.random() > 0.05) for row in part
            ]
            writer.write_table(pa.table([texts, _labels(part)], schema))
    table = []
    for name, options in {"fine-tuning": [], "from scratch": ["--from-scratch"]}.items():
        elapsed, peak = run_command("train", path, "-o", folder / "model.tenor", *options)
        table.append([name, f"{elapsed:.0f}", f"{peak:,.0f}"])
    print_table([f"a million reviews, {path.stat().st_size / 1e6:.0f} MB", "seconds", "peak MB"], table)


if __name__ == "__main__":
    chosen = arguments("Measure training on a quiet machine.", accuracy_only="skip the million reviews")
    warnings.simplefilter("ignore", tenor.TrainingWarning)
    for part in (from_scratch, learning_curve, languages):
        part(chosen.data)
    if not chosen.accuracy_only:
        with tempfile.TemporaryDirectory() as scratch:
            million(chosen.data, Path(scratch))
