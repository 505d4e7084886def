"""The fast stage in plain Python, written for clarity, to check the kernels against."""

import itertools

import numpy as np
from scipy.special import logsumexp, softmax

from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import scan_corpus
from tenor.text.hashing import ascii_hash

START, NEGATED, ROLL = ascii_hash("<start>"), ascii_hash("<negated>"), 0x1E3779B97F4A7C15


def path_scores(scores, links, transitions):
    steps, states = scores.shape
    paths = list(itertools.product(range(states), repeat=steps))
    return paths, np.array(
        [
            scores[range(steps), path].sum() + transitions[links, [states, *path[:-1]], path].sum()
            for path in paths
        ]
    )


def clause_scores(sums, side):
    half = sums[:, 0] / 2 * (-1 if side else 1)
    return np.column_stack([half, sums[:, 1].clip(max=1.5) - half, sums[:, 2]])


def _lanes(table, token_hash, probes):
    for probe in range(probes):
        slot = table[(token_hash >> 16) % len(table) ^ probe]
        if int(slot) % 65536 == token_hash % 65536:
            return np.frombuffer(slot.tobytes(), np.int8)[2:5].astype(float)
    return np.zeros(3)


def review_probabilities(stage, text):
    """P(positive), P(negative), P(neutral) and P(mixed)."""
    corpus, weights, sums = scan_corpus([text], stage.scanner), stage.fast, []
    for link, first, end in zip(corpus.links, corpus.clause_bounds, corpus.clause_bounds[1:], strict=False):
        if link != SAME_SENTENCE:
            before = [START, START]
        total = np.zeros(3)
        for token_hash, negated in zip(
            corpus.hashes[first:end].tolist(), corpus.negated[first:end], strict=True
        ):
            total += _lanes(weights.table, token_hash ^ NEGATED if negated else token_hash, 2)
            total += _lanes(weights.table, before[-1] * ROLL + token_hash, 1)
            total += _lanes(weights.table, (before[-2] * ROLL + before[-1]) * ROLL + token_hash, 1)
            before.append(token_hash)
        sums.append(total * weights.scales / np.sqrt(end - first + 3))
    sums = np.array(sums)
    positive, negative = (
        logsumexp(path_scores(clause_scores(sums, side), corpus.links, np.log(weights.transitions[side]))[1])
        for side in (0, 1)
    )
    size, inv_sqrt_length = abs(positive - negative), len(sums) ** -0.5
    own = softmax(np.column_stack([sums[:, 0] / 2, -sums[:, 0] / 2, sums[:, 2]]), axis=1)[:, :2]
    weighted = own / np.exp(sums[:, 1:2].clip(0, 1.5))
    tops, totals = weighted.max(axis=0), weighted.sum(axis=0)
    features = [
        size,
        size**0.5,
        size * inv_sqrt_length,
        own.max(),
        tops.min() ** 2,
        totals.min() / totals.sum(),
        inv_sqrt_length,
        1,
    ]
    margin, neutral, mixed = weights.review_head @ features
    return softmax([*([0, -margin] if positive >= negative else [-margin, 0]), neutral, mixed])
