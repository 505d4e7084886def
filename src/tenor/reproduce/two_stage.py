"""Tables 1 to 4 of Nguyen et al., and their cost model against the clock."""

import copy
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_union
from sklearn.preprocessing import FunctionTransformer

from tenor._utils.arrays import Array
from tenor.cascade.gate import is_rejected
from tenor.estimators import BagOfWords, DiffPosNeg, LDATopics, TwoStageClassifier, WekaNaiveBayes, WekaSVM
from tenor.estimators.reject_thresholds import tune_thresholds
from tenor.reproduce import published
from tenor.reproduce.fast_stage import fast_stage_answers
from tenor.reproduce.folds import Experiment, Fold, table
from tenor.reproduce.inputs import random_folds
from tenor.reproduce.topic_cache import fit_cached

# The paper's 3,000 sweeps for the topics that it goes on to use. The others have all but settled by 1,000.
_SWEEPS = {20: 1000, 30: 1000, 40: 1000, 50: 3000, 60: 1000}
_QUICK_SWEEPS, _QUICK_TEXTS = 20, 1000
_RANDOM_SPLITS = 4
_ALL = ("DiffPosNeg", "BoW", "LDA 50")

# Transformers by name. Those that learn nothing from the folds are computed once and then looked up.
Features = dict[str, Any]


def _remembered(texts: Array, values: Array) -> FunctionTransformer:
    rows = dict(zip(texts, values, strict=True))
    return FunctionTransformer(lambda wanted: np.array([rows[text] for text in wanted]))


def _topic_models(run: Experiment, unlabelled: list[str], cache: Path) -> dict[str, LDATopics]:
    def report(topics: LDATopics, done: int) -> None:
        run.doing = f"Sampling {topics.n_topics} topics", done / topics.sweeps

    models, texts = {}, unlabelled[:_QUICK_TEXTS] if run.quick else unlabelled
    for count, sweeps in _SWEEPS.items():
        topics = LDATopics(count, sweeps=_QUICK_SWEEPS if run.quick else sweeps, threads=run.threads)
        report(topics, 0)
        models[f"LDA {count}"] = fit_cached(topics, texts, cache, partial(report, topics))
    return models


def _single_stages(run: Experiment, features: Features, fold: Fold) -> dict[Any, Array]:
    texts, labels = run.rows(fold.training)
    fitted = features | {"BoW": BagOfWords().fit(texts, labels)}
    columns = {
        name: sparse.csr_matrix(transformer.transform(run.data.texts)) for name, transformer in fitted.items()
    }
    answers: dict[Any, Array] = {"fast": fast_stage_answers(texts, labels, run.data.texts[fold.test])}
    for names in published.FEATURES:
        values = sparse.hstack([columns[name] for name in names], "csr")
        for kind in (WekaNaiveBayes, WekaSVM):
            answers[names, kind] = kind().fit(values[fold.training], labels).predict(values[fold.test])
    return answers


def _both_stages(
    run: Experiment, features: Features, names: tuple[str, ...], thresholds: Any, fold: Fold
) -> dict[str, Any]:
    """Without thresholds, section 3.3; with them, section 3.4. Both stages answer every test row."""
    model = TwoStageClassifier(
        first_features=features["DiffPosNeg"],
        second_features=make_union(*(features[name] for name in names)),
        thresholds=thresholds,
        first_share=thresholds and 1 / 9,
    ).fit(*run.rows(fold.rest), aside=run.rows(fold.following))
    texts = run.data.texts[fold.test]
    return {
        "positive": model.first_.predict_proba(texts)[:, 1],
        "second": model.second_.predict(texts),
        "rejected": model.predict_with_stage(texts)[1] == "second",
        "rejected in training": is_rejected(
            model.first_.predict_proba(run.data.texts[fold.rest])[:, 1], *model.thresholds_
        ),
        "training labels": run.data.labels[fold.rest],
        "thresholds": [model.thresholds_],
    }


def _answers(found: dict[str, Array], passed_on: Array) -> Array:
    return np.where(passed_on, found["second"], found["positive"] >= 0.5)


def _pair(first: float, second: float, digits: int) -> str:
    return f"{first:.{digits}f}, {second:.{digits}f}"


