"""Certified bounds, and nlptown BERT as a second stage:  python -m benchmarks.second_stage"""

import random
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import tenor
from benchmarks.common import RECORDS, arguments, polar, print_table, texts_of
from benchmarks.transformer_peers import TRANSFORMERS
from recipes.corpora import REVIEWS, Row, read
from recipes.measures import balanced_accuracy
from tenor.cascade.records import SECOND
from tenor.evaluation.metrics import predictions_of
from tenor.second_stage.deferral import is_deferred
from tenor.second_stage.stage import Run

CALIBRATION_ROWS, SPLITS = 5000, 50
# The transformer takes minutes for every few thousand rows.
COSTLY_ROWS, MEASURED_ROWS, TIMED_ROWS = 4000, 2000, 1000


def certified_error(rows: list[Row]) -> None:
    scores = predictions_of(tenor.score(texts_of(rows), "careful")).scores  # as a calibrated model gives them
    wrong, results = (scores > 0) != [row["label"] == "positive" for row in rows], []
    for seed in range(SPLITS):
        chosen, rest = np.split(np.random.default_rng(seed).permutation(len(rows)), [CALIBRATION_ROWS])
        sample = [rows[row] for row in chosen]
        model = tenor.calibrate(texts_of(sample), [row["label"] for row in sample], max_error=0.02)
        thresholds = model.card["calibration"]["least_scores"]
        kept = ~is_deferred(scores[rest], thresholds)
        results.append((kept.mean(), wrong[rest][kept].mean()))
    answered, errors = np.transpose(results)
    print_table(
        [f"`--max-error 0.02`, {SPLITS} splits", "median", "lowest", "highest"],
        [
            ["rows answered", *(f"{value:.1%}" for value in np.quantile(answered, (0.5, 0, 1)))],
            [
                f"error on them (over 2% in {(errors > 0.02).sum()} splits)",
                *(f"{value:.2%}" for value in np.quantile(errors, (0.5, 0, 1))),
            ],
        ],
    )


def in_bfloat16() -> Path:
    """Four times faster than the published float32, on a processor that has it."""
    name, folder = TRANSFORMERS["nlptown BERT"][0], RECORDS / "nlptown"
    if not folder.exists():
        AutoTokenizer.from_pretrained(name).save_pretrained(folder)
        AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.bfloat16).save_pretrained(folder)
    return folder


def second_scores(stage: tenor.SecondStage, rows: list[Row]) -> np.ndarray:
    return np.array([answer.score for answer in stage.answer(texts_of(rows), Run())])


def cascades(rows: list[Row]) -> None:
    spec, texts, measured = f"hf:{in_bfloat16()}", texts_of(rows[:COSTLY_ROWS]), rows[-MEASURED_ROWS:]
    stage = tenor.SecondStage(spec, cache=RECORDS)
    models = {
        "`--budget 0.1`": tenor.calibrate(texts, budget=0.1),
        "`--max-disagreement 0.02`": tenor.calibrate(texts, max_disagreement=0.02, second=stage),
        "the same, with `--adapt`": tenor.calibrate(texts, max_disagreement=0.02, second=stage, adapt=True),
    }
    costly_scores = second_scores(stage, measured)
    results = {"tenor alone": predictions_of(tenor.score(texts_of(measured)))}
    results |= {
        name: predictions_of(model.score(texts_of(measured), second=stage)) for name, model in models.items()
    }
    print_table(
        ["", "deferred", "disagreement", "accuracy"],
        [
            ["nlptown BERT alone", "100%", "0%", f"{balanced_accuracy(measured, costly_scores):.1f}"],
            *(
                [
                    name,
                    f"{(predictions.stages == SECOND).mean():.1%}",
                    f"{(np.sign(predictions.scores) != np.sign(costly_scores)).mean():.1%}",
                    f"{balanced_accuracy(measured, predictions.scores):.1f}",
                ]
                for name, predictions in results.items()
            ),
        ],
    )

    times, timed = [], measured[:TIMED_ROWS]
    for job in (
        lambda second: second_scores(second, timed),
        lambda second: models["`--budget 0.1`"].score(texts_of(timed), second=second),
    ):
        started = time.perf_counter()
        job(tenor.SecondStage(spec, cache=False))
        times.append(time.perf_counter() - started)
    print_table(
        [f"{TIMED_ROWS:,} rows, with no cache", "seconds", "× faster"],
        (
            [name, f"{elapsed:.1f}", f"{times[0] / elapsed:.1f}"]
            for name, elapsed in zip(("nlptown BERT alone", "`--budget 0.1`"), times, strict=True)
        ),
    )


def pooled(data: Path) -> list[Row]:
    rows = [row for name in REVIEWS for row in polar(read(data, name, "test"))]
    return random.Random(0).sample(rows, len(rows))


if __name__ == "__main__":
    warnings.simplefilter("error", tenor.SecondStageWarning)
    rows = pooled(arguments("Measure calibration and a second stage.").data)
    certified_error(rows)
    cascades(rows)
