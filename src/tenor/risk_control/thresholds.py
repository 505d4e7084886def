"""Calibrating a model to a wish: a bound on its errors or on its disagreement, or a budget."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Mode
from tenor.cascade.records import OVER_MAX_CALLS
from tenor.errors import TenorError
from tenor.evaluation.labels import Labels, Scale, read_labels
from tenor.evaluation.metrics import Metrics, predictions_of, right_sign
from tenor.model.model import Model, as_model, cascade_of, predict_table
from tenor.risk_control.learn_then_test import (
    DELTA,
    NEVER,
    bound_disagreement,
    bound_error,
    comfortable_rows,
    fewest_rows,
    spend_budget,
)
from tenor.second_stage.deferral import is_deferred
from tenor.second_stage.stage import Run, Second, SecondStage, as_stage
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE
from tenor.text.batches import text_list
from tenor.training.train import Progress, Settings, train_model

SAMPLE = 5000
_PLANNING = 0.06
_CURVE = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75)


@dataclass(frozen=True)
class Target:
    max_error: float | None = None
    max_disagreement: float | None = None
    budget: float | None = None
    adapt: bool = False
    mode: Mode = "auto"
    sample: int = SAMPLE
    seed: int = 0
    threads: int | None = None

    @property
    def target(self) -> tuple[str, float]:
        named = {name: getattr(self, name) for name in ("max_error", "max_disagreement", "budget")}
        given = [(name, value) for name, value in named.items() if value is not None]
        if len(given) != 1 or not 1e-5 <= given[0][1] < 1:
            raise TenorError(
                "Give one of --max-error, --max-disagreement and --budget, "
                "as a share between 0 and 1, such as 0.02."
            )
        return given[0]

    def check(self, has_labels: bool, has_second: bool) -> None:
        name, _ = self.target
        if name == "max_error" and not has_labels:
            raise TenorError("--max-error needs labels.")
        if (name == "max_disagreement" or self.adapt) and not has_second:
            raise TenorError("--max-disagreement and --adapt need the costly model: name it with --second.")
        if self.sample < 1 or self.seed < 0:
            raise TenorError("The sample must be 1 or more, and the seed 0 or more.")


def _choose_rows(
    model: Model, texts: list[str], labels: Labels | None, target: Target, costly: bool
) -> tuple[Array, Array]:
    """The rows to adapt on and the rows to certify on, each in random order."""
    name, bound = target.target
    notes = predict_table(model, texts, "fast", target.threads)["sentiment_note"].to_pylist()
    usable = np.array([note in (None, "unknown_language") for note in notes], bool)
    if labels is not None and name == "max_error":
        usable &= np.isin(labels.codes, (POSITIVE, NEGATIVE))
    rows = np.random.default_rng(target.seed).permutation(np.flatnonzero(usable))
    rows = rows[: target.sample * (1 + target.adapt)] if costly else rows
    lessons = max(len(rows) - target.sample, len(rows) // 3) if target.adapt else 0

    delta, sides = (DELTA / 2, 2 / (1 - _PLANNING)) if name == "max_error" else (DELTA, 1)
    fewest = 20 if name == "budget" else math.ceil(sides * fewest_rows(bound, delta))
    if len(rows) - lessons < fewest:
        enough = (
            ""
            if name == "budget"
            else f", and about {2 * sides * comfortable_rows(bound, delta):,.0f} for a useful threshold"
        )
        raise TenorError(
            f"Nothing is certified: {len(rows) - lessons:,} usable rows "
            f"are too few. It takes at least {fewest:,}{enough}."
            + " Raise --sample too."
            * (costly and target.sample < fewest)
        )
    return rows[:lessons], rows[lessons:]


def _their_scores(second: SecondStage, texts: list[str], run: Run) -> Array:
    """NaN where the model failed."""
    answers = second.answer(texts, run)
    if OVER_MAX_CALLS in answers and not second.dry_run:
        raise TenorError(
            f"Nothing is certified: the limit of {second.max_calls:,} "
            "calls was reached. Raise --max-calls or lower "
            "--sample. The answers so far are cached."
        )
    scores = np.array([math.nan if isinstance(answer, int) else answer.score for answer in answers])
    if np.isnan(scores).mean() > 0.5 and not second.dry_run:
        raise TenorError(f"Nothing is certified: the second stage failed on most rows: {run.causes()}.")
    return scores


def _point(
    thresholds: tuple[float, float], ours: Array, theirs: Array | None, labels: Array | None
) -> Metrics:
    """The share referred at a threshold, and the quality that it buys on these rows."""
    referred = is_deferred(ours, thresholds)
    point = {
        "referred": referred.mean(),
        "expected_error": ((1 - np.abs(ours[~referred])) / 2).mean() if not referred.all() else None,
    }
    if theirs is not None:
        point["disagreement"] = (~referred & (np.sign(ours) != np.sign(theirs))).mean()
    if labels is not None and (polar := np.isin(labels, (POSITIVE, NEGATIVE))).any():
        point["error"] = (
            (~right_sign(labels, ours))[polar & ~referred].mean() if (polar & ~referred).any() else None
        )
        if theirs is not None:
            point["accuracy"] = right_sign(labels, np.where(referred & ~np.isnan(theirs), theirs, ours))[
                polar
            ].mean()
    return {name: value and round(float(value), 4) for name, value in point.items()}


def calibrate_model(
    model: Model,
    texts: list[str],
    labels: Labels | None,
    second: SecondStage | None,
    target: Target,
    progress: Progress,
    run: Run,
) -> Model:
    """After a dry run, `second.calls` has the count, and the model is unchanged."""
    target.check(labels is not None, second is not None)
    if labels is not None and len(labels.codes) != len(texts):
        raise TenorError(f"There are {len(texts):,} texts but {len(labels.codes):,} labels.")
    name, bound = target.target
    lessons, rows = _choose_rows(model, texts, labels, target, second is not None)
    theirs = None
    if second:
        progress.doing = "Asking the second stage"
        teacher_labels, theirs = np.split(
            _their_scores(second, [texts[row] for row in (*lessons, *rows)], run), [len(lessons)]
        )
        if second.dry_run:
            return model
        if target.adapt:
            codes = np.select(
                [teacher_labels > 0, teacher_labels < 0, teacher_labels == 0],
                [POSITIVE, NEGATIVE, NEUTRAL],
                -1,
            ).astype(np.int8)
            settings = Settings(
                model,
                balance=False,
                seed=target.seed,
                threads=target.threads,
                name="a second stage's answers",
            )
            model = train_model(
                [texts[row] for row in lessons], Labels(codes, {}, Counter()), settings, progress
            )

    if cascade_of(model).careful:
        # Its scores rank rows better than the fast stage's, and it costs little beside a call or a reader.
        rejecting_all = cascade_of(model).with_gate(positive_threshold=NEVER, negative_threshold=NEVER)
        model = Model(rejecting_all, model.card)
    ours = predictions_of(
        predict_table(model, [texts[row] for row in rows], target.mode, target.threads)
    ).scores
    truth = None if labels is None else labels.codes[rows]
    if name == "max_error" and truth is not None:
        apart = round(_PLANNING * len(rows))
        wrong = ~right_sign(truth, ours)
        least = bound_error(
            ours[:apart], ours[apart:], wrong[apart:], bound, (len(rows) - apart) / max(apart, 1)
        )
    elif name == "max_disagreement" and theirs is not None:
        least = bound_disagreement(ours, np.sign(ours) != np.sign(theirs), bound)  # a failed call differs
    else:
        least = spend_budget(ours, bound)
    if name != "budget" and min(least) == NEVER:
        raise TenorError(
            f"Nothing is certified: even the rows that tenor is surest of do not prove {bound:.2%} on "
            f"{len(rows):,} rows. Give more rows, loosen the bound, or adapt the model first."
        )
    curve = [_point(spend_budget(ours, share), ours, theirs, truth) for share in _CURVE]
    calibration = {
        "wish": name,
        "target": bound,
        "confidence": None if name == "budget" else 1 - DELTA,
        "mode": target.mode,
        "least_scores": list(least),
        "rows": len(rows),
        "adapted_on": len(lessons),
        "second_failed": 0 if theirs is None else int(np.isnan(theirs).sum()),
        **_point(least, ours, theirs, truth),
        "curve": list({point["referred"]: point for point in curve}.values()),
    }
    return Model(cascade_of(model), model.card | {"calibration": calibration})


def calibrate(
    texts: Any,
    labels: Any = None,
    *,
    max_error: float | None = None,
    max_disagreement: float | None = None,
    budget: float | None = None,
    second: Second = None,
    adapt: bool = False,
    model: Model | None = None,
    mode: Mode = "auto",
    scale: Scale | None = None,
    mapping: Mapping[Any, str] | None = None,
    sample: int = SAMPLE,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """A copy of `model`, or of the bundled one, that knows which rows to refer. Give one of the three wishes.

    The texts must be drawn like those to be scored, and not be ones that the model learned from. At most
    `sample` go to `second`, and as many again to `adapt` on. `card["calibration"]` has the curve.
    """
    target = Target(max_error, max_disagreement, budget, adapt, mode, sample, seed, threads)
    known = None if labels is None else read_labels(labels, scale, mapping)
    return calibrate_model(
        as_model(model), text_list(texts), known, as_stage(second), target, Progress(), Run()
    )
