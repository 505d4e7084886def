"""The stages in plain Python, written for clarity, to check the kernels against."""

import itertools

import numpy as np
from scipy.special import expit, logsumexp, softmax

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


def _lanes(table, key, places):
    for place in range(places):
        slot = table[(key >> 16) % len(table) ^ place]
        if int(slot) % 65536 == key % 65536:
            return np.frombuffer(slot.tobytes(), np.int8)[2:5].astype(float)
    return np.zeros(3)


def review_probabilities(stage, text):
    """P(positive), P(negative), P(neutral) and P(mixed)."""
    corpus, weights, sums = scan_corpus([text], stage.scanner), stage.fast, []
    for link, first, end in zip(corpus.links, corpus.clauses, corpus.clauses[1:], strict=False):
        if link != SAME_SENTENCE:
            before = [START, START]
        total = np.zeros(3)
        for key, negated in zip(corpus.hashes[first:end].tolist(), corpus.negated[first:end], strict=True):
            total += _lanes(weights.table, key ^ NEGATED if negated else key, 2)
            total += _lanes(weights.table, before[-1] * ROLL + key, 1)
            total += _lanes(weights.table, (before[-2] * ROLL + before[-1]) * ROLL + key, 1)
            before.append(key)
        sums.append(total * weights.steps / np.sqrt(end - first + 3))
    sums = np.array(sums)
    positive, negative = (
        logsumexp(path_scores(clause_scores(sums, side), corpus.links, np.log(weights.transitions[side]))[1])
        for side in (0, 1)
    )
    size, brevity = abs(positive - negative), len(sums) ** -0.5
    own = softmax(np.column_stack([sums[:, 0] / 2, -sums[:, 0] / 2, sums[:, 2]]), axis=1)[:, :2]
    weighted = own / np.exp(sums[:, 1:2].clip(0, 1.5))
    tops, totals = weighted.max(axis=0), weighted.sum(axis=0)
    traits = [
        size,
        size**0.5,
        size * brevity,
        own.max(),
        tops.min() ** 2,
        totals.min() / totals.sum(),
        brevity,
        1,
    ]
    margin, neutral, mixed = weights.head @ traits
    return softmax([*([0, -margin] if positive >= negative else [-margin, 0]), neutral, mixed])


def _passages(corpus):
    passage = []
    for clause, link in enumerate(corpus.links):
        too_long = passage and corpus.clauses[clause + 1] - corpus.clauses[passage[0]] > 40
        if len(passage) == 16 or (too_long and link != SAME_SENTENCE):
            yield passage
            passage = []
        passage.append(clause)
    yield passage


def _lstm(vectors, inputs, recurrent, biases):
    state = cell = np.zeros(recurrent.shape[1])
    for vector in vectors:
        opening, keeping, news, showing = np.split(inputs @ vector + recurrent @ state + biases, 4)
        cell = expit(keeping) * cell + expit(opening) * np.tanh(news)
        state = expit(showing) * np.tanh(cell)
        yield state


def network_outputs(cascade, text):
    """The careful stage's outputs for each clause, in floating point."""
    corpus, layers, found = scan_corpus([text], cascade.scanner), cascade.careful.layers, []
    buckets = layers.words.reshape(-1, 8)
    for passage in _passages(corpus):
        bounds = corpus.clauses[passage[0] : passage[-1] + 2]
        rows = [
            next((slot % 2**19 for slot in buckets[key % len(buckets)] if slot >> 20 == key >> 20), 0)
            for key in corpus.hashes[bounds[0] : bounds[-1]]
        ]
        vectors, ways = layers.embeddings[rows] / 32, zip(*layers[2:5], strict=True)
        states = np.hstack(
            [list(_lstm(vectors[::step], *way))[::step] for step, way in zip((1, -1), ways, strict=True)]
        )
        for own in np.split(states, bounds[1:-1] - bounds[0]):
            hidden = (
                layers.hidden @ np.concatenate([own.max(axis=0), own.mean(axis=0)]) + layers.hidden_biases
            )
            found.append(layers.output @ hidden.clip(0) + layers.output_biases)
    return np.array(found)
