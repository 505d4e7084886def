"""The Gibbs sampler beside tomotopy's, on one thread:  python -m benchmarks.topics"""

import time

import numpy as np
import tomotopy

from benchmarks.common import arguments, print_table, texts_of
from recipes.corpora import read
from tenor.estimators.documents import count_matrix, read_words
from tenor.estimators.topics import LDATopics

TOPICS, ALPHA, BETA, SWEEPS, HELD_OUT = 50, 0.5, 0.1, 100, 1000


def perplexity(texts: list[str], vocabulary: np.ndarray, topic_words: np.ndarray) -> float:
    """Of each text's odd words, given topic proportions fitted to its even ones."""
    words = read_words(texts)
    observed, held_out = (
        count_matrix(words.texts[half::2], len(texts), words.hashes[half::2], vocabulary).tocoo()
        for half in (0, 1)
    )
    proportions = np.full((len(texts), TOPICS), 1 / TOPICS)
    for _ in range(100):
        responsibilities = proportions[observed.row] * topic_words[observed.col]
        proportions = np.full_like(proportions, ALPHA)
        np.add.at(
            proportions,
            observed.row,
            responsibilities * (observed.data / responsibilities.sum(axis=1))[:, None],
        )
        proportions /= proportions.sum(axis=1, keepdims=True)
    likelihoods = (proportions[held_out.row] * topic_words[held_out.col]).sum(axis=1)
    return float(np.exp(-np.average(np.log(likelihoods), weights=held_out.data)))


def run_tenor(texts: list[str], threads: int) -> tuple[float, np.ndarray, np.ndarray]:
    ticks = []
    model = LDATopics(TOPICS, alpha=ALPHA, beta=BETA, sweeps=SWEEPS, threads=threads)
    counts = model.fit(texts, on_sweep=lambda _: ticks.append(time.perf_counter())).word_counts_ + BETA
    return (ticks[-1] - ticks[0]) / (SWEEPS - 1), model.vocabulary_, counts / counts.sum(axis=0)


def run_tomotopy(texts: list[str]) -> tuple[float, np.ndarray, np.ndarray]:
    words, model = read_words(texts), tomotopy.LDAModel(k=TOPICS, alpha=ALPHA, eta=BETA, seed=0)
    model.optim_interval = 0  # keep alpha fixed, as the paper does
    for hashes in np.split(words.hashes, np.flatnonzero(np.diff(words.texts)) + 1):
        model.add_doc(list(map(str, hashes.tolist())))
    model.train(1, workers=1)
    started = time.perf_counter()
    model.train(SWEEPS - 1, workers=1)
    seconds, hashes = time.perf_counter() - started, np.array(list(map(int, model.used_vocabs)))
    topic_words = np.column_stack([model.get_topic_word_dist(topic) for topic in range(TOPICS)])
    return seconds / (SWEEPS - 1), np.sort(hashes), topic_words[np.argsort(hashes)]


if __name__ == "__main__":
    texts = texts_of(read(arguments("Time the LDA sampler on a quiet machine.").data, "imdb_unlabelled"))
    training, held_out = texts[HELD_OUT:], texts[:HELD_OUT]
    runs = {
        "tenor": run_tenor(training, 1),
        "tenor, two threads": run_tenor(training, 2),
        "tomotopy": run_tomotopy(training),
    }
    print_table(
        ["sampler", "seconds a sweep", "× tomotopy", f"held-out perplexity after {SWEEPS} sweeps"],
        (
            [
                name,
                f"{seconds:.3f}",
                f"{runs['tomotopy'][0] / seconds:.1f}",
                f"{perplexity(held_out, *model):.0f}",
            ]
            for name, (seconds, *model) in runs.items()
        ),
    )
