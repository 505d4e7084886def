"""LDA topic features (Nguyen et al., section 2)."""

import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from tenor._jit.float32x16 import LANES
from tenor._jit.matvec import padded, round_up
from tenor._utils.arrays import Array
from tenor._utils.parallel import ordered_map, thread_count
from tenor.estimators.documents import TakesText, frequent_words, read_words
from tenor.estimators.gibbs import Chain, sweep
from tenor.text.batches import encode, text_list
from tenor.text.hashing import indices_in

# Texts and words are each cut into this many groups, however many threads there are. Cells that share
# neither can be sampled side by side, so the result does not depend on the threads.
_GROUPS = 4
# Tokens of this many texts are interleaved, which lets the CPU work on several draws at once.
_INTERLEAVED = 32
_TEXTS_AT_ONCE = 64


def _counts(rows: Array, size: int, topics: Array, width: int) -> Array:
    return np.bincount(rows.astype(np.int64) * width + topics, minlength=size * width).astype(np.float32)


def _scratch(chain: Chain) -> tuple[Array, Array]:
    return np.zeros(2 * chain.width + LANES, np.float32), np.empty(_INTERLEAVED, np.int64)


class LDATopics(TakesText, TransformerMixin, BaseEstimator):
    """Each text's topic proportions, (texts, n_topics), by collapsed Gibbs sampling as in JGibbLDA.

    A new text loses its unknown words and gets `inference_sweeps` sweeps against frozen topics, so its
    proportions depend on no other text. To train on unlabelled text and then use the topics in a
    pipeline, wrap the fitted transformer in scikit-learn's `FrozenEstimator`.

    After `fit`, `word_counts_` is (words, n_topics), for the words in `words_`.
    """

    def __init__(
        self,
        n_topics: int = 50,
        *,
        alpha: float = 0.5,
        beta: float = 0.1,
        sweeps: int = 3000,
        inference_sweeps: int = 100,
        min_df: int = 1,
        threads: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.sweeps = sweeps
        self.inference_sweeps = inference_sweeps
        self.min_df = min_df
        self.threads = threads
        self.random_state = random_state

    def _chain(self, texts: list[str], documents: Array, words: Array, seed: int) -> tuple[Chain, Array]:
        """Known words with random topics, in the order of sampling, and where each cell of tokens starts."""
        documents, words = documents[words >= 0], words[words >= 0]
        positions = np.arange(len(words)) - np.searchsorted(documents, documents)
        text_seeds = np.array([zlib.crc32(encode(text), seed) for text in texts], np.int64)
        seeds = (text_seeds[documents] << 31 | positions) * 0x2545F4914F6CDD1D
        cells = documents * _GROUPS // len(texts) * _GROUPS + words % _GROUPS
        # Within a cell: the first word of each of some texts, then the second of each, and so on.
        order = np.argsort(cells, kind="stable")
        runs = (cells * len(texts) + documents)[order]
        ranks = np.arange(len(order)) - np.searchsorted(runs, runs)
        order = order[np.lexsort((ranks, documents[order] // _INTERLEAVED, cells[order]))]
        documents, words = documents[order].astype(np.int32), words[order].astype(np.int32)
        seeds = seeds[order]
        topics = ((seeds >> 32) % self.n_topics).astype(np.int16)
        width = round_up(self.n_topics, LANES)
        chain = Chain(
            documents,
            words,
            seeds,
            topics,
            document_counts=_counts(documents, len(texts), topics, width),
            word_counts=np.empty(0, np.float32),  # the caller sets them
            width=width,
            alpha=float(self.alpha),
            beta=float(self.beta),
        )
        return chain, np.searchsorted(cells[order], np.arange(_GROUPS**2 + 1))

    def fit(self, texts: Any, y: Any = None, on_sweep: Callable[[int], None] | None = None) -> Self:
        """`on_sweep` is told how many sweeps are done."""
        check_scalar(self.n_topics, "n_topics", (int, np.integer), min_val=1, max_val=10_000)
        for name in ("alpha", "beta"):
            check_scalar(getattr(self, name), name, (int, float), min_val=1e-6, max_val=1e6)
        texts = text_list(texts)
        words = read_words(texts)
        self.seed_ = int(check_random_state(self.random_state).randint(1 << 31))
        self.vocabulary_ = frequent_words(words, len(texts), self.min_df)
        self.words_ = words.surface_forms(texts, self.vocabulary_)
        chain, cells = self._chain(texts, words.texts, indices_in(self.vocabulary_, words.hashes), self.seed_)
        chain = chain._replace(
            word_counts=_counts(chain.words, len(self.vocabulary_), chain.topics, chain.width)
        )
        totals = np.bincount(chain.topics, minlength=self.n_topics) + len(self.vocabulary_) * chain.beta

        def change_in_totals(iteration: int, cell: int) -> Array:
            local_totals = totals.copy()
            sweep(chain, cells[cell], cells[cell + 1], iteration, local_totals, True, *_scratch(chain))
            return np.asarray(np.rint(local_totals - totals))

        with ThreadPoolExecutor(min(thread_count(self.threads), _GROUPS)) as pool:
            for iteration in range(self.sweeps):
                for shift in range(_GROUPS):
                    diagonal = [group * _GROUPS + (group + shift) % _GROUPS for group in range(_GROUPS)]
                    totals += sum(list(pool.map(partial(change_in_totals, iteration), diagonal)))
                if on_sweep:
                    on_sweep(iteration + 1)
        self.word_counts_ = chain.word_counts.reshape(-1, chain.width)[:, : self.n_topics].astype(np.int32)
        return self

    def transform(self, texts: Any) -> Array:
        check_is_fitted(self)
        texts = text_list(texts)
        word_counts = padded(self.word_counts_.astype(np.float32), round_up(self.n_topics, LANES)).ravel()
        totals = self.word_counts_.sum(axis=0) + len(self.vocabulary_) * float(self.beta)

        def infer(start: int) -> Array:
            batch = texts[start : start + _TEXTS_AT_ONCE]
            words = read_words(batch)
            chain, _ = self._chain(batch, words.texts, indices_in(self.vocabulary_, words.hashes), self.seed_)
            chain, scratch = chain._replace(word_counts=word_counts), _scratch(chain)
            for iteration in range(self.inference_sweeps):
                sweep(chain, 0, len(chain.words), iteration, totals, False, *scratch)
            return chain.document_counts.reshape(len(batch), -1)[:, : self.n_topics]

        parts = ordered_map(infer, range(0, len(texts), _TEXTS_AT_ONCE), thread_count(self.threads))
        counts = np.concatenate([np.empty((0, self.n_topics)), *parts]) + self.alpha
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def top_words(self, count: int = 10) -> list[list[str]]:
        """Each topic's commonest words."""
        check_is_fitted(self)
        return [
            self.words_[np.argsort(-topic, kind="stable")[:count]].tolist() for topic in self.word_counts_.T
        ]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([f"topic_{topic}" for topic in range(self.n_topics)], object)
