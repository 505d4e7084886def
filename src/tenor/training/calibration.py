"""Fitting what stands between the stages and their answers, on rows that they did not learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from tenor._utils.typing import Array
from tenor.cascade.cascade import Cascade, Mode
from tenor.cascade.records import REVIEW
from tenor.stages.careful.weights import Judgement
from tenor.stages.heads import MARGIN_TRAITS, NEUTRAL, SENTIMENTS

# The share of rows on which `auto` may be expected to differ from `careful`.
_TOLERANCE = 0.007
_SIGNS = np.array([-1, 1, 1])


class Observed(NamedTuple):
    """What the kernel worked out for each text. Rows without an answer hold zeros."""

    reviews: Array
    traits: Array
    evidence: Array
    doubts: Array

    @property
    def answered(self) -> Array:
        return np.asarray(self.reviews["outcome"] < len(SENTIMENTS))


def observe(cascade: Cascade, texts: Sequence[str], mode: Mode) -> Observed:
    work = cascade.read("", mode)[2]
    sizes = map(len, (work.traits, work.evidence, work.doubts))
    found = Observed(np.zeros(len(texts), REVIEW), *(np.zeros((len(texts), size)) for size in sizes))
    for row, text in enumerate(texts):
        found.reviews[row], sentences, work = cascade.read(text, mode)
        if len(sentences):
            found.traits[row], found.evidence[row], found.doubts[row] = (
                work.traits,
                work.evidence,
                work.doubts,
            )
    return found


def fit_logistic(
    inputs: Array, targets: Array, weights: Array, prior: Array, stiffness: float | Array
) -> Array:
    """Logistic regression with a Gaussian prior of precision `stiffness`, centred on `prior`."""

    def loss(coefficients: Array) -> tuple[float, Array]:
        logits, moved = inputs @ coefficients, coefficients - prior
        value = weights @ (np.logaddexp(0, logits) - targets * logits) + (stiffness * moved) @ moved / 2
        return value, inputs.T @ (weights * (expit(logits) - targets)) + stiffness * moved

    fitted: Array = minimize(loss, prior, jac=True, method="L-BFGS-B", options={"ftol": 1e-12}).x
    return fitted


def fit_head(
    seen: Observed, sentiments: Array, weights: Array, prior: Array, stiffness: float | Array
) -> Array:
    """The likeliest head for rows with any of the four labels, under a prior as in `fit_logistic`."""
    rows = seen.answered
    inputs, shares, count = seen.traits[rows, : prior.shape[1]], weights[rows, None], prior.shape[1]
    # The softmax's classes: the side that the logit favours, the other side, neutral and mixed.
    outcomes = np.where(sentiments >= NEUTRAL, sentiments, (seen.reviews["score"] < 0) != sentiments)
    targets = np.eye(4)[outcomes[rows]]

    def loss(flat: Array) -> tuple[float, Array]:
        head = flat.reshape(prior.shape)
        logs = log_softmax(np.column_stack([np.zeros(len(inputs)), inputs @ head.T * _SIGNS]), axis=1)
        slopes, pull = (shares * (np.exp(logs) - targets))[:, 1:] * _SIGNS, stiffness * (head - prior)
        return (pull * (head - prior)).sum() / 2 - (shares * targets * logs).sum(), (
            slopes.T @ inputs + pull
        ).ravel()

    # The margin never goes below zero, so the score keeps the sign of the logit.
    bounds = [(0, None)] * MARGIN_TRAITS + [(0, 0)] * (count - MARGIN_TRAITS) + [(None, None)] * 2 * count
    fitted = minimize(loss, prior.ravel(), jac=True, bounds=bounds, options={"ftol": 1e-12})
    head: Array = fitted.x.reshape(prior.shape).round(3)
    return head


def _fit_trust(fast: Array, careful: Observed, weights: Array, prior: Array, stiffness: float) -> Array:
    """The weights of a review's doubts in the log odds that the two stages give the same answer."""
    rows, theirs = careful.answered, careful.reviews
    agreed = (fast["outcome"] == theirs["outcome"]) & ((fast["score"] > 0) == (theirs["score"] > 0))
    return fit_logistic(careful.doubts[rows], agreed[rows], weights[rows], prior, stiffness).round(3)


def _fit_thresholds(fast: Array, careful: Observed, weights: Array, trust: Array) -> tuple[float, float]:
    """Each side's lowest threshold at which the answers that the fast stage keeps differ from the careful
    stage's on at most the share _TOLERANCE of that side's rows, as far as `trust` can tell."""
    found = []
    for side in (fast["score"] > 0, fast["score"] < 0):
        agreement = expit(careful.doubts[side] @ trust)
        order = np.argsort(-agreement)
        kept = agreement[order][
            np.cumsum((weights[side] * (1 - agreement))[order]) <= _TOLERANCE * weights[side].sum()
        ]
        found.append(round(0.5 + float(kept.min(initial=1.0)) / 2, 4))
    return found[0], found[1]


def fit_reject_rule(
    fast: Observed, careful: Observed, weights: Array, old: Judgement, stiffness: float
) -> dict[str, Array]:
    """The changes to `old`, from each stage's answers to the same rows. The sentences' threshold stays."""
    trust = _fit_trust(fast.reviews, careful, weights, old.trust, stiffness)
    thresholds = *_fit_thresholds(fast.reviews, careful, weights, trust), old.thresholds[2]
    return {"trust": trust, "thresholds": np.array(thresholds)}
