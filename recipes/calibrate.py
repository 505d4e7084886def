"""Joining the two trained stages: their mix, their confidence and the reject rule, from held-out rows."""

import numpy as np

from recipes.fast_data import Calibration
from tenor.cascade.cascade import Cascade
from tenor.stages.heads import NEUTRAL, POSITIVE
from tenor.training.calibration import fit_head, fit_logistic, fit_reject_rule, observe

# Chosen on held-out rows.
BLEND, SURE_CLAUSE = (0.9, 0.15), 0.9
_STIFFNESS = 0.1


def calibrate(cascade: Cascade, rows: Calibration) -> Cascade:
    texts, sentiments, weights = rows
    judgement = cascade.careful.judgement
    seen = observe(cascade, texts, "fast")
    cascade = cascade.with_fast(head=fit_head(seen, sentiments, weights, cascade.fast.head, _STIFFNESS))

    cascade = cascade.judging(blend=np.array(BLEND))
    seen = observe(cascade, texts, "careful")
    polar = weights * (sentiments < NEUTRAL) * seen.answered
    mix = fit_logistic(seen.evidence, sentiments == POSITIVE, polar, judgement.mix, 10.0)
    cascade = cascade.judging(mix=mix.round(3))
    seen = observe(cascade, texts, "careful")
    cascade = cascade.judging(head=fit_head(seen, sentiments, weights, judgement.head, _STIFFNESS))

    fast, careful = (observe(cascade, texts, mode) for mode in ("fast", "careful"))
    judgement = judgement._replace(thresholds=np.full(3, SURE_CLAUSE))
    return cascade.judging(**fit_reject_rule(fast, careful, weights, judgement, _STIFFNESS))
