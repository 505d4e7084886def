"""Fitting a model's deferral thresholds to a target: a bound on error or on disagreement, or a budget."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Mode
from tenor.cascade.records import OVER_MAX_CALLS
from tenor.errors import TenorError
from tenor.evaluation.labels import UNUSABLE, Labels, Scale, read_labels
from tenor.evaluation.metrics import Metrics, predictions_of, right_sign
from tenor.model.model import Model, as_model, cascade_of, predict_table
from tenor.risk_control.learn_then_test import (
    DELTA,
    NEVER,
    bound_disagreement,
    bound_error,
    meet_budget,
    min_rows,
    rows_for_power,
)
from tenor.second_stage.deferral import is_deferred
from tenor.second_stage.stage import Run, Second, SecondStage, as_stage
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE
from tenor.text.batches import text_list
from tenor.training.train import Progress, Settings, train_model

SAMPLE = 5000
_PILOT_PROPORTION = 0.06  # of the rows, set apart to choose where testing starts
_MIN_BUDGET_ROWS = 20
_CURVE_BUDGETS = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75)


def _error(message: str) -> TenorError:
    """For the command line, each keyword such as `max_error=` becomes its option, `--max-error`."""
    with_options = re.sub(r"(\w+)=", lambda keyword: "--" + keyword[1].replace("_", "-"), message)
    return TenorError(message, for_command_line=with_options)


@dataclass(frozen=True)
class Target:
    """One of the first three, and how to fit thresholds to it."""

    max_error: float | None = None
    max_disagreement: float | None = None
    budget: float | None = None
    finetune: bool = False  # first, on the second stage's answers
    mode: Mode = "auto"
    sample: int = SAMPLE
    seed: int = 0
    threads: int | None = None

    @property
    def criterion(self) -> tuple[str, float]:
        """The name and the value of the one that was given."""
        named = {name: getattr(self, name) for name in ("max_error", "max_disagreement", "budget")}
        given = [(name, value) for name, value in named.items() if value is not None]
        if len(given) != 1 or not 1e-5 <= given[0][1] < 1:
            raise _error(
                "Give one of max_error=, max_disagreement= and budget=, "
                "as a proportion between 0 and 1, such as 0.02."
            )
        return given[0]

    def check(self, has_labels: bool, has_second: bool) -> None:
        name, _ = self.criterion
        if name == "max_error" and not has_labels:
            raise _error("max_error= needs labels.")
        if (name == "max_disagreement" or self.finetune) and not has_second:
            raise _error("max_disagreement= and adapt= need the costly model: name it with second=.")
        if self.sample < 1 or self.seed < 0:
            raise _error("sample= must be 1 or more, and seed= 0 or more.")


def _choose_rows(
    model: Model, texts: list[str], labels: Labels | None, target: Target, has_second: bool
) -> tuple[Array, Array]:
    """The rows to fine-tune on and the rows to certify on, each in random order."""
    name, bound = target.criterion
    notes = predict_table(model, texts, "fast", target.threads)["sentiment_note"].to_pylist()
    usable = np.array([note in (None, "unknown_language") for note in notes], bool)
    if labels is not None and name == "max_error":
        usable &= np.isin(labels.codes, (POSITIVE, NEGATIVE))
    rows = np.random.default_rng(target.seed).permutation(np.flatnonzero(usable))
    if has_second:
        rows = rows[: 2 * target.sample if target.finetune else target.sample]
    finetune_count = max(len(rows) - target.sample, len(rows) // 3) if target.finetune else 0
    finetune_rows, rows = rows[:finetune_count], rows[finetune_count:]

    # For error there is a test on each side, and the pilot rows take part in neither.
    delta, rows_factor = (DELTA / 2, 2 / (1 - _PILOT_PROPORTION)) if name == "max_error" else (DELTA, 1)
    needed = _MIN_BUDGET_ROWS if name == "budget" else math.ceil(rows_factor * min_rows(bound, delta))
    if len(rows) < needed:
        message = f"Nothing is certified: {len(rows):,} usable rows are too few. It takes at least {needed:,}"
        if name != "budget":
            useful = 2 * rows_factor * rows_for_power(bound, delta)
            message += f", and about {useful:,.0f} for a useful threshold"
        cure = " Raise sample= too." if has_second and target.sample < needed else ""
        raise _error(f"{message}.{cure}")
    return finetune_rows, rows


def _second_scores(second: SecondStage, texts: list[str], run: Run) -> Array:
    """NaN where the model failed."""
    answers = second.answer(texts, run)
    if OVER_MAX_CALLS in answers and not second.dry_run:
        raise _error(
            f"Nothing is certified: the limit of {second.max_calls:,} calls was reached. "
            "Raise max_calls= or lower sample=. The answers so far are cached."
        )
    scores = np.array([math.nan if isinstance(answer, int) else answer.score for answer in answers])
    if np.isnan(scores).mean() > 0.5 and not second.dry_run:
        # A cause may quote the user's model, so `_error` must not rewrite it.
        template = "Nothing is certified: the second stage failed on most rows: {}."
        raise TenorError(
            template.format(run.causes()), for_command_line=template.format(run.causes(for_command_line=True))
        )
    return scores


def _operating_point(
    thresholds: tuple[float, float], scores: Array, second_scores: Array | None, labels: Array | None
) -> Metrics:
    """The deferral rate at some thresholds, and the quality that it buys on these rows."""
    deferred = is_deferred(scores, thresholds)
    kept = ~deferred
    point = {
        "referred": deferred.mean(),
        "expected_error": ((1 - np.abs(scores[kept])) / 2).mean() if kept.any() else None,
    }
    if second_scores is not None:
        point["disagreement"] = (kept & (np.sign(scores) != np.sign(second_scores))).mean()
    if labels is not None and (polar := np.isin(labels, (POSITIVE, NEGATIVE))).any():
        wrong = ~right_sign(labels, scores)
        point["error"] = wrong[polar & kept].mean() if (polar & kept).any() else None
        if second_scores is not None:
            final_scores = np.where(deferred & ~np.isnan(second_scores), second_scores, scores)
            point["accuracy"] = right_sign(labels, final_scores)[polar].mean()
    return {name: None if value is None else round(float(value), 4) for name, value in point.items()}


def _finetune(
    model: Model, texts: list[str], teacher_scores: Array, target: Target, progress: Progress
) -> Model:
    """On the signs of the second stage's scores. Rows where it failed are left out."""
    signs = [teacher_scores > 0, teacher_scores < 0, teacher_scores == 0]
    codes = np.select(signs, [POSITIVE, NEGATIVE, NEUTRAL], UNUSABLE).astype(np.int8)
    settings = Settings(
        model, balance=False, seed=target.seed, threads=target.threads, name="a second stage's answers"
    )
    return train_model(texts, Labels(codes, {}, Counter()), settings, progress)


