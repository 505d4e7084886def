"""Calibration: fitting the review heads, the stacking and the gate on held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Cascade, Mode
from tenor.cascade.gate import Gate, GateFeature
from tenor.cascade.records import REVIEW
from tenor.stages.careful.features import StackingFeature
from tenor.stages.heads import MARGIN_FEATURES, NEUTRAL, SENTIMENTS, HeadFeature

# The share of rows on which `auto` may be expected to differ from `careful`.
_MAX_DISAGREEMENT = 0.007
# A review head's margin counts against its class, and its other two rows count for theirs.
_ROW_SIGNS = np.array([-1, 1, 1])


class Features(NamedTuple):
    """Each text's record, and the features behind it. A row without an answer holds zeros."""

    reviews: Array
    head: Array
    stacking: Array  # these two only in mode `careful`
    gate: Array

    @property
    def answered(self) -> Array:
        return np.asarray(self.reviews["outcome"] < len(SENTIMENTS))


def extract_features(cascade: Cascade, texts: Sequence[str], mode: Mode) -> Features:
    arrays = (np.zeros((len(texts), len(names))) for names in (HeadFeature, StackingFeature, GateFeature))
    features = Features(np.zeros(len(texts), REVIEW), *arrays)
    for row, text in enumerate(texts):
        (features.reviews[row],), sentences, work, careful = cascade.trace(text, mode)
        if len(sentences):
            features.head[row] = work.head_features
            if careful:
                features.stacking[row], features.gate[row] = careful.stacking_features, work.gate_features
    return features


def fit_logistic(inputs: Array, targets: Array, weights: Array, prior: Array, l2: float | Array) -> Array:
    """Logistic regression with an L2 penalty on the distance from `prior`."""

    def loss(coefficients: Array) -> tuple[float, Array]:
        logits, change = inputs @ coefficients, coefficients - prior
        value = weights @ (np.logaddexp(0, logits) - targets * logits) + (l2 * change) @ change / 2
        return value, inputs.T @ (weights * (expit(logits) - targets)) + l2 * change

    fitted: Array = minimize(loss, prior, jac=True, method="L-BFGS-B", options={"ftol": 1e-12}).x
    return fitted


def fit_review_head(
    features: Features, sentiments: Array, weights: Array, prior: Array, l2: float | Array
) -> Array:
    """The likeliest head for rows with any of the four labels, under a penalty as in `fit_logistic`."""
    rows, count = features.answered, prior.shape[1]
    inputs, row_weights = features.head[rows, :count], weights[rows, None]
    # The softmax's classes: the side that the logit favours, the other side, neutral and mixed.
    classes = np.where(sentiments >= NEUTRAL, sentiments, (features.reviews["score"] < 0) != sentiments)
    targets = np.eye(4)[classes[rows]]

    def loss(flat: Array) -> tuple[float, Array]:
        head = flat.reshape(prior.shape)
        log_probs = log_softmax(
            np.column_stack([np.zeros(len(inputs)), inputs @ head.T * _ROW_SIGNS]), axis=1
        )
        d_logits = (row_weights * (np.exp(log_probs) - targets))[:, 1:] * _ROW_SIGNS
        d_penalty = l2 * (head - prior)
        value = (d_penalty * (head - prior)).sum() / 2 - (row_weights * targets * log_probs).sum()
        return value, (d_logits.T @ inputs + d_penalty).ravel()

    # The margin never goes below zero, so the score keeps the sign of the logit.
    bounds = [(0, None)] * MARGIN_FEATURES + [(0, 0)] * (count - MARGIN_FEATURES) + [(None, None)] * 2 * count
    fitted = minimize(loss, prior.ravel(), jac=True, bounds=bounds, options={"ftol": 1e-12})
    head: Array = fitted.x.reshape(prior.shape).round(3)
    return head


def _fit_threshold(p_agree: Array, weights: Array) -> float:
    """The lowest at which the kept answers should differ on at most _MAX_DISAGREEMENT of the rows."""
    order = np.argsort(-p_agree)
    kept = p_agree[order][np.cumsum((weights * (1 - p_agree))[order]) <= _MAX_DISAGREEMENT * weights.sum()]
    return round(0.5 + float(kept.min(initial=1.0)) / 2, 4)


def fit_gate(fast: Features, careful: Features, weights: Array, prior: Gate, l2: float) -> Gate:
    """From each stage's answers to the same rows. The threshold for sentences stays as it is."""
    rows, scores = careful.answered, fast.reviews["score"]
    agreed = (fast.reviews["outcome"] == careful.reviews["outcome"]) & (
        (scores > 0) == (careful.reviews["score"] > 0)
    )
    gate_weights = fit_logistic(careful.gate[rows], agreed[rows], weights[rows], prior.weights, l2).round(3)
    positive, negative = (
        _fit_threshold(expit(careful.gate[side] @ gate_weights), weights[side])
        for side in (scores > 0, scores < 0)
    )
    return Gate(gate_weights, positive, negative, prior.sentence_threshold)
