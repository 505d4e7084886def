import itertools

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from tenor.estimators import LDATopics
from tenor.estimators.gibbs import Chain, sweep
from tenor.reproduce.topic_cache import fit_cached

THEMES = [
    ["pan", "stove", "oven", "salt", "soup", "rice"],
    ["goal", "team", "match", "coach", "pitch", "score"],
    ["rain", "wind", "snow", "cloud", "fog", "storm"],
]
RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(RANDOM.choice(THEMES[row % 3], 30)) for row in range(150)]


def sampler(documents, words, topics, word_counts, training):
    """Sweeps over the tokens, all starting in topic 0, and yields their topics after each."""
    width, size = -(-topics // 16) * 16, len(words)
    counts = (
        np.zeros((max(documents) + 1, width), "f4"),
        np.pad(word_counts, ((0, 0), (0, width - topics))).astype("f4"),
    )
    np.add.at(counts[0], (documents, 0), 1)
    np.add.at(counts[1], (words, 0), training)
    tokens = (
        np.array(documents, "i4"),
        np.array(words, "i4"),
        np.arange(size) * 0x2545F4914F6CDD1D,
        np.zeros(size, "i2"),
    )
    chain = Chain(*tokens, counts[0].ravel(), counts[1].ravel(), width, 0.5, 0.1)
    totals = counts[1].sum(axis=0, dtype="f8")[:topics] + 0.1 * len(word_counts)
    for iteration in itertools.count():
        sweep(chain, 0, size, iteration, totals, training, np.zeros(2 * width + 16, "f4"), np.empty(32, int))
        yield chain.topics.copy()


@pytest.mark.parametrize("topics", [3, 16, 50])
def test_a_draw_follows_the_conditional(topics):
    counts = np.random.default_rng(topics).integers(0, 9, (2, topics))
    expected = (counts[0] + 0.1) / (counts.sum(axis=0) + 0.2)
    drawn = next(sampler(range(100_000), [0] * 100_000, topics, counts, False))
    np.testing.assert_allclose(
        np.bincount(drawn, minlength=topics) / 100_000, expected / expected.sum(), atol=0.005
    )


def test_the_chain_visits_states_as_the_posterior_says():
    words, others = [0, 0, 1], np.array([[2, 0], [0, 1], [3000, 5000]])
    states, logs = list(itertools.product(range(2), repeat=3)), []
    for state in states:
        counts = others.copy()
        np.add.at(counts, (words, state), 1)
        logs.append(
            gammaln(np.bincount(state, minlength=2) + 0.5).sum()
            + gammaln(counts + 0.1).sum()
            - gammaln(counts.sum(axis=0) + 0.3).sum()
        )
    visits = [
        state @ [4, 2, 1] for state in itertools.islice(sampler([0, 0, 0], words, 2, others, True), 40_000)
    ]
    np.testing.assert_allclose(np.bincount(visits, minlength=8) / 40_000, softmax(logs), atol=0.015)


def test_planted_topics_are_found_and_inferred():
    model = LDATopics(3, sweeps=60).fit(TEXTS)
    assert sorted(map(sorted, model.top_words(6))) == sorted(map(sorted, THEMES))
    assert model.word_counts_.sum() == 150 * 30
    proportions = model.transform(["soup rice salt pan " * 5 + "unheard", ""])
    assert "soup" in model.top_words(6)[proportions[0].argmax()]
    np.testing.assert_allclose(np.sort(proportions), [np.array([0.5, 0.5, 20.5]) / 21.5, [1 / 3] * 3])


def test_the_seed_decides_the_result_and_threads_and_neighbours_do_not():
    one, many, other = (
        LDATopics(20, sweeps=5, threads=threads, random_state=seed).fit(TEXTS)
        for threads, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert (one.word_counts_ == many.word_counts_).all()
    assert (one.word_counts_ != other.word_counts_).any()
    assert (
        many.transform(TEXTS * 2)[[7, 290]]
        == np.vstack([one.transform([TEXTS[7]]), one.transform([TEXTS[140]])])
    ).all()


def test_the_cache_returns_the_same_model_and_survives_damage(tmp_path):
    def fit(texts=TEXTS):
        done = []
        model = fit_cached(LDATopics(3, sweeps=4), texts, tmp_path, done.append)
        return len(done), model.top_words(), model.transform(TEXTS[:5]).tolist()

    first = fit()
    assert (first[0], fit()) == (4, (0, *first[1:]))
    next(tmp_path.iterdir()).write_bytes(b"damaged")
    assert fit() == first
    assert fit(TEXTS[1:])[0] == 4