def fit_thresholds(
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
    name, bound = target.criterion
    finetune_rows, rows = _choose_rows(model, texts, labels, target, second is not None)
    second_scores = None
    if second:
        progress.activity = "Asking the second stage"
        all_scores = _second_scores(second, [texts[row] for row in (*finetune_rows, *rows)], run)
        teacher_scores, second_scores = np.split(all_scores, [len(finetune_rows)])
        if second.dry_run:
            return model
        if target.finetune:
            model = _finetune(model, [texts[row] for row in finetune_rows], teacher_scores, target, progress)

    if cascade_of(model).careful:
        # Its scores rank rows better than the fast stage's, and it costs little beside a call or a reader.
        rejecting_all = cascade_of(model).with_gate(positive_threshold=NEVER, negative_threshold=NEVER)
        model = Model(rejecting_all, model.card)
    table = predict_table(model, [texts[row] for row in rows], target.mode, target.threads)
    scores = predictions_of(table).scores
    true_labels = None if labels is None else labels.codes[rows]
    if name == "max_error" and true_labels is not None:
        pilot = round(_PILOT_PROPORTION * len(rows))
        rows_per_pilot = (len(rows) - pilot) / max(pilot, 1)
        wrong = ~right_sign(true_labels, scores)
        thresholds = bound_error(scores[:pilot], scores[pilot:], wrong[pilot:], bound, rows_per_pilot)
    elif name == "max_disagreement" and second_scores is not None:
        differs = np.sign(scores) != np.sign(second_scores)  # as a failed call does
        thresholds = bound_disagreement(scores, differs, bound)
    else:
        thresholds = meet_budget(scores, bound)
    if name != "budget" and min(thresholds) == NEVER:
        raise TenorError(
            f"Nothing is certified: even the rows that tenor is surest of do not prove {bound:.2%} on "
            f"{len(rows):,} rows. Give more rows, loosen the bound, or fine-tune the model first."
        )
    curve = [
        _operating_point(meet_budget(scores, budget), scores, second_scores, true_labels)
        for budget in _CURVE_BUDGETS
    ]
    # Model files hold these keys, so they cannot be renamed.
    entry = {
        "wish": name,
        "target": bound,
        "confidence": None if name == "budget" else 1 - DELTA,
        "mode": target.mode,
        "least_scores": list(thresholds),
        "rows": len(rows),
        "adapted_on": len(finetune_rows),
        "second_failed": 0 if second_scores is None else int(np.isnan(second_scores).sum()),
        **_operating_point(thresholds, scores, second_scores, true_labels),
        "curve": list({point["referred"]: point for point in curve}.values()),
    }
    return Model(cascade_of(model), model.card | {"calibration": entry})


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
    """A copy of `model`, or of the bundled one, with thresholds that say which rows to defer.

    Give one target: `max_error`, `max_disagreement` or `budget`. The texts must be drawn like those to be
    scored, and not be ones that the model learned from. At most `sample` go to `second`; with `adapt`, as
    many again go to it, to fine-tune the model on. `card["calibration"]` has the thresholds and the curve.
    """
    target = Target(max_error, max_disagreement, budget, adapt, mode, sample, seed, threads)
    parsed = None if labels is None else read_labels(labels, scale, mapping)
    return fit_thresholds(
        as_model(model), text_list(texts), parsed, as_stage(second), target, Progress(), Run()
    )
