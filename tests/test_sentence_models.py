"""The HCRF and the HMM of Sadamitsu et al."""

import copy

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from tenor.estimators import HCRFClassifier, SentenceHMMClassifier, gpd
from tests.reference import path_scores
from tests.toy_reviews import BLAME, PRAISE, toy_reviews

TEXTS, LABELS = toy_reviews(400)
SENTENCES = ["the story is great great", "admittedly the lid is poor", "the cast is lovely"]
REVIEW = ". ".join(SENTENCES)


def rows_of(model, sentence):
    return [model.words_.tolist().index(word) for word in set(sentence.split())]


def equation_4(model):
    """Each label's log path sum for REVIEW, by enumeration."""
    sums = []
    for label in (0, 1):
        polarity = np.array([model.polarity_[rows_of(model, sentence)].sum(axis=0) for sentence in SENTENCES])
        roles = np.column_stack([polarity[:, label], polarity[:, 1 - label], polarity.mean(axis=1)])
        scores = roles[:, np.arange(model.n_states) % 3] + [
            model.reversal_[rows_of(model, sentence)].sum(axis=0) for sentence in SENTENCES
        ]
        sums.append(logsumexp(path_scores(scores, [0] * 3, model.transitions_[label])[1]))
    return np.array(sums)


@pytest.mark.parametrize("states", [2, 3, 5])
def test_the_hcrf_equals_equation_4(states):
    model = HCRFClassifier(n_states=states, epochs=5, learning_rate=0.05).fit(TEXTS, LABELS)
    assert model.decision_function([REVIEW])[0] == pytest.approx(np.diff(equation_4(model))[0])


def test_initial_values_are_naive_bayes_and_equation_9():
    model = HCRFClassifier(epochs=0, min_df=1).fit(["a b\na", "b c\nc\na"], [0, 1])
    order = np.argsort(model.words_)
    bayes = np.array([[3, 2, 1], [2, 2, 3]]) / [[6], [7]]
    counts = np.ones((2, 3))
    for label, words in [(0, [0, 1]), (0, [0]), (1, [1, 2]), (1, [2]), (1, [0])]:
        likelihoods = bayes[[label, 1 - label]][:, words].prod(axis=1, keepdims=True)
        counts[:, words] += likelihoods / likelihoods.sum()
    np.testing.assert_allclose(np.exp(model.polarity_[order].T), bayes)
    np.testing.assert_allclose(np.exp(model.reversal_[order].T), counts / counts.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(np.exp(model.transitions_), 0.5)


@pytest.mark.parametrize("likelihood", [False, True])
@pytest.mark.parametrize("states", [2, 3])
def test_a_gpd_step_follows_finite_differences(likelihood, states):
    model = HCRFClassifier(n_states=states, epochs=0).fit(TEXTS, LABELS)

    def loss(values):
        moved = copy.copy(model)
        by_word, transitions = np.split(values, [-model.transitions_.size])
        moved.polarity_, moved.reversal_ = np.hsplit(by_word.reshape(-1, 2 + states), [2])
        moved.transitions_ = transitions.reshape(model.transitions_.shape)
        error = 0.7 * np.diff(equation_4(moved))[0]
        return np.logaddexp(0, error) if likelihood else expit(error)

    steps = model._steps(model._words([REVIEW]))
    data = gpd.TrainingData(
        steps.counts.indices, steps.counts.indptr, steps.offsets, steps.links, np.array([0]), model._mixing
    )
    before = np.append(np.hstack([model.polarity_, model.reversal_]), model.transitions_)
    parameters = gpd.Parameters(before.copy(), *np.zeros((2, len(before))))
    found = gpd.descend(
        data,
        np.array([0]),
        3,
        gpd.GpdConfig(1.0, 0.7, likelihood, False),
        parameters,
        gpd.new_scratch(data, model.transitions_),
    )
    gradients = [(loss(before + step) - loss(before - step)) / 2e-5 for step in np.eye(len(before)) * 1e-5]
    assert found == pytest.approx(loss(before))
    assert np.abs(gradients).max() > 0.01
    np.testing.assert_allclose(before - parameters.values, gradients, atol=1e-7)


def test_the_weights_are_averaged_over_all_updates(monkeypatch):
    history, descend = [], gpd.descend

    def one_at_a_time(data, order, updates, config, parameters, scratch):
        for position in range(len(order)):
            descend(data, order[position : position + 1], updates + position, config, parameters, scratch)
            history.append(parameters.values.copy())
        return 0.0

    monkeypatch.setattr(gpd, "descend", one_at_a_time)
    model = HCRFClassifier(epochs=2, learning_rate=0.1, min_df=1).fit(TEXTS[:20], LABELS[:20])
    np.testing.assert_allclose(
        np.append(np.hstack([model.polarity_, model.reversal_]), model.transitions_), np.mean(history, axis=0)
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"loss": "likelihood"}, {"optimizer": "adagrad"}, {"n_states": 4}, {"multiple_reversals": True}],
)
def test_training_finds_the_reversed_sentence(options):
    model = HCRFClassifier(epochs=50, learning_rate=0.05, **options).fit(
        TEXTS, np.array(["bad", "good"])[LABELS]
    )
    assert model.loss_curve_[-1] < model.loss_curve_[0]
    found = model.reversals(REVIEW)
    assert [step.text.rstrip(".") for step in found] == SENTENCES
    assert [step.probability > 0.5 for step in found] == [False, True, False]
    words = model.characteristic_words(3)
    assert set(words["good"]) <= set(PRAISE) and set(words["bad"]) <= set(BLAME)
    assert words["reversal"][0] == "admittedly"
    assert model.transition_table()["good", "start", "reversal"] == model.transitions_[1, 0, -1, 1]
    assert model.reversals("") == []


