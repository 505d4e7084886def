"""Calibrating a newly trained model on a user's held-out rows, by the fits of `calibration.py`."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Cascade, Mode
from tenor.crf.hcrf import LIMIT, STATES
from tenor.stages.careful.features import StackingFeature
from tenor.stages.heads import NEUTRAL, POSITIVE, HeadFeature
from tenor.training.calibration import Features, extract_features, fit_gate, fit_logistic, fit_review_head
from tenor.training.shards import Rows

# The pull towards what the model had, which it takes some hundred rows to outweigh; and one that freezes.
_L2, _FROZEN = 10.0, 1e9
_MAX_SHIFT = 10


def _shift_fast_logit(cascade: Cascade, shift: float) -> Cascade:
    """By a factor on how the positive label's chain starts."""
    transitions = cascade.fast.transitions.copy()
    transitions[POSITIVE, :, STATES] *= np.exp(shift)
    return cascade.with_fast(transitions=transitions.clip(np.exp(-LIMIT), np.exp(LIMIT)))


def _shift_careful_logit(cascade: Cascade, shift: float) -> Cascade:
    assert cascade.careful
    stacking_weights = cascade.careful.heads.stacking_weights.copy()
    stacking_weights[StackingFeature.BIAS] += shift
    return cascade.with_heads(stacking_weights=stacking_weights)


def fit_recalibration(trials: Sequence[Cascade], held_out: Sequence[Rows]) -> Callable[[Cascade], Cascade]:
    """Each of `trials` answers the rows held out from it. The result gives a cascade their calibration."""
    rows, prior = Rows(*map(np.concatenate, zip(*held_out, strict=True))), trials[0]
    labels, ones = rows.labels, np.ones(len(rows.labels))
    changes: list[Callable[[Cascade], Cascade]] = []  # each is fitted with those before it applied

    def recalibrate(cascade: Cascade) -> Cascade:
        return reduce(lambda changed, change: change(changed), changes, cascade)

    def features(mode: Mode) -> Features:
        parts = (
            extract_features(recalibrate(trial), own.texts.tolist(), mode)
            for trial, own in zip(trials, held_out, strict=True)
        )
        return Features(*map(np.concatenate, zip(*parts, strict=True)))

    def fit_shift(mode: Mode) -> float:
        """Training fits its own rows so well that class weights alone leave the rarer side behind."""
        found = features(mode)
        logits = found.head[:, HeadFeature.ABS_LOGIT] * np.sign(found.reviews["score"])
        weights = rows.weights * (labels < NEUTRAL) * found.answered
        inputs, identity = np.column_stack([logits, ones]), np.array([1.0, 0.0])
        slope, intercept = fit_logistic(inputs, labels == POSITIVE, weights, identity, _L2)
        return float(np.clip(intercept / max(slope, 0.2), -_MAX_SHIFT, _MAX_SHIFT).round(3))

    def fit_head(mode: Mode, prior_head: Array) -> Array:
        # Labels with no middle ground say nothing of it: it was left out, or never asked for.
        middle = _L2 / 10 if (labels >= NEUTRAL).any() else _FROZEN
        return fit_review_head(
            features(mode), labels, ones, prior_head, np.array([[_L2], [middle], [middle]])
        )

    changes.append(partial(_shift_fast_logit, shift=fit_shift("fast")))
    changes.append(partial(Cascade.with_fast, review_head=fit_head("fast", prior.fast.review_head)))
    if prior.careful and prior.gate:
        changes.append(partial(_shift_careful_logit, shift=fit_shift("careful")))
        changes.append(
            partial(Cascade.with_heads, review_head=fit_head("careful", prior.careful.heads.review_head))
        )
        gate = fit_gate(features("fast"), features("careful"), ones, prior.gate, _L2)
        changes.append(partial(Cascade.with_gate, **gate._asdict()))
    return recalibrate
