"""The chain against a sum over every path, and the hidden CRF's gradient against finite differences."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from tenor._jit.decorators import kernel
from tenor.crf.forward_backward import backward, forward
from tenor.crf.hcrf import TRANSITIONS_SHAPE
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE
from tenor.training.examples import UNLABELLED
from tenor.training.hcrf_loss import new_gradient_buffers, review_gradient
from tests.reference import clause_scores, path_scores


@kernel
def _review_gradient(buffers, links, clause_labels, label, sentence_weight, transitions):
    return review_gradient(buffers, links, clause_labels, label, sentence_weight, transitions)


@kernel
def _both_ways(potentials, links, transitions, alpha, beta, counts):
    steps, states = potentials.shape
    total = forward(potentials, links, transitions, steps, states, alpha)
    backward(potentials, links, transitions, steps, states, alpha, beta, 1.0, counts)
    return total


def run_chain(scores, links, transitions):
    marginals, counts = np.empty_like(scores), np.zeros_like(transitions)
    total = _both_ways(
        np.exp(scores), links, np.exp(transitions), marginals, np.empty(2 * scores.shape[1]), counts
    )
    return total, marginals, counts


@pytest.mark.parametrize(
    ("steps", "states", "spread"), list(itertools.product([1, 2, 6], [1, 2, 3, 4], [1, 80]))
)
def test_forward_backward_equals_enumeration(steps, states, spread):
    random = np.random.default_rng([steps, states])
    scores, links = random.uniform(-spread, spread, (steps, states)), random.integers(3, size=steps)
    transitions = random.normal(size=(3, states + 1, states))
    paths, weights = path_scores(scores, links, transitions)
    expected_marginals, expected_counts = np.zeros_like(scores), np.zeros_like(transitions)
    for path, share in zip(paths, np.exp(weights - logsumexp(weights)), strict=True):
        expected_marginals[np.arange(steps), path] += share
        np.add.at(expected_counts, (links, [states, *path[:-1]], path), share)

    total, marginals, counts = run_chain(scores, links, transitions)
    assert total == pytest.approx(logsumexp(weights))
    np.testing.assert_allclose(marginals, expected_marginals, atol=1e-10)
    np.testing.assert_allclose(counts, expected_counts, atol=1e-10)


@pytest.mark.parametrize("level", [-80.0, 80.0])
def test_a_long_chain_neither_overflows_nor_underflows(level):
    total, marginals, _ = run_chain(np.full((5000, 3), level), np.zeros(5000, int), np.zeros((1, 4, 3)))
    assert total == pytest.approx(5000 * (level + np.log(3)))
    np.testing.assert_allclose(marginals, 1 / 3)


CASES = [
    (POSITIVE, [UNLABELLED] * 4),
    (NEGATIVE, [UNLABELLED]),
    (POSITIVE, [POSITIVE, UNLABELLED, NEGATIVE, NEUTRAL]),
    (UNLABELLED, [NEUTRAL, NEGATIVE, UNLABELLED]),
]


def review(label, given):
    random = np.random.default_rng(len(given))
    sums, transitions = random.normal(0, 2, (len(given), 3)), random.normal(size=TRANSITIONS_SHAPE)
    links, buffers = random.integers(3, size=len(given)).astype(np.uint8), new_gradient_buffers(len(given))

    def loss():
        buffers.scores[:] = sums
        return _review_gradient(buffers, links, np.array(given, np.int8), label, 0.6, np.exp(transitions))

    return sums, transitions, links, buffers, loss


@pytest.mark.parametrize(("label", "given"), CASES)
def test_the_loss_equals_enumeration(label, given):
    sums, transitions, links, _, loss = review(label, given)
    everything, labelled, clamped = [], [], []
    for side in (POSITIVE, NEGATIVE):
        for path, weight in zip(
            *path_scores(clause_scores(sums, side), links, transitions[side]), strict=True
        ):
            everything.append(weight)
            if label in (side, UNLABELLED):
                labelled.append(weight)
                if all(
                    wanted in (UNLABELLED, [side, 1 - side, NEUTRAL][state])
                    for wanted, state in zip(given, path, strict=True)
                ):
                    clamped.append(weight)
    everything, labelled, clamped = map(logsumexp, (everything, labelled, clamped))
    assert loss() == pytest.approx(everything - labelled + 0.6 * (labelled - clamped), abs=1e-6)


@pytest.mark.parametrize(("label", "given"), CASES)
def test_the_gradient_equals_finite_differences(label, given):
    sums, transitions, _, buffers, loss = review(label, given)
    loss()
    for values, gradient in [(sums, buffers.d_scores.copy()), (transitions, buffers.trellis.counts.copy())]:
        assert np.abs(gradient).max() > 0.01
        for place in np.ndindex(values.shape):
            values[place] += 1e-3
            above = loss()
            values[place] -= 2e-3
            below = loss()
            values[place] += 1e-3
            assert gradient[place] == pytest.approx((above - below) / 2e-3, abs=1e-5)