def _rates(passed_on: Array, labels: Array) -> str:
    """By true label, as the paper counts them."""
    return _pair(passed_on[labels == 1].mean(), passed_on[labels == 0].mean(), 3)


def _reject_rows(run: Experiment, found: dict[str, Array]) -> Iterator[list[object]]:
    positive, truth = found["positive"], run.truth
    on_test = tune_thresholds(positive, (positive >= 0.5) == truth, found["second"] == truth, caution=0)
    ours = [
        (found["thresholds"].mean(axis=0), found["rejected"]),
        (on_test, is_rejected(positive, *on_test)),
        ((1, 1), np.ones(len(truth), bool)),
    ]
    for (name, paper), (thresholds, passed_on) in zip(published.REJECT.items(), ours, strict=True):
        yield [
            name,
            "published",
            _pair(*paper[:2], 2),
            _pair(*paper[2:4], 3),
            "{} / {}".format(*paper[4:6]),
            "{} / {}".format(*paper[6:8]),
            f"{paper[8]:.2f}",
        ]
        answers = _answers(found, passed_on)
        counts = (
            f"{(side & (answers == truth)).sum()} / {(side & (answers != truth)).sum()}"
            for side in (~passed_on, passed_on)
        )
        yield [
            "",
            "ours",
            _pair(thresholds[0], thresholds[1], 2),
            _rates(passed_on, truth),
            *counts,
            run.accuracy(answers),
        ]


def _less_data(run: Experiment, features: Features, number: int, names: tuple[str, ...]) -> str:
    rows = []
    for paper in published.LESS_DATA[names][-1:] if run.quick else published.LESS_DATA[names]:
        thresholds = _pair(*paper[:2], 2)
        found = run.pooled(
            f"Table {number}, thresholds {thresholds}", _both_stages, features, names, paper[:2]
        )
        rates = (
            _rates(found["rejected in training"], found["training labels"]),
            _rates(found["rejected"], run.truth),
        )
        rows.append(
            [
                thresholds,
                "published",
                _pair(*paper[2:4], 3),
                _pair(*paper[4:6], 3),
                f"{paper[6]:.2f}",
                f"{paper[7]:.2f}",
            ]
        )
        rows.append(
            [
                "",
                "ours",
                *rates,
                run.accuracy(found["second"]),
                run.accuracy(_answers(found, found["rejected"])),
            ]
        )
    header = [
        "τ1, τ2",
        "",
        "rejected in training: pos, neg",
        "rejected in testing",
        "SVM alone",
        "two stages",
    ]
    section = table(f"Table {number}: less training data, with {' + '.join(names)}", header, rows)
    if names == _ALL:
        local_probs = f"{run.accuracy(found['positive'] >= 0.5)}; published {published.ONE_FOLD_NAIVE_BAYES}"
        section += f"\nNaive Bayes alone, trained on one fold: {local_probs}.\n"
    return section


def _other_protocols(run: Experiment, features: Features, fold: Fold) -> dict[str, Array]:
    texts, labels = run.rows(fold.training)
    others = [features[name].transform(run.data.texts) for name in _ALL if name != "BoW"]
    own = BagOfWords().fit(texts, labels).transform(run.data.texts)
    answers = {
        "no floor": GaussianNB().fit(own[fold.training].toarray(), labels).predict(own[fold.test].toarray())
    }
    for name, words in (("own", own), ("leaked", features["leaked"])):
        values = sparse.hstack([words, *others], "csr")
        answers[name] = WekaSVM().fit(values[fold.training], labels).predict(values[fold.test])
    return answers


def _gaps(run: Experiment, features: Features) -> str:
    """The paper draws its folds at random, and seems to fit its bag of words to every review."""
    features = features | {"leaked": BagOfWords().fit_transform(run.data.texts, run.data.labels)}
    data, rows = run.data, []
    for seed in [None, *range(0 if run.quick else _RANDOM_SPLITS)]:
        run.data = data if seed is None else data._replace(folds=random_folds(data.labels, seed))
        name = "as above" if seed is None else f"random, seed {seed}"
        found = run.pooled(f"Other protocols: {name}", _other_protocols, features)
        rows.append([name, *(run.accuracy(found[key]) for key in ("own", "leaked", "no floor"))])
    run.data = data
    header = ["folds", "SVM, all features", "the same, with BoW fitted to all reviews", "`GaussianNB`, BoW"]
    return table("What the protocol changes", header, rows)


