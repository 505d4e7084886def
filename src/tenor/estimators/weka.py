"""WEKA's Naive Bayes and SMO with their default settings, which Nguyen et al. used."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import ndtr, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import Tags
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_is_fitted, validate_data

from tenor._utils.arrays import Array
from tenor.estimators.documents import two_classes

_CELLS_AT_ONCE = 1 << 22
_DEFAULT_STEP, _MIN_DENSITY = 0.01, 1e-75
# Up to here the Gram matrix is quick to compute and fits in 200 MB.
_MAX_GRAM_ROWS = 5000


class _BinaryClassifier(ClassifierMixin, BaseEstimator):
    classes_: Array

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.classifier_tags.multi_class = True, False
        return tags

    def _validate_training(self, features: Any, y: Any) -> tuple[Any, Array]:
        features, y = validate_data(self, features, y, accept_sparse="csr", dtype=np.float64)
        self.classes_, labels = two_classes(y, features.shape[0])
        return features, labels

    def _validate(self, features: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, features, accept_sparse="csr", dtype=np.float64, reset=False)

    def predict(self, features: Any) -> Array:
        is_second = self.decision_function(features) > 0
        return self.classes_[is_second.astype(int)]


def _dense_columns(features: Any) -> Iterator[tuple[slice, Array]]:
    width = 1 + _CELLS_AT_ONCE // features.shape[0]
    features = features.tocsc() if sparse.issparse(features) else features
    for start in range(0, features.shape[1], width):
        part = features[:, start : start + width]
        yield slice(start, start + width), part.toarray() if sparse.issparse(part) else part


class WekaNaiveBayes(_BinaryClassifier):
    """Naive Bayes with normal densities over values rounded to each column's mean step.

    That rounding also sets a floor under each deviation, which `GaussianNB` lacks. After `fit`,
    `steps_` is (features,), and `means_` and `deviations_` are (2, features).
    """

    def fit(self, features: Any, y: Any) -> Self:
        features, labels = self._validate_training(features, y)
        self.steps_ = np.empty(features.shape[1])
        self.means_, self.deviations_ = np.empty((2, 2, features.shape[1]))
        for columns, values in _dense_columns(features):
            gaps = np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0)
            steps = self.steps_[columns] = np.where(
                gaps, np.ptp(values, axis=0) / np.maximum(gaps, 1), _DEFAULT_STEP
            )
            for label in (0, 1):
                rounded = steps * np.rint(values[labels == label] / steps)
                self.means_[label, columns] = rounded.mean(axis=0)
                self.deviations_[label, columns] = np.maximum(rounded.std(axis=0), steps / 6)
        self.priors_ = (np.bincount(labels) + 1) / (len(labels) + 2)
        return self

    def _joint_log_likelihood(self, features: Any) -> Array:
        features = self._validate(features)
        joint = np.tile(np.log(self.priors_), (features.shape[0], 1))
        for columns, values in _dense_columns(features):
            steps = self.steps_[columns]
            for label in (0, 1):
                # The lower tail, by symmetry, where the difference of two probabilities is exact.
                offsets = -np.abs(steps * np.rint(values / steps) - self.means_[label, columns])
                upper, lower = (
                    ndtr((offsets + half) / self.deviations_[label, columns])
                    for half in (steps / 2, -steps / 2)
                )
                joint[:, label] += np.log(np.maximum((upper - lower) / steps, _MIN_DENSITY)).sum(axis=1)
        return joint

    def decision_function(self, features: Any) -> Array:
        return np.diff(self._joint_log_likelihood(features))[:, 0]

    def predict_proba(self, features: Any) -> Array:
        return np.asarray(softmax(self._joint_log_likelihood(features), axis=1))


class WekaSVM(_BinaryClassifier):
    """A linear SVM with hinge loss and a free intercept, on columns min-max scaled over the training rows.

    `coef_` and `intercept_` apply to the unscaled columns.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, features: Any, y: Any) -> Self:
        features, labels = self._validate_training(features, y)
        ranges = np.concatenate([np.ptp(values, axis=0) for _, values in _dense_columns(features)])
        scales = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 0)
        # The intercept absorbs the shift to zero, so sparse columns can stay sparse.
        scaled = features @ sparse.diags(scales)
        if len(labels) <= _MAX_GRAM_ROWS:
            svm = SVC(C=self.C, kernel="precomputed").fit(
                safe_sparse_dot(scaled, scaled.T, dense_output=True), labels
            )
        else:
            svm = SVC(C=self.C, kernel="linear").fit(scaled, labels)
        self.coef_ = safe_sparse_dot(svm.dual_coef_, scaled[svm.support_], dense_output=True) * scales
        self.intercept_ = svm.intercept_
        return self

    def decision_function(self, features: Any) -> Array:
        return np.asarray(self._validate(features) @ self.coef_[0] + self.intercept_)
