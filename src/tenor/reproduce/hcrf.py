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
from tenor.reproduce.fast_stage import fast_stage_answers
from tenor.reproduce.folds import Experiment, Fold, table

_ADAGRAD = {"optimizer": "adagrad", "learning_rate": 0.03, "epochs": 20}
_SEVERAL = "several reversals in a sentence"
_FUTURE_WORK: dict[str, dict[str, Any]] = {
    "likelihood loss": {"loss": "likelihood"},
    "AdaGrad, 20 epochs": _ADAGRAD,
    "better initial values": {"init": "prior"},
    "better initial values, untrained": {"init": "prior", "epochs": 0},
    "three states": {"n_states": 3},
    "five states": {"n_states": 5},
    _SEVERAL: {"multiple_reversals": True},
}
_STATES, _QUICK_STATES, _QUICK_EPOCHS = (1, 2, 3, 5, 10, 15, 20, 30), (1, 2, 5), 20
_MIN_DF = 20


class Curve(NamedTuple):
    """Figure 1."""

    states: tuple[int, ...]
    accuracy: list[float]
    right_perplexity: list[float]
    wrong_perplexity: list[float]


def _hcrf(run: Experiment, options: dict[str, Any]) -> HCRFClassifier:
    return HCRFClassifier(**{"epochs": _QUICK_EPOCHS, **options} if run.quick else options)


def _baselines(run: Experiment, fold: Fold) -> dict[str, Array]:
    (texts, labels), new_texts = run.rows(fold.training), run.data.texts[fold.test]
    old, new = read_words(list(texts)), read_words(list(new_texts))
    vocabulary = frequent_words(old, len(texts), _MIN_DF)
    seen = count_matrix(old.texts, len(texts), old.hashes, vocabulary).sign()
    unseen = count_matrix(new.texts, len(new_texts), new.hashes, vocabulary).sign()
    # SVMlight's default C. Scaling the intercept leaves it nearly free, as it is there.
    machine = LinearSVC(
        loss="hinge",
        C=np.sqrt(seen.getnnz(axis=1)).mean() ** -2,
        intercept_scaling=10,
        max_iter=100_000,
        random_state=0,
    )
    return {
        "Naive Bayes": MultinomialNB().fit(seen, labels).predict(unseen),
        "SVM": machine.fit(seen, labels).predict(unseen),
        "fast": fast_stage_answers(texts, labels, new_texts),
    }


def _hidden_crf(run: Experiment, options: dict[str, Any], fold: Fold) -> dict[str, Any]:
    started = time.thread_time()
    model = _hcrf(run, options).fit(*run.rows(fold.training))
    return {"seconds": time.thread_time() - started, "answers": model.predict(run.data.texts[fold.test])}


def _hmm(run: Experiment, states: int, fold: Fold) -> dict[str, Array]:
    model, (texts, labels) = SentenceHMMClassifier(states).fit(*run.rows(fold.training)), run.rows(fold.test)
    logs, words = model.log_likelihood(texts)
    rows = np.arange(len(labels))
    return {
        "answers": model.predict(texts),
        "right": logs[rows, labels],
        "wrong": logs[rows, 1 - labels],
        "words": words,
    }


def _figure(run: Experiment) -> tuple[Curve, str]:
    states = _QUICK_STATES if run.quick else _STATES
    found = [run.pooled(f"HMM, {count} states", _hmm, count) for count in states]
    right, wrong = (
        [float(np.exp(-each[side].sum() / each["words"].sum())) for each in found]
        for side in ("right", "wrong")
    )
    curve = Curve(
        states, [100 * float((each["answers"] == run.truth).mean()) for each in found], right, wrong
    )
    rows = (
        [count, run.accuracy(each["answers"]), f"{own:.1f}", f"{other:.1f}"]
        for count, each, own, other in zip(states, found, right, wrong, strict=True)
    )
    return curve, table(
        "Figure 1: sentence HMMs", ["states", "accuracy", "perplexity, right label", "wrong label"], rows
    )


def _transition_rows(model: HCRFClassifier) -> Iterator[list[str]]:
    ours = model.transition_table()
    for (label, target), paper in published.TRANSITIONS.items():
        weights = (ours[label, source, target] for source in ("start", "non-reversal", "reversal"))
        yield [
            label,
            target,
            *(f"{theirs:+.2f} / {own:+.2f}" for theirs, own in zip(paper, weights, strict=True)),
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
    answers = run.pooled("Baselines", _baselines)
    variants: dict[str, dict[str, Any]] = {"HCRF": {}, "HCRF, initial values": {"epochs": 0}} | _FUTURE_WORK
    found = {name: run.pooled(name, _hidden_crf, options) for name, options in variants.items()}
    answers |= {name: each["answers"] for name, each in found.items()}
    curve, figure = _figure(run)
    run.doing = "Training on every review", None
    names = np.array(["negative", "positive"])[run.data.labels]
    models = {
        name: _hcrf(run, variants[name]).fit(run.data.texts, names)
        for name in ("HCRF", "AdaGrad, 20 epochs", _SEVERAL)
    }
    words = models["HCRF"].characteristic_words(10)

    def against_hcrf(name: str) -> list[str]:
        return [
            run.accuracy(answers[name]),
            "" if name == "HCRF" else run.gain(answers[name], answers["HCRF"]),
        ]

    sections = [
        run.preamble(),
        table(
            "Table 1: accuracy",
            ["model", "published", "ours", "less our HCRF"],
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
            ["change", "accuracy", "less our HCRF", "CPU seconds to train all folds"],
            (
                [name, *against_hcrf(name), f"{found[name]['seconds'].sum():.0f}"]
                for name in ("HCRF", *_FUTURE_WORK)
            ),
        ),
    ]
    if reviews:
        header = ["review", "model", "P(positive)", "P(reversal) of each sentence, or clause"]
        sections.append(table("Reversals in the given reviews", header, _review_rows(reviews, models)))
    return "\n".join(sections), curve