def _costs(run: Experiment, topics: LDATopics) -> str:
    run.doing, fold = ("Timing both stages", None), run.folds[0]
    one_thread = FrozenEstimator(copy.copy(topics).set_params(threads=1))
    model = TwoStageClassifier(topics=one_thread).fit(*run.rows(fold.rest), aside=run.rows(fold.following))
    texts = run.data.texts[np.append(fold.test, fold.following)]

    def milliseconds(predict: Any) -> float:
        return (
            1000
            * min(timeit.repeat(partial(predict, texts), number=1, repeat=1 if run.quick else 5))
            / len(texts)
        )

    first, second, rows = milliseconds(model.first_.predict_proba), milliseconds(model.second_.predict), []
    for model.thresholds_ in [(0.5, 0.5), (0.6, 0.6), (0.72, 0.65), (0.79, 0.81), (1.0, 1.0)]:
        rate = (model.predict_with_stage(texts)[1] == "second").mean()
        rows.append(
            [
                _pair(*model.thresholds_, 2),
                f"{rate:.3f}",
                f"{first + rate * second:.2f}",
                f"{milliseconds(model.predict):.2f}",
            ]
        )
    title = f"The cost model, on one thread: Γ1 = {first:.2f} ms and Γ2 = {second:.2f} ms a review"
    return table(title, ["τ1, τ2", "reject rate", "Γ1 + rate × Γ2, ms", "measured, ms"], rows)


def reproduce_two_stage(run: Experiment, unlabelled: list[str], cache: Path) -> str:
    """The report, as Markdown."""
    topics, texts = _topic_models(run, unlabelled, cache), run.data.texts
    run.doing = "Inferring topics", None
    features = {
        name: _remembered(texts, model.transform(texts))
        for name, model in (topics | {"DiffPosNeg": DiffPosNeg()}).items()
    }
    features["BoW"] = BagOfWords()
    single = run.pooled("Table 1", _single_stages, features)
    found = run.pooled("Table 2", _both_stages, features, _ALL, None)
    two_stages, words_only = _answers(found, found["rejected"]), single[("BoW",), WekaSVM]
    sections = [
        run.preamble(),
        table(
            "Table 1: no reject option",
            ["features", "Naive Bayes, published", "ours", "SVM, published", "ours"],
            (
                [
                    " + ".join(names),
                    f"{bayes:.2f}",
                    run.accuracy(single[names, WekaNaiveBayes]),
                    f"{svm:.2f}",
                    run.accuracy(single[names, WekaSVM]),
                ]
                for names, (bayes, svm) in published.FEATURES.items()
            ),
        ),
        table(
            "Table 2: the reject option, trained on eight folds",
            [
                "thresholds",
                "",
                "τ1, τ2",
                "rejected: pos, neg",
                "Naive Bayes right / wrong",
                "SVM right / wrong",
                "accuracy",
            ],
            _reject_rows(run, found),
        ),
        table(
            "Table 2, continued: other systems",
            ["system", "accuracy"],
            [
                *(
                    [name + " (as quoted)", "; ".join(f"{value:.2f}" for value in values)]
                    for name, values in published.OTHER_SYSTEMS.items()
                ),
                ["**tenor's fast stage, trained on the same nine folds**", run.accuracy(single["fast"])],
            ],
        ),
        *(_less_data(run, features, number, names) for number, names in enumerate(published.LESS_DATA, 3)),
        table(
            "Differences on the same reviews",
            ["", "points"],
            [
                ["SVM with all features, less SVM with BoW", run.gain(single[_ALL, WekaSVM], words_only)],
                ["two stages, less SVM with BoW", run.gain(two_stages, words_only)],
                ["two stages, less their SVM alone", run.gain(two_stages, found["second"])],
                ["tenor's fast stage, less two stages", run.gain(single["fast"], two_stages)],
            ],
        ),
        _gaps(run, features),
        _costs(run, topics["LDA 50"]),
    ]
    return "\n".join(sections)
