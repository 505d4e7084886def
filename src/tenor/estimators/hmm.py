"""The sentence HMM of Sadamitsu et al. (section 2.2)."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from tenor._utils.arrays import Array
from tenor.crf.batched import posteriors
from tenor.estimators.documents import frequent_words, read_words, two_classes
from tenor.estimators.sentence_models import ChainClassifier, Steps, log_probabilities, make_steps
from tenor.text.batches import text_list


class SentenceHMMClassifier(ChainClassifier):
    """One HMM for each label, whose states emit whole sentences word by word (eq. 1), trained by EM.

    EM stops after `max_iter` iterations, or when one adds less than `tol` to the log likelihood per word.
    `smoothing` is added to each word's count in each state. With one state this is Naive Bayes.

    After `fit`, `emissions_` is (2, words, n_states) and `transitions_` is (2, n_states + 1, n_states),
    both log probabilities; the last row of each table starts a text.
    """

    def __init__(
        self,
        n_states: int = 2,
        *,
        min_df: int = 20,
        smoothing: float = 0.1,
        max_iter: int = 50,
        tol: float = 1e-4,
        random_state: Any = 0,
    ) -> None:
        self.n_states = n_states
        self.min_df = min_df
        self.smoothing = smoothing
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _fit_one(self, steps: Steps, random: np.random.RandomState) -> tuple[Array, Array, list[float]]:
        # Each sentence starts mostly in one state, since states that start alike stay alike.
        marginals = random.dirichlet(np.full(self.n_states, 0.1), len(steps.links))
        counts, history = np.zeros((1, self.n_states + 1, self.n_states)), []
        for _ in range(self.max_iter):
            emissions = log_probabilities(steps.counts.T @ marginals, self.smoothing)
            transitions = log_probabilities(counts, self.smoothing, axis=2)
            totals, marginals, counts = posteriors(
                steps.counts @ emissions, steps.offsets, steps.links, transitions
            )
            history.append(float(totals.sum() / max(steps.counts.sum(), 1)))
            if len(history) > 1 and history[-1] - history[-2] < self.tol:
                break
        return emissions, transitions[0], history

    def fit(self, texts: Any, y: Any) -> Self:
        for name in ("n_states", "max_iter"):
            check_scalar(getattr(self, name), name, (int, np.integer), min_val=1)
        check_scalar(self.smoothing, "smoothing", (int, float), min_val=0, include_boundaries="neither")
        texts, random = np.array(text_list(texts), object), check_random_state(self.random_state)
        self.classes_, labels = two_classes(y, len(texts))
        self.vocabulary_ = frequent_words(read_words(list(texts)), len(texts), self.min_df)
        fitted = [self._fit_one(self._steps(texts[labels == label]), random) for label in (0, 1)]
        emissions, transitions, self.log_likelihoods_ = zip(*fitted, strict=True)
        self.emissions_, self.transitions_ = np.array(emissions), np.array(transitions)
        self.priors_ = np.bincount(labels) / len(labels)
        return self

    def _steps(self, texts: Any) -> Steps:
        return make_steps(read_words(text_list(texts)), self.vocabulary_)

    def log_likelihood(self, texts: Any) -> tuple[Array, Array]:
        """log P(text) under each label's HMM, (texts, 2), and how many known words each text has.

        Perplexity is exp(−summed log P / summed words).
        """
        check_is_fitted(self)
        steps = self._steps(texts)
        totals = [
            posteriors(steps.counts @ emissions, steps.offsets, steps.links, transitions[None]).totals
            for emissions, transitions in zip(self.emissions_, self.transitions_, strict=True)
        ]
        words = np.bincount(
            steps.text_indices(), np.asarray(steps.counts.sum(axis=1)).ravel(), len(steps.offsets) - 1
        )
        return np.column_stack(totals), words

    def _joint_log_likelihood(self, texts: Any) -> Array:
        log_likelihoods, _ = self.log_likelihood(texts)
        return np.asarray(log_likelihoods + np.log(self.priors_))
