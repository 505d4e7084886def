import itertools
import math

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import norm
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import SVC, LinearSVC

from tenor.cascade.gate import is_rejected
from tenor.estimators import BagOfWords, DiffPosNeg, TwoStageClassifier, WekaNaiveBayes, WekaSVM, weka
from tenor.estimators.reject_thresholds import tune_thresholds
from tests.toy_reviews import toy_reviews

TEXTS, LABELS = toy_reviews(200)


@pytest.mark.parametrize(
    ("text", "difference"),
    [
        ("GREAT cast, lovely music, dull story", 1),
        ("It isn’t good", -1),
        ("Not a big surprise that it is good", 1),
        ("No, good", 1),
        ("not without charm", 1),
        ("a well-behaved two-faced dog", 0),
        ("top-notch", 1),
        ("It makes less noise", 1),
        ("too bright and too long", -2),
        ("It uses so much ink", -1),
        ("It saves water", 1),
        ("It produces fumes", -1),
        ("The cast is great but look at the story", 0),
        ("It is not only great but also long", 1),
        ("", 0),
    ],
)
def test_diff_pos_neg(text, difference):
    assert DiffPosNeg().transform(["not", text, "- notch"])[1, 0] == difference


def test_bag_of_words_follows_the_formula():
    model = BagOfWords().fit(["a a a b b", "a d", "e e b a"], [0, 1, 1])
    rare, common = math.log(3), math.log(1.5)
    lengths = [math.log(3) * common, math.log(2) * rare, math.hypot(math.log(3) * rare, math.log(2) * common)]
    expected = {"a": 0, "b": math.log(2) * common, "d": math.log(4) * rare, "e": 0}
    scale = np.mean(lengths) / math.hypot(*expected.values())
    found = dict(zip(model.words_, model.transform(["B d d d a new"]).toarray()[0], strict=True))
    assert found == pytest.approx({word: value * scale for word, value in expected.items()})


def test_the_vocabulary_is_each_label_s_commonest_words():
    model = BagOfWords(words_per_class=2).fit(["a a a b b c", "a a a d d c"], [0, 1])
    assert sorted(model.words_) == ["a", "b", "d"]


