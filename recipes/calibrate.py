"""Joining the two trained stages: their stacking, their review heads and the gate, from held-out rows."""

from dataclasses import replace

import numpy as np

from recipes.fast_data import Calibration
from tenor.cascade.cascade import Cascade
from tenor.cascade.gate import Gate, GateFeature
from tenor.stages.careful.weights import CarefulStage
from tenor.stages.heads import NEUTRAL, POSITIVE
from tenor.training.calibration import extract_features, fit_gate, fit_logistic, fit_review_head

# Chosen on held-out rows.
POLARITY_WEIGHTS, SENTENCE_THRESHOLD = (0.9, 0.15), 0.9
_L2, _STACKING_L2 = 0.1, 10.0


def join_stages(fast_only: Cascade, careful: CarefulStage, rows: Calibration) -> Cascade:
    texts, sentiments, weights = rows
    heads, gate = careful.heads, Gate(np.zeros(len(GateFeature)), 1.0, 1.0, SENTENCE_THRESHOLD)
    cascade = replace(fast_only, careful=careful, gate=gate).with_heads(
        polarity_weights=np.array(POLARITY_WEIGHTS)
    )
    features = extract_features(cascade, texts, "fast")
    cascade = cascade.with_fast(
        review_head=fit_review_head(features, sentiments, weights, cascade.fast.review_head, _L2)
    )

    features = extract_features(cascade, texts, "careful")
    polar = weights * (sentiments < NEUTRAL) * features.answered
    stacking = fit_logistic(
        features.stacking, sentiments == POSITIVE, polar, heads.stacking_weights, _STACKING_L2
    )
    cascade = cascade.with_heads(stacking_weights=stacking.round(3))
    features = extract_features(cascade, texts, "careful")
    cascade = cascade.with_heads(
        review_head=fit_review_head(features, sentiments, weights, heads.review_head, _L2)
    )

    by_stage = (extract_features(cascade, texts, mode) for mode in ("fast", "careful"))
    return replace(cascade, gate=fit_gate(*by_stage, weights, gate, _L2))
