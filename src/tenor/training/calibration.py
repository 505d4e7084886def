"""Fitting the head that turns a review's traits into calibrated probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from tenor.jit import Array
from tenor.stages.fast.stage import FastStage
from tenor.stages.fast.verdicts import HEAD_SHAPE, MARGIN_TRAITS, NEUTRAL, TRAITS

_SIGNS = np.array([-1, 1, 1])
_RIDGE = 1e-6


def fit_head(stage: FastStage, texts: Sequence[str], sentiments: Array, weights: Array) -> Array:
    """The head of most likelihood for texts that the stage did not train on, with any of the four labels."""
    traits, outcomes, kept = [], [], []
    for text, sentiment, weight in zip(texts, sentiments, weights, strict=True):
        review, _, work = stage.read(text)
        if review["sentences"]:
            traits.append(work.traits.copy())
            # The softmax's classes: the side that the chain favours, the other side, neutral and mixed.
            outcomes.append(sentiment if sentiment >= NEUTRAL else int((review["score"] < 0) != sentiment))
            kept.append(weight)
    inputs, targets, shares = np.array(traits), np.eye(4)[outcomes], np.array(kept)[:, None] / sum(kept)

    def loss(flat: Array) -> tuple[float, Array]:
        logits = inputs @ flat.reshape(HEAD_SHAPE).T * _SIGNS
        logs = log_softmax(np.column_stack([np.zeros(len(inputs)), logits]), axis=1)
        slopes = (shares * (np.exp(logs) - targets))[:, 1:] * _SIGNS
        return -(shares * targets * logs).sum() + _RIDGE * flat @ flat, (
            slopes.T @ inputs
        ).ravel() + 2 * _RIDGE * flat

    # The margin never goes below zero, so the score keeps the sign of the chain's logit.
    bounds = [(0, None)] * MARGIN_TRAITS + [(0, 0)] * (TRAITS - MARGIN_TRAITS) + [(None, None)] * 2 * TRAITS
    fitted = minimize(
        loss, np.zeros(len(bounds)), jac=True, bounds=bounds, options={"ftol": 1e-13, "gtol": 1e-8}
    )
    head: Array = fitted.x.reshape(HEAD_SHAPE).round(3)
    return head
