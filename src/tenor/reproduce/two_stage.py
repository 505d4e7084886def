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
from tenor.reproduce.fast_stage import fast_stage_predictions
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


def _precomputed(texts: Array, values: Array) -> FunctionTransformer:
    rows = dict(zip(texts, values, strict=True))
    return FunctionTransformer(lambda wanted: np.array([rows[text] for text in wanted]))


def _topic_models(run: Experiment, unlabelled: list[str], cache: Path) -> dict[str, LDATopics]:
    def report(topics: LDATopics, done: int) -> None:
        run.status = f"Sampling {topics.n_topics} topics", done / topics.sweeps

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
    predictions: dict[Any, Array] = {"fast": fast_stage_predictions(texts, labels, run.data.texts[fold.test])}
    for names in published.FEATURES:
        values = sparse.hstack([columns[name] for name in names], "csr")
        for classifier in (WekaNaiveBayes, WekaSVM):
            predictions[names, classifier] = (
                classifier().fit(values[fold.training], labels).predict(values[fold.test])
            )
    return predictions


def _both_stages(
    run: Experiment, features: Features, names: tuple[str, ...], thresholds: Any, fold: Fold
) -> dict[str, Any]:
    """Without thresholds, section 3.3; with them, section 3.4. Both stages answer every test row."""
    model = TwoStageClassifier(
        first_features=features["DiffPosNeg"],
        second_features=make_union(*(features[name] for name in names)),
        thresholds=thresholds,
        first_share=1 / 9 if thresholds else None,
    ).fit(*run.rows(fold.rest), aside=run.rows(fold.following))
    texts = run.data.texts[fold.test]
    return {
        "p_positive": model.first_.predict_proba(texts)[:, 1],
        "second": model.second_.predict(texts),
        "rejected": model.predict_with_stage(texts)[1] == "second",
        "rejected in training": is_rejected(
            model.first_.predict_proba(run.data.texts[fold.rest])[:, 1], *model.thresholds_
        ),
        "training labels": run.data.labels[fold.rest],
        "thresholds": [model.thresholds_],
    }


def _combined_predictions(results: dict[str, Array], rejected: Array) -> Array:
    return np.where(rejected, results["second"], results["p_positive"] >= 0.5)


def _pair(first: float, second: float, digits: int) -> str:
    return f"{first:.{digits}f}, {second:.{digits}f}"


def _reject_rates(rejected: Array, labels: Array) -> str:
    """By true label, as the paper counts them."""
    return _pair(rejected[labels == 1].mean(), rejected[labels == 0].mean(), 3)


def _reject_rows(run: Experiment, results: dict[str, Array]) -> Iterator[list[object]]:
    p_positive, labels = results["p_positive"], run.test_labels
    on_test = tune_thresholds(
        p_positive, (p_positive >= 0.5) == labels, results["second"] == labels, standard_errors=0
    )
    operating_points = [
        (results["thresholds"].mean(axis=0), results["rejected"]),
        (on_test, is_rejected(p_positive, *on_test)),
        ((1, 1), np.ones(len(labels), bool)),
    ]
    for (name, paper), (thresholds, rejected) in zip(published.REJECT.items(), operating_points, strict=True):
        yield [
            name,
            "published",
            _pair(*paper.thresholds, 2),
            _pair(*paper.reject_rates, 3),
            "{} / {}".format(*paper.first_counts),
            "{} / {}".format(*paper.second_counts),
            f"{paper.accuracy:.2f}",
        ]
        predictions = _combined_predictions(results, rejected)
        counts = (
            f"{(side & (predictions == labels)).sum()} / {(side & (predictions != labels)).sum()}"
            for side in (~rejected, rejected)
        )
        yield [
            "",
            "ours",
            _pair(thresholds[0], thresholds[1], 2),
            _reject_rates(rejected, labels),
            *counts,
            run.accuracy(predictions),
        ]


