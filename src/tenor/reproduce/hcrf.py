"""Tables 1 to 3 and figure 1 of Sadamitsu et al., and their future work."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from tenor._utils.arrays import Array
from tenor.estimators import HCRFClassifier, SentenceHMMClassifier
from tenor.estimators.documents import count_matrix, frequent_words, read_words
from tenor.reproduce import published
from tenor.reproduce.fast_stage import fast_stage_predictions
from tenor.reproduce.folds import Experiment, Fold, table

_ADAGRAD = {"optimizer": "adagrad", "learning_rate": 0.03, "epochs": 20}
_MULTIPLE_REVERSALS = "several reversals in a sentence"
_FUTURE_WORK: dict[str, dict[str, Any]] = {
    "likelihood loss": {"loss": "likelihood"},
    "AdaGrad, 20 epochs": _ADAGRAD,
    "better initial values": {"init": "prior"},
    "better initial values, untrained": {"init": "prior", "epochs": 0},
    "three states": {"n_states": 3},
    "five states": {"n_states": 5},
    _MULTIPLE_REVERSALS: {"multiple_reversals": True},
}
_STATES, _QUICK_STATES, _QUICK_EPOCHS = (1, 2, 3, 5, 10, 15, 20, 30), (1, 2, 5), 20
_MIN_DF = 20


class Curve(NamedTuple):
    """Figure 1."""

    states: tuple[int, ...]
    accuracy: list[float]
    true_perplexity: list[float]
    wrong_perplexity: list[float]


def _hcrf(run: Experiment, options: dict[str, Any]) -> HCRFClassifier:
    defaults: dict[str, Any] = {"epochs": _QUICK_EPOCHS} if run.quick else {}
    return HCRFClassifier(**(defaults | options))


def _baselines(run: Experiment, fold: Fold) -> dict[str, Array]:
    (texts, labels), test_texts = run.rows(fold.training), run.data.texts[fold.test]
    train_words, test_words = read_words(list(texts)), read_words(list(test_texts))
    vocabulary = frequent_words(train_words, len(texts), _MIN_DF)
    train_features = count_matrix(train_words.texts, len(texts), train_words.hashes, vocabulary).sign()
    test_features = count_matrix(test_words.texts, len(test_texts), test_words.hashes, vocabulary).sign()
    # SVMlight's default C. Scaling the intercept leaves it nearly free, as it is there.
    svm = LinearSVC(
        loss="hinge",
        C=np.sqrt(train_features.getnnz(axis=1)).mean() ** -2,
        intercept_scaling=10,
        max_iter=100_000,
        random_state=0,
    )
    return {
        "Naive Bayes": MultinomialNB().fit(train_features, labels).predict(test_features),
        "SVM": svm.fit(train_features, labels).predict(test_features),
        "fast": fast_stage_predictions(texts, labels, test_texts),
    }


def _hidden_crf(run: Experiment, options: dict[str, Any], fold: Fold) -> dict[str, Any]:
    started = time.thread_time()
    model = _hcrf(run, options).fit(*run.rows(fold.training))
    return {"seconds": time.thread_time() - started, "predictions": model.predict(run.data.texts[fold.test])}


def _hmm(run: Experiment, states: int, fold: Fold) -> dict[str, Array]:
    model = SentenceHMMClassifier(states).fit(*run.rows(fold.training))
    texts, labels = run.rows(fold.test)
    log_likelihoods, words = model.log_likelihood(texts)
    rows = np.arange(len(labels))
    return {
        "predictions": model.predict(texts),
        "right": log_likelihoods[rows, labels],
        "wrong": log_likelihoods[rows, 1 - labels],
        "words": words,
    }


def _figure(run: Experiment) -> tuple[Curve, str]:
    states = _QUICK_STATES if run.quick else _STATES
    results = [run.pooled(f"HMM, {count} states", _hmm, count) for count in states]
    true_perplexities, wrong_perplexities = (
        [float(np.exp(-result[side].sum() / result["words"].sum())) for result in results]
        for side in ("right", "wrong")
    )
    curve = Curve(
        states,
        [100 * float((result["predictions"] == run.test_labels).mean()) for result in results],
        true_perplexities,
        wrong_perplexities,
    )
    rows = (
        [count, run.accuracy(result["predictions"]), f"{under_true:.1f}", f"{under_wrong:.1f}"]
        for count, result, under_true, under_wrong in zip(
            states, results, true_perplexities, wrong_perplexities, strict=True
        )
    )
    return curve, table(
        "Figure 1: sentence HMMs", ["states", "accuracy", "perplexity, right label", "wrong label"], rows
    )


def _transition_rows(model: HCRFClassifier) -> Iterator[list[str]]:
    fitted_weights = model.transition_table()
    for (label, target), paper in published.TRANSITIONS.items():
        weights = (fitted_weights[label, source, target] for source in ("start", "non-reversal", "reversal"))
        yield [
            label,
            target,
            *(f"{printed:+.2f} / {fitted:+.2f}" for printed, fitted in zip(paper, weights, strict=True)),
        ]


def _as_code(words: list[str]) -> str:
    return ", ".join(f"`{re.sub('[`|]', '?', word)}`" for word in words)


def _review_rows(reviews: Sequence[str], models: dict[str, HCRFClassifier]) -> Iterator[list[object]]:
    for number, review in enumerate(reviews, 1):
        for name, model in models.items():
            reversals = ", ".join(f"{step.probability:.2f}" for step in model.reversals(review))
            yield [number, name, f"{model.predict_proba([review])[0, 1]:.2f}", reversals]


def reproduce_hcrf(run: Experiment, reviews: Sequence[str]) -> tuple[str, Curve]:
    """The report, as Markdown, and the figure's data. `reviews` are texts to show reversals for."""
    predictions = run.pooled("Baselines", _baselines)
    variants: dict[str, dict[str, Any]] = {"HCRF": {}, "HCRF, initial values": {"epochs": 0}} | _FUTURE_WORK
    results = {name: run.pooled(name, _hidden_crf, options) for name, options in variants.items()}
    predictions |= {name: result["predictions"] for name, result in results.items()}
    curve, figure = _figure(run)
    run.status = "Training on every review", None
    names = np.array(["negative", "positive"])[run.data.labels]
    models = {
        name: _hcrf(run, variants[name]).fit(run.data.texts, names)
        for name in ("HCRF", "AdaGrad, 20 epochs", _MULTIPLE_REVERSALS)
    }
    words = models["HCRF"].characteristic_words(10)

    def against_hcrf(name: str) -> list[str]:
        return [
            run.accuracy(predictions[name]),
            "" if name == "HCRF" else run.gain(predictions[name], predictions["HCRF"]),
        ]

    sections = [
        run.preamble(),
        table(
            "Table 1: accuracy",
            ["model", "published", "ours", "minus our HCRF"],
            [
                *(
                    [name, f"{value:.2f}", *against_hcrf(name)]
                    for name, value in published.HCRF_ACCURACY.items()
                ),
                ["**tenor's fast stage, on the same folds**", "", *against_hcrf("fast")],
            ],
        ),
        table(
            "Table 2: transition weights, published / ours",
            ["review", "to", "from the start", "from non-reversal", "from reversal"],
            _transition_rows(models["HCRF"]),
        ),
        table(
            "Table 3: characteristic words",
            ["", "published", "our top ten"],
            ([name, _as_code(paper), _as_code(words[name])] for name, paper in published.WORDS.items()),
        ),
        figure,
        table(
            "The paper's future work",
            ["change", "accuracy", "minus our HCRF", "CPU seconds to train all folds"],
            (
                [name, *against_hcrf(name), f"{results[name]['seconds'].sum():.0f}"]
                for name in ("HCRF", *_FUTURE_WORK)
            ),
        ),
    ]
    if reviews:
        header = ["review", "model", "P(positive)", "P(reversal) of each sentence, or clause"]
        sections.append(table("Reversals in the given reviews", header, _review_rows(reviews, models)))
    return "\n".join(sections), curve