def numbers():
    random = np.random.default_rng(0)
    labels = np.arange(80) % 3 == 0
    values = np.column_stack(
        [
            random.normal(labels, 1) * 50 + 7,
            random.poisson(0.3 + labels),
            np.full(80, 2),
            labels * random.integers(2, size=80),
        ]
    )
    return values[:60], labels[:60], values[60:] * 1.3


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_weka_naive_bayes_equals_its_definition(form, monkeypatch):
    monkeypatch.setattr(weka, "_CELLS_AT_ONCE", 100)
    values, labels, new = numbers()
    joint = np.tile([(sum(labels == label) + 1) / 62 for label in (0, 1)], (20, 1))
    for (old, fresh), label in itertools.product(zip(values.T, new.T, strict=True), (0, 1)):
        step = np.ptp(old) / (len(set(old)) - 1) if np.ptp(old) else 0.01
        own, fresh = step * np.rint(old[labels == label] / step), step * np.rint(fresh / step)
        curve = norm(own.mean(), max(own.std(), step / 6))
        joint[:, label] *= np.maximum(
            (curve.cdf(fresh + step / 2) - curve.cdf(fresh - step / 2)) / step, 1e-75
        )
    found = WekaNaiveBayes().fit(form(values), labels).predict_proba(form(new))
    np.testing.assert_allclose(found, joint / joint.sum(axis=1, keepdims=True), atol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("gram_rows", [0, 5000])
def test_weka_svm_equals_min_max_scaling_and_svc(form, gram_rows, monkeypatch):
    monkeypatch.setattr(weka, "_MAX_GRAM_ROWS", gram_rows)
    values, labels, new = numbers()
    expected = make_pipeline(MinMaxScaler(), SVC(kernel="linear")).fit(values, labels).decision_function(new)
    np.testing.assert_allclose(
        WekaSVM().fit(form(values), labels).decision_function(form(new)), expected, atol=0.02
    )


def test_the_reject_rule_goes_by_the_predicted_side():
    assert is_rejected(np.array([0.75, 0.74, 0.5, 0.2, 0.1]), 0.75, 0.85).tolist() == [
        False,
        True,
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("seed", range(5))
def test_tuned_thresholds_beat_every_other_pair(seed):
    random = np.random.default_rng(seed)
    positive = random.random(100)
    first, second = random.random(100) < np.maximum(positive, 1 - positive), random.random(100) < 0.8

    def merit(thresholds):
        rejected = is_rejected(positive, *thresholds)
        return np.where(rejected, second, first).sum(), -rejected.sum()

    assert merit(tune_thresholds(positive, first, second, standard_errors=0)) == max(
        map(merit, itertools.product(np.arange(50, 101) / 100, repeat=2))
    )


def test_tuning_ignores_a_gain_that_could_be_luck():
    positive = np.array([0.95] * 5 + [0.7] * 9)
    first, second = np.arange(14) < 10, np.arange(14) // 5 != 1
    assert tune_thresholds(positive, first, second, standard_errors=0)[0] == 0.7
    assert tune_thresholds(positive, first, second)[0] == 0.95


def test_only_rejected_texts_get_second_stage_features():
    seen = []
    spy = make_pipeline(FunctionTransformer(lambda texts: (seen.extend(texts), texts)[1]), BagOfWords())
    model = TwoStageClassifier(second_features=spy, thresholds=(0.95, 0.95)).fit(TEXTS, LABELS)
    seen.clear()
    labels, stages = model.predict_with_stage(
        ["Great, superb, lovely", "It is a story", "Awful, poor, boring"]
    )
    assert stages.tolist() == ["first", "second", "first"]
    assert (labels[0], labels[2], seen) == (1, 0, ["It is a story"])


def test_thresholds_are_tuned_on_rows_that_neither_stage_learned():
    assert TwoStageClassifier(development=0.25).fit(TEXTS, LABELS).second_rows_ == 150
    # The lexicon is wrong about this text, and the bag of words can learn it.
    texts, labels = [*TEXTS, *["The sequel is great"] * 20], [*LABELS, *[0] * 20]
    model = TwoStageClassifier().fit(texts, labels, aside=(["The sequel is great", TEXTS[1]], [0, 1]))
    assert model.second_rows_ == 220
    assert model.predict_with_stage(["The sequel is great"])[1].tolist() == ["second"]


def test_with_less_data_the_second_stage_learns_from_rejected_rows():
    texts, labels = [*TEXTS[20:], *["A story", "A cast"] * 5], [*LABELS[20:], *[0, 1] * 5]
    model = TwoStageClassifier(thresholds=(0.99, 0.99), first_share=0.1).fit(
        texts, labels, aside=(TEXTS[:20], LABELS[:20])
    )
    assert model.second_rows_ == 10
    assert model.predict(["A story", "A cast"]).tolist() == [0, 1]


@pytest.mark.parametrize(
    "stages",
    [
        {"first": LogisticRegression(), "second": LinearSVC()},
        {"first": LinearSVC()},
        {
            "first": make_pipeline(TfidfVectorizer(), LogisticRegression()),
            "second": make_pipeline(TfidfVectorizer(), SVC()),
        },
        {"second": LogisticRegression(), "second_features": TfidfVectorizer()},
    ],
)
def test_either_stage_can_be_any_classifier(stages):
    assert (
        TwoStageClassifier(**stages, thresholds=(0.85, 0.85)).fit(TEXTS, LABELS).score(*toy_reviews(60, 1))
        >= 0.95
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"thresholds": (2, 0.5)}, "from 0 to 1"),
        ({"first_share": 0.1}, "needs thresholds"),
        ({"first_share": 0.1, "thresholds": (0, 0)}, "rejects 0 rows"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        TwoStageClassifier(**options).fit(TEXTS, LABELS)