def test_multiple_reversals_sees_clauses_and_negation():
    texts = [*TEXTS, *["It is not great.", "It is not poor."] * 30]
    model = HCRFClassifier(multiple_reversals=True, init="prior", epochs=5).fit(
        texts, [*LABELS, *[0, 1] * 30]
    )
    assert {"not great", "great"} <= set(model.words_)
    assert model.predict(["not great", "not poor"]).tolist() == [0, 1]
    assert [step.text for step in model.reversals("Not great but lovely.")] == ["Not great", "but lovely."]


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="loss must be 'mce' or 'likelihood'"):
        HCRFClassifier(loss="hinge").fit(TEXTS, LABELS)
    with pytest.raises(ValueError, match="Lower min_df"):
        HCRFClassifier().fit(TEXTS[:4], LABELS[:4])


def test_an_hmm_with_one_state_is_naive_bayes():
    bayes = make_pipeline(CountVectorizer(), MultinomialNB(alpha=0.1)).fit(TEXTS[1:], LABELS[1:])
    model = SentenceHMMClassifier(1).fit(TEXTS[1:], LABELS[1:])
    np.testing.assert_allclose(model.predict_proba([REVIEW, ""]), bayes.predict_proba([REVIEW, ""]))


def test_the_hmm_equals_equation_1_and_em_improves_it():
    model = SentenceHMMClassifier(3).fit(TEXTS, LABELS)
    counts = model._steps([REVIEW]).counts.toarray()
    expected = [
        logsumexp(path_scores(counts @ model.emissions_[label], [0] * 3, model.transitions_[label][None])[1])
        for label in (0, 1)
    ]
    logs, words = model.log_likelihood([REVIEW])
    assert (logs[0], words[0]) == (pytest.approx(expected), 14)
    np.testing.assert_allclose(np.exp(model.emissions_).sum(axis=1), 1)
    np.testing.assert_allclose(np.exp(model.transitions_).sum(axis=2), 1)
    for history in model.log_likelihoods_:
        assert np.diff(history).min() > -1e-4 and history[-1] > history[0] + 0.01