def _less_data(run: Experiment, features: Features, number: int, names: tuple[str, ...]) -> str:
    rows = []
    for paper in published.LESS_DATA[names][-1:] if run.quick else published.LESS_DATA[names]:
        thresholds = _pair(*paper.thresholds, 2)
        results = run.pooled(
            f"Table {number}, thresholds {thresholds}", _both_stages, features, names, paper.thresholds
        )
        rates = (
            _reject_rates(results["rejected in training"], results["training labels"]),
            _reject_rates(results["rejected"], run.test_labels),
        )
        rows.append(
            [
                thresholds,
                "published",
                _pair(*paper.training_reject_rates, 3),
                _pair(*paper.test_reject_rates, 3),
                f"{paper.svm_accuracy:.2f}",
                f"{paper.accuracy:.2f}",
            ]
        )
        rows.append(
            [
                "",
                "ours",
                *rates,
                run.accuracy(results["second"]),
                run.accuracy(_combined_predictions(results, results["rejected"])),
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
        first_alone = (
            f"{run.accuracy(results['p_positive'] >= 0.5)}; published {published.ONE_FOLD_NAIVE_BAYES}"
        )
        section += f"\nNaive Bayes alone, trained on one fold: {first_alone}.\n"
    return section


def _other_protocols(run: Experiment, features: Features, fold: Fold) -> dict[str, Array]:
    texts, labels = run.rows(fold.training)
    other_features = [features[name].transform(run.data.texts) for name in _ALL if name != "BoW"]
    per_fold = BagOfWords().fit(texts, labels).transform(run.data.texts)
    predictions = {
        "no floor": GaussianNB()
        .fit(per_fold[fold.training].toarray(), labels)
        .predict(per_fold[fold.test].toarray())
    }
    for name, words in (("per fold", per_fold), ("leaked", features["leaked"])):
        values = sparse.hstack([words, *other_features], "csr")
        predictions[name] = WekaSVM().fit(values[fold.training], labels).predict(values[fold.test])
    return predictions


def _protocol_table(run: Experiment, features: Features) -> str:
    """The paper draws its folds at random, and seems to fit its bag of words to every review."""
    features = features | {"leaked": BagOfWords().fit_transform(run.data.texts, run.data.labels)}
    data, rows = run.data, []
    for seed in [None, *range(0 if run.quick else _RANDOM_SPLITS)]:
        run.data = data if seed is None else data._replace(folds=random_folds(data.labels, seed))
        name = "as above" if seed is None else f"random, seed {seed}"
        results = run.pooled(f"Other protocols: {name}", _other_protocols, features)
        rows.append([name, *(run.accuracy(results[key]) for key in ("per fold", "leaked", "no floor"))])
    run.data = data
    header = ["folds", "SVM, all features", "the same, with BoW fitted to all reviews", "`GaussianNB`, BoW"]
    return table("What the protocol changes", header, rows)


def _costs(run: Experiment, topics: LDATopics) -> str:
    run.status = "Timing both stages", None
    fold = run.folds[0]
    one_thread = FrozenEstimator(copy.copy(topics).set_params(threads=1))
    model = TwoStageClassifier(topics=one_thread).fit(*run.rows(fold.rest), aside=run.rows(fold.following))
    texts = run.data.texts[np.append(fold.test, fold.following)]

    def milliseconds(predict: Any) -> float:
        runs = timeit.repeat(partial(predict, texts), number=1, repeat=1 if run.quick else 5)
        return 1000 * min(runs) / len(texts)

    first, second = milliseconds(model.first_.predict_proba), milliseconds(model.second_.predict)
    rows = []
    for thresholds in [(0.5, 0.5), (0.6, 0.6), (0.72, 0.65), (0.79, 0.81), (1.0, 1.0)]:
        model.thresholds_ = thresholds
        rate = (model.predict_with_stage(texts)[1] == "second").mean()
        rows.append(
            [
                _pair(*thresholds, 2),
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
    run.status = "Inferring topics", None
    features = {
        name: _precomputed(texts, model.transform(texts))
        for name, model in (topics | {"DiffPosNeg": DiffPosNeg()}).items()
    }
    features["BoW"] = BagOfWords()
    single = run.pooled("Table 1", _single_stages, features)
    results = run.pooled("Table 2", _both_stages, features, _ALL, None)
    two_stages, words_only = _combined_predictions(results, results["rejected"]), single[("BoW",), WekaSVM]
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
            _reject_rows(run, results),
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
                ["SVM with all features, minus SVM with BoW", run.gain(single[_ALL, WekaSVM], words_only)],
                ["two stages, minus SVM with BoW", run.gain(two_stages, words_only)],
                ["two stages, minus their SVM alone", run.gain(two_stages, results["second"])],
                ["tenor's fast stage, minus two stages", run.gain(single["fast"], two_stages)],
            ],
        ),
        _protocol_table(run, features),
        _costs(run, topics["LDA 50"]),
    ]
    return "\n".join(sections)
