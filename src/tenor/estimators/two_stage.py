"""The two-stage classifier of Nguyen et al."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from tenor._utils.arrays import Array
from tenor.cascade.gate import is_rejected
from tenor.errors import TenorError
from tenor.estimators.bag_of_words import BagOfWords
from tenor.estimators.documents import TakesText, two_classes
from tenor.estimators.opinion import DiffPosNeg
from tenor.estimators.reject_thresholds import tune_thresholds
from tenor.estimators.weka import WekaNaiveBayes, WekaSVM
from tenor.text.batches import text_list


def _takes_text(estimator: Any) -> bool:
    if isinstance(estimator, Pipeline | FeatureUnion):
        return _takes_text((getattr(estimator, "steps", None) or estimator.transformer_list)[0][1])
    if isinstance(estimator, FrozenEstimator) or hasattr(estimator, "estimator"):
        return estimator.estimator is not None and _takes_text(estimator.estimator)
    return estimator != "passthrough" and bool(get_tags(estimator).input_tags.string)


def _stage(classifier: Any, features: Any, paper_features: Any) -> Any:
    if features is None:
        features = "passthrough" if _takes_text(classifier) else paper_features
    return clone(make_pipeline(features, classifier))


class TwoStageClassifier(TakesText, ClassifierMixin, BaseEstimator):
    """A cheap classifier answers the texts it is sure of and rejects the rest to a costly one.

    `first` and `second` are any scikit-learn classifiers; by default `WekaNaiveBayes` and `WekaSVM`.
    One that does not read text gets `first_features` or `second_features`; by default `DiffPosNeg`, and
    `DiffPosNeg` with `BagOfWords` and, if given, the transformer `topics`. The second stage's features are
    computed for rejected texts only.

    `thresholds` is (τ1, τ2), for texts that the first stage calls `classes_[1]` and `classes_[0]`. If None,
    they are tuned on a development set: the one given to `fit`, or else `development` of the rows.

    `first_share` turns on section 3.4: the first stage learns from that proportion of the rows, and the
    second from those of the rest that the first rejects. It needs `thresholds`.
    """

    def __init__(
        self,
        first: Any = None,
        second: Any = None,
        *,
        first_features: Any = None,
        second_features: Any = None,
        topics: Any = None,
        thresholds: Any = None,
        development: float = 1 / 9,
        first_share: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.first = first
        self.second = second
        self.first_features = first_features
        self.second_features = second_features
        self.topics = topics
        self.thresholds = thresholds
        self.development = development
        self.first_share = first_share
        self.random_state = random_state

    def _split(
        self, texts: Array, labels: Array, proportion: float
    ) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        main_texts, aside_texts, main_labels, aside_labels = train_test_split(
            texts, labels, test_size=proportion, stratify=labels, random_state=self.random_state
        )
        return (main_texts, main_labels), (aside_texts, aside_labels)

    def fit(self, texts: Any, y: Any, aside: Any = None) -> Self:
        """`aside` is (texts, labels) to use in place of a random part of the rows.

        They are the development set or, with `first_share`, what the first stage learns from.
        """
        if self.thresholds is None and self.first_share is not None:
            raise TenorError(
                "first_share needs thresholds, since they decide what the second stage learns from."
            )
        if self.thresholds is not None and (
            np.shape(self.thresholds) != (2,) or not all(0 <= tau <= 1 for tau in self.thresholds)
        ):
            raise TenorError(f"thresholds must be two numbers from 0 to 1, not {self.thresholds!r}.")
        texts = np.array(text_list(texts), object)
        self.classes_, codes = two_classes(y, len(texts))
        labels = self.classes_[codes]
        if aside is not None:
            aside_texts, aside_labels = np.array(text_list(aside[0]), object), np.asarray(aside[1])
        elif self.thresholds is None or self.first_share is not None:
            proportion = self.first_share or self.development
            (texts, labels), (aside_texts, aside_labels) = self._split(texts, labels, proportion)

        paper_features = make_union(
            DiffPosNeg(), BagOfWords(), *([] if self.topics is None else [self.topics])
        )
        self.first_ = _stage(
            WekaNaiveBayes() if self.first is None else self.first, self.first_features, DiffPosNeg()
        )
        self.second_ = _stage(
            WekaSVM() if self.second is None else self.second, self.second_features, paper_features
        )
        if self.first_share is not None:
            self.first_.fit(aside_texts, aside_labels)
            rejected = is_rejected(self._first_p_positive(texts), *self.thresholds)
            texts, labels = texts[rejected], labels[rejected]
            if len(set(labels)) < 2:
                raise TenorError(
                    f"The first stage rejects {len(labels)} rows, not of both labels. Raise the thresholds."
                )
        else:
            self.first_.fit(texts, labels)
        self.second_.fit(texts, labels)
        self.second_rows_ = len(texts)

        if self.thresholds is None:
            p_positive = self._first_p_positive(aside_texts)
            first_correct = self.classes_[(p_positive >= 0.5).astype(int)] == aside_labels
            second_correct = self.second_.predict(aside_texts) == aside_labels
            self.thresholds_ = tune_thresholds(p_positive, first_correct, second_correct)
        else:
            self.thresholds_ = float(self.thresholds[0]), float(self.thresholds[1])
        return self

    def _first_p_positive(self, texts: Array) -> Array:
        if hasattr(self.first_, "predict_proba"):
            return np.asarray(self.first_.predict_proba(texts)[:, 1])
        return np.asarray(expit(self.first_.decision_function(texts)))

    def predict_with_stage(self, texts: Any) -> tuple[Array, Array]:
        """Each text's label, and which stage gave it: "first" or "second"."""
        check_is_fitted(self)
        texts = np.array(text_list(texts), object)
        p_positive = self._first_p_positive(texts)
        labels = self.classes_[(p_positive >= 0.5).astype(int)]
        rejected = is_rejected(p_positive, *self.thresholds_)
        if rejected.any():
            labels[rejected] = self.second_.predict(texts[rejected])
        return labels, np.where(rejected, "second", "first")

    def predict(self, texts: Any) -> Array:
        return self.predict_with_stage(texts)[0]
