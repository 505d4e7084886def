"""What every estimator owes scikit-learn."""

import pickle

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tenor.estimators import (
    BagOfWords,
    HCRFClassifier,
    LDATopics,
    SentenceHMMClassifier,
    TwoStageClassifier,
    WekaNaiveBayes,
    WekaSVM,
)
from tests.toy_reviews import toy_reviews

TEXTS, LABELS = toy_reviews(200)
NEW_TEXTS, NEW_LABELS = toy_reviews(60, seed=1)
CLASSIFIERS = {
    "two stages": (TwoStageClassifier(), "thresholds", [None, (0.9, 0.9)]),
    "two stages with topics": (
        TwoStageClassifier(topics=LDATopics(3, sweeps=20)),
        "topics__n_topics",
        [2, 3],
    ),
    "hcrf": (HCRFClassifier(epochs=30), "n_states", [2, 3]),
    "hmm": (SentenceHMMClassifier(), "n_states", [1, 3]),
    "weka bayes": (make_pipeline(BagOfWords(), WekaNaiveBayes()), "bagofwords__words_per_class", [20, 50]),
    "weka svm": (make_pipeline(BagOfWords(), WekaSVM()), "wekasvm__C", [0.1, 1]),
}
each = pytest.mark.parametrize("name", CLASSIFIERS)


@each
@pytest.mark.parametrize("classes", [["bad", "good"], ["z", "a"], [False, True], [-1, 7]])
def test_any_two_labels(name, classes):
    model = clone(CLASSIFIERS[name][0]).fit(pd.Series(TEXTS), [classes[label] for label in LABELS])
    assert model.classes_.tolist() == sorted(classes)
    assert model.score(NEW_TEXTS, [classes[label] for label in NEW_LABELS]) >= 0.9


@each
def test_pipeline_grid_search_and_pickling(name):
    model, parameter, values = CLASSIFIERS[name]
    pipeline = Pipeline([("same", FunctionTransformer()), ("model", model)])
    search = GridSearchCV(pipeline, {f"model__{parameter}": values}, cv=2, error_score="raise").fit(
        TEXTS, LABELS
    )
    assert search.best_score_ >= 0.9
    assert (pickle.loads(pickle.dumps(search)).predict(NEW_TEXTS) == search.predict(NEW_TEXTS)).all()


@each
def test_a_row_depends_on_nothing_else(name):
    first, again = (clone(CLASSIFIERS[name][0]).fit(TEXTS, LABELS) for _ in range(2))
    texts = [*NEW_TEXTS[:8], "", None, "unheard words"]
    assert first.predict(texts).tolist() == [again.predict([text])[0] for text in texts]


@each
def test_mistakes_are_named(name):
    model = clone(CLASSIFIERS[name][0])
    with pytest.raises(NotFittedError):
        model.predict(TEXTS)
    with pytest.raises(ValueError, match=r"two labels.*\{1: 200\}"):
        model.fit(TEXTS, [1] * 200)
    with pytest.raises(ValueError, match="200 rows but 199 labels"):
        model.fit(TEXTS, LABELS[1:])
    with pytest.raises(ValueError, match="not one string"):
        model.fit(TEXTS, LABELS).predict("one text")
