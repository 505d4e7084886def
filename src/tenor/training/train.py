"""Training on a user's labelled texts: choosing how, holding rows out, and judging the result."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tenor._utils.arrays import Array
from tenor._utils.parallel import stoppable_map, thread_count
from tenor.cascade.cascade import Cascade
from tenor.errors import LabelError, TenorError, TrainingWarning
from tenor.evaluation.labels import UNUSABLE, Labels, Scale, read_labels
from tenor.evaluation.metrics import Metrics, measure, paired_gain, predictions_of
from tenor.model.model import Model, as_model, cascade_of, predict_table
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE, SENTIMENTS
from tenor.text.batches import text_list
from tenor.training.careful.finetune import finetune_careful
from tenor.training.fast.finetune import finetune_fast
from tenor.training.fast.scratch import from_scratch
from tenor.training.folds import deal_folds, group_copies
from tenor.training.recalibration import fit_recalibration
from tenor.training.shards import SHARD_CHARACTERS, Rows, shard_examples

MIN_TEXTS = 5  # on each side
# Folds are held out in turn until this many rows, or a tenth of a large file, have been.
_HELD_OUT, _MAX_HELD_OUT, _FOLDS = 1500, 10_000, 5
_MIDDLE_WEIGHT = 0.5
_SHOWN_LABELS = 12


@dataclass(frozen=True)
class Settings:
    base: Model | None = None  # the bundled model
    from_scratch: bool = False
    balance: bool = True
    seed: int = 0
    threads: int | None = None
    name: str = "reviews"


@dataclass
class Progress:
    """Another thread may watch it."""

    activity: str = "Reading"
    fraction_done: float | None = None


def finetune(base: Cascade, rows: Rows, seed: int, threads: int) -> Cascade:
    examples = shard_examples(rows, base.scanner)
    careful = base.careful and finetune_careful(base.careful, examples.sample, seed)
    return Cascade(base.scanner, finetune_fast(base.fast, examples, seed, threads), careful, base.gate)


def _weights(labels: Array, balance: bool) -> Array:
    sides = np.bincount(labels, minlength=NEUTRAL)[:NEUTRAL]
    polar = sides.mean() / sides if balance else (1, 1)
    return np.array([*polar, _MIDDLE_WEIGHT, _MIDDLE_WEIGHT])[labels]


def _check_sides(labels: Array, groups: Array, unusable: Mapping[str, int]) -> None:
    if min(len(np.unique(groups[labels == side])) for side in (POSITIVE, NEGATIVE)) < MIN_TEXTS:
        counts = {name: int((labels == code).sum()) for code, name in enumerate(SENTIMENTS)}
        shown = [
            f"{count:,} {name}" for name, count in counts.items() if count or name in SENTIMENTS[:NEUTRAL]
        ]
        shown += [f"{count:,} left out ({reason})" for reason, count in unusable.items()]
        raise LabelError(
            f"Training needs at least {MIN_TEXTS} different positive texts and as many negative ones. "
            f"The rows are: {', '.join(shown)}."
        )


def _verdict(after: Metrics, gain: Metrics) -> str:
    if after["balanced_accuracy"]["low"] <= 0.5:
        return "no better than guessing"
    return "better" if gain["low"] > 0 else "worse" if gain["high"] < 0 else "no better"


def _held_out_metrics(labels: Array, before: pa.Table, after: pa.Table) -> Metrics:
    old, new = predictions_of(before), predictions_of(after)
    found = {"before": measure(labels, old, 0), "after": measure(labels, new, 0)}
    gain = paired_gain(labels, old.scores, new.scores)
    kept = ("accuracy", "balanced_accuracy", "classes", "unanswered")
    return {
        "held_out_rows": len(labels),
        **{
            when: {name: figures[name] for name in kept}
            | {"calibration_error": figures["calibration"]["error"]}
            for when, figures in found.items()
        },
        "gain": gain,
        "verdict": _verdict(found["after"], gain),
    }


def _train_each(
    sets: list[Rows], learn: Callable[..., Cascade], threads: int, progress: Progress
) -> list[Cascade]:
    """Side by side, while together they hold no more text than one large fit does."""
    room = SHARD_CHARACTERS // max(sum(map(len, rows.texts)) for rows in sets)
    workers, learned = max(min(threads, len(sets), room), 1), []
    progress.activity, progress.fraction_done = "Training", 0
    with stoppable_map(workers) as run:
        for cascade in run(partial(learn, threads=threads // workers), sets):
            learned.append(cascade)
            progress.fraction_done = len(learned) / (len(sets) + 1)
    return learned


def _fit(
    rows: Rows, learn: Callable[..., Cascade], base: Model, seed: int, threads: int, progress: Progress
) -> tuple[Cascade, Metrics]:
    held_out_rows = int(np.clip(len(rows.texts) // 10, _HELD_OUT, _MAX_HELD_OUT))
    count = max(_FOLDS, len(rows.texts) // held_out_rows)
    folds = deal_folds(rows.labels, rows.groups, count, seed)
    held_out_folds = min(count, max(round(held_out_rows * count / len(folds)), 1))
    # One text repeated, or a rare side, can leave the first folds without both sides.
    held_out_folds = max(
        held_out_folds, *(folds[rows.labels == side].min() + 1 for side in (POSITIVE, NEGATIVE))
    )
    held_out = [rows.take(folds == fold) for fold in range(held_out_folds)]
    sets = [rows, *(rows.take(folds != fold) for fold in range(held_out_folds))]
    whole, *trials = _train_each(sets, learn, threads, progress)
    progress.activity = "Measuring on held-out rows"
    recalibrate = fit_recalibration(trials, held_out)
    # Copies of a text are one piece of evidence.
    held_out = [part.take(np.unique(part.groups, return_index=True)[1]) for part in held_out]
    figures = _held_out_metrics(
        np.concatenate([part.labels for part in held_out]),
        pa.concat_tables(predict_table(base, part.texts, "auto", 1) for part in held_out),
        pa.concat_tables(
            predict_table(Model(recalibrate(trial), {}), part.texts, "auto", 1)
            for trial, part in zip(trials, held_out, strict=True)
        ),
    )
    return recalibrate(whole), figures


def train_model(texts: list[str], labels: Labels, settings: Settings, progress: Progress) -> Model:
    if len(texts) != len(labels.codes):
        raise TenorError(f"There are {len(texts):,} texts but {len(labels.codes):,} labels.")
    if not isinstance(settings.seed, int | np.integer) or settings.seed < 0:
        raise TenorError(f"The seed must be a whole number from 0, not {settings.seed!r}.")
    progress.activity = "Looking at the texts"
    base, threads, seed = as_model(settings.base), thread_count(settings.threads), int(settings.seed)
    notes = np.array(
        predict_table(base, texts, "fast", threads)["sentiment_note"].fill_null("").to_pylist(), "U16"
    )
    reasons = np.where(
        labels.codes == UNUSABLE, "no usable label", np.where(notes == "unknown_language", "", notes)
    )
    unusable = dict(Counter(reasons[reasons != ""].tolist()))
    order = np.random.default_rng(seed).permutation(np.flatnonzero(reasons == ""))
    usable, codes = np.array(texts, object)[order], labels.codes[order]
    start = cascade_of(base)
    groups = group_copies(usable.tolist(), start.scanner)
    _check_sides(codes, groups, unusable)
    rows = Rows(usable, codes, _weights(codes, settings.balance), groups)

    foreign = bool((notes[order] == "unknown_language").mean() > 0.5)
    is_from_scratch = settings.from_scratch or foreign
    learn = partial(from_scratch, start.scanner) if is_from_scratch else partial(finetune, start)
    cascade, figures = _fit(rows, partial(learn, seed=seed), base, seed, threads, progress)
    card = {
        "name": settings.name,
        "version": "1",
        "licence": "Its trainer's to choose."
        + ("" if is_from_scratch else f" The model it adapts: {base.card.get('licence')}"),
        "method": "from scratch" if is_from_scratch else "adapted",
        "new_language": foreign,
        "base": None
        if is_from_scratch
        else {key: base.card.get(key) for key in ("name", "version", "training_rows")},
        "training_rows": {settings.name: len(codes)},
        "labels": {
            name: {
                "rows": count,
                "values": [value for value, meant in labels.mapping.items() if meant == name][:_SHOWN_LABELS],
            }
            for code, name in enumerate(SENTIMENTS)
            if (count := int((codes == code).sum()))
        },
        "unusable_rows": unusable,
        "repeated_rows": len(groups) - len(np.unique(groups)),
        "balanced": bool(settings.balance),
        "seed": seed,
        "figures": figures,
    }
    return Model(cascade, card)


def out_of_fold(
    texts: list[str], labels: Labels, count: int, settings: Settings, mode: Any, progress: Progress
) -> pa.Table:
    """Each row's answer from a model that learned from neither it nor a copy of it."""
    groups = group_copies(texts, cascade_of(as_model(settings.base)).scanner)
    folds, tables, every = deal_folds(labels.codes, groups, count, settings.seed), [], np.array(texts, object)
    for fold in range(folds.max(initial=0) + 1):
        progress.activity, progress.fraction_done = f"Fold {fold + 1} of {count}", fold / count
        others = Labels(labels.codes[folds != fold], labels.mapping, Counter())
        model = train_model(every[folds != fold].tolist(), others, settings, Progress())
        tables.append(model.score(every[folds == fold], mode, settings.threads))
    return pa.concat_tables(tables).take(np.argsort(np.argsort(folds, kind="stable")))


def train(
    texts: Any,
    labels: Any,
    *,
    base: Model | None = None,
    from_scratch: bool = False,
    scale: Scale | None = None,
    mapping: Mapping[Any, str] | None = None,
    balance: bool = True,
    seed: int = 0,
    threads: int | None = None,
    name: str = "reviews",
) -> Model:
    """A model for your own texts: `base`, or the bundled model, adapted to their labels.

    It is trained anew if `from_scratch`, or if the base does not know the texts' language. Its `card` has
    the labels' mapping and the figures before and after. A `TrainingWarning` tells of rows left out, and
    of a model that is no better.
    """
    settings = Settings(base, from_scratch, balance, seed, threads, str(name))
    model = train_model(text_list(texts), read_labels(labels, scale, mapping), settings, Progress())
    if unusable := model.card["unusable_rows"]:
        warnings.warn(f"Some rows were left out: {unusable}.", TrainingWarning, stacklevel=2)
    if (verdict := model.card["figures"]["verdict"]) != "better":
        warnings.warn(
            f"On held-out rows, the new model is {verdict}. See its card['figures'].",
            TrainingWarning,
            stacklevel=2,
        )
    return model
