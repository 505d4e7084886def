"""tenor's own training, as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Mode
from tenor.errors import LabelError
from tenor.estimators.documents import TakesText
from tenor.evaluation.labels import UNUSABLE, Scale, read_labels
from tenor.evaluation.metrics import predictions_of
from tenor.model.model import Model
from tenor.stages.heads import MIXED, NEGATIVE, NEUTRAL, POSITIVE
from tenor.text.batches import text_list
from tenor.training.train import Progress, Settings, train_model


def _has_two_classes(estimator: "TenorClassifier") -> bool:
    return len(getattr(estimator, "classes_", (0, 1))) == 2


class TenorClassifier(TakesText, ClassifierMixin, BaseEstimator):
    """`tenor.train` on a list of texts. The fitted `tenor.Model` is `model_`.

    Where several labels share a sentiment, as 4 and 5 stars do, it predicts the commonest. A text that
    gets no answer is given the commonest label of all.
    """

    def __init__(
        self,
        base: Model | None = None,
        from_scratch: bool = False,
        scale: Scale | None = None,
        mapping: Mapping[Any, str] | None = None,
        balance: bool = True,
        mode: Mode = "auto",
        random_state: int = 0,
        threads: int | None = None,
    ) -> None:
        self.base = base
        self.from_scratch = from_scratch
        self.scale = scale
        self.mapping = mapping
        self.balance = balance
        self.mode = mode
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any) -> Self:
        y = column_or_1d(y)
        labels = read_labels(y, self.scale, self.mapping)
        if labels.unusable:
            raise LabelError(
                f"Every row needs a usable label, but these are not: {list(labels.unusable)[:8]}."
            )
        settings = Settings(self.base, self.from_scratch, self.balance, self.random_state, self.threads)
        self.model_ = train_model(text_list(X), labels, settings, Progress())
        self.classes_, class_indices = np.unique(y, return_inverse=True)
        modal_class = {
            code: np.bincount(class_indices[labels.codes == code]).argmax()
            for code in np.unique(labels.codes)
        }
        middle = modal_class.get(NEUTRAL, modal_class.get(MIXED, UNUSABLE))
        # Each sentiment's commonest class; the last entry, for UNUSABLE, is the commonest of all.
        # Pickles store this attribute by name, so it cannot be renamed.
        self._meant = np.array(
            [
                *(modal_class.get(code, middle) for code in (POSITIVE, NEGATIVE, NEUTRAL, MIXED)),
                np.bincount(class_indices).argmax(),
            ]
        )
        return self

    def _predict_indices(self, X: Any) -> tuple[Array, Array]:
        """Each text's index in `classes_`, and its score."""
        check_is_fitted(self)
        sentiments, scores, _, _ = predictions_of(self.model_.score(text_list(X), self.mode, self.threads))
        by_sign = self._meant[np.where(scores > 0, POSITIVE, NEGATIVE)]
        return np.where(self._meant[sentiments] == UNUSABLE, by_sign, self._meant[sentiments]), scores

    def predict(self, X: Any) -> Array:
        class_indices, _ = self._predict_indices(X)
        return self.classes_[class_indices]

    @available_if(_has_two_classes)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """(texts, 2). The probability of neutral and of mixed is shared out evenly."""
        class_indices, scores = self._predict_indices(X)
        probabilities = 0.5 + np.where(class_indices, 0.5, -0.5) * np.maximum(np.abs(scores), 1e-9)
        return np.column_stack([1 - probabilities, probabilities])
