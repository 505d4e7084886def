"""Setting a trained model's confidence and reject thresholds from a user's held-out rows."""

from collections.abc import Callable, Sequence

import numpy as np

from tenor._utils.typing import Array
from tenor.cascade.cascade import Cascade, Mode
from tenor.crf.hcrf import LIMIT, STATES
from tenor.stages.careful.weights import EVIDENCE
from tenor.stages.heads import NEUTRAL, POSITIVE
from tenor.training.calibration import Observed, fit_head, fit_logistic, fit_reject_rule, observe
from tenor.training.shards import Rows

# How hard a fit is pulled to what the model had. It takes some hundred rows to outweigh.
_STIFFNESS, _FIXED = 10.0, 1e9
_LARGEST_SHIFT = 10


def _shifted(cascade: Cascade, fast: float, careful: float) -> Cascade:
    """Adds to each stage's log odds. For the fast one, that is a factor on how the chain starts."""
    transitions = cascade.fast.transitions.copy()
    transitions[POSITIVE, :, STATES] *= np.exp(fast)
    cascade = cascade.with_fast(transitions=transitions.clip(np.exp(-LIMIT), np.exp(LIMIT)))
    if cascade.careful is None:
        return cascade
    return cascade.judging(mix=cascade.careful.judgement.mix + careful * np.eye(EVIDENCE)[-1])


def recalibrator(trials: Sequence[Cascade], held: Sequence[Rows]) -> Callable[[Cascade], Cascade]:
    """Each of `trials` answers the rows held out from it. The result gives a cascade their calibration."""
    rows, old = Rows(*map(np.concatenate, zip(*held, strict=True))), trials[0]
    labels, even = rows.labels, np.ones(len(rows.labels))
    shifts = [0.0, 0.0]
    fast_changes: dict[str, Array] = {}
    careful_changes: dict[str, Array] = {}

    def recalibrated(cascade: Cascade) -> Cascade:
        cascade = _shifted(cascade, *shifts).with_fast(**fast_changes)
        return cascade.judging(**careful_changes) if cascade.careful else cascade

    def seen(mode: Mode) -> Observed:
        parts = (
            observe(recalibrated(trial), own.texts.tolist(), mode)
            for trial, own in zip(trials, held, strict=True)
        )
        return Observed(*map(np.concatenate, zip(*parts, strict=True)))

    def shift(mode: Mode) -> float:
        """Training fits its own rows so well that class weights alone leave the rarer side behind."""
        found = seen(mode)
        inputs = np.column_stack([found.traits[:, 0] * np.sign(found.reviews["score"]), even])
        weights = rows.weights * (labels < NEUTRAL) * found.answered
        slope, offset = fit_logistic(inputs, labels == POSITIVE, weights, np.array([1.0, 0.0]), _STIFFNESS)
        return float(np.clip(offset / max(slope, 0.2), -_LARGEST_SHIFT, _LARGEST_SHIFT).round(3))

    def head(mode: Mode, prior: Array) -> Array:
        # Labels with no middle ground say nothing of it: it was left out, or never asked for.
        middle = _STIFFNESS / 10 if (labels >= NEUTRAL).any() else _FIXED
        return fit_head(seen(mode), labels, even, prior, np.array([[_STIFFNESS], [middle], [middle]]))

    shifts[0] = shift("fast")
    fast_changes["head"] = head("fast", old.fast.head)
    if old.careful:
        judgement, shifts[1] = old.careful.judgement, shift("careful")
        careful_changes["head"] = head("careful", judgement.head)
        careful_changes |= fit_reject_rule(seen("fast"), seen("careful"), even, judgement, _STIFFNESS)
    return recalibrated
