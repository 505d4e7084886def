"""Accuracy beside two transformers and four lighter peers:  python -m benchmarks.accuracy"""

import json
import random
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

import tenor
from benchmarks import peers
from benchmarks.common import arguments, polar, print_table, record, texts_of
from recipes import corpora
from recipes.corpora import FOREIGN, REVIEWS, SHORT, UNSEEN, Row, read
from recipes.measures import balanced_accuracy
from tenor.evaluation.metrics import calibration, paired_gain, predictions_of
from tenor.stages.heads import NEUTRAL

GROUPS = {"reviews": REVIEWS, "short": SHORT, "unseen domains": UNSEEN}
MODES = ("auto", "fast", "careful")


def _balanced_training_rows(data: Path) -> list[Row]:
    """The rows that the bundled model trained on, with each corpus's rarer label repeated to match."""
    rows, generator = [], random.Random(0)
    for corpus in corpora.training_rows(data).values():
        sides = ([row for row in corpus if row["label"] == label] for label in ("positive", "negative"))
        minority, majority = sorted(sides, key=len)
        rows += majority + minority + generator.choices(minority, k=len(majority) - len(minority))
    return rows


def _tenor(mode: str, texts: list[str]) -> np.ndarray:
    return predictions_of(tenor.score(texts, mode)).scores


def _tested(data: Path, name: str) -> list[Row]:
    return polar(read(data, name) if name in UNSEEN else read(data, name, "test"))


def sampled(data: Path, name: str) -> list[Row]:
    """As many rows of each label as transformers can score in minutes."""
    rows, max_rows = _tested(data, name), 750 if name == UNSEEN[0] else 400 if name in UNSEEN else 250
    sides = ([row for row in rows if row["label"] == label] for label in ("positive", "negative"))
    return [row for side in sides for row in random.Random(0).sample(side, min(max_rows, len(side)))]


def compare(systems: dict[str, peers.Scorer], rows_of) -> dict[str, dict[str, float]]:
    table, means = [], {}
    for group, names in GROUPS.items():
        accuracies = []
        for name in names:
            rows = rows_of(name)
            accuracies.append([balanced_accuracy(rows, score(texts_of(rows))) for score in systems.values()])
            table.append([f"`{name}`", f"{len(rows):,}", *(f"{value:.1f}" for value in accuracies[-1])])
        means[group] = dict(zip(systems, np.mean(accuracies, axis=0).tolist(), strict=True))
        table.append([f"**{group}**", "", *(f"**{value:.1f}**" for value in means[group].values())])
    print_table(["test set", "rows", *systems], table)
    return means


def gain_on_unseen(data: Path, transformers: dict[str, peers.Scorer]) -> None:
    table = []
    for peer, score in transformers.items():
        gains = []
        for rows in (sampled(data, name) for name in UNSEEN):
            labels = np.array([int(row["label"] == "negative") for row in rows])
            gains.append(paired_gain(labels, score(texts_of(rows)), _tenor("auto", texts_of(rows))))
        mean_gain = 100 * np.mean([gain["value"] for gain in gains])
        half_width = 100 * np.linalg.norm([gain["high"] - gain["value"] for gain in gains]) / len(gains)
        table.append(
            [peer, f"{mean_gain:+.1f}", f"{mean_gain - half_width:+.1f} to {mean_gain + half_width:+.1f}"]
        )
    print_table(["unseen domains: tenor minus", "points", "paired 95% interval"], table)


def languages(data: Path) -> None:
    sets = {
        name: [text for text in texts_of(read(data, name, "test")) if len(text) >= 50] for name in FOREIGN
    }
    sets["English, pooled"] = [
        text for name in (*REVIEWS, *SHORT) for text in texts_of(read(data, name, "test"))
    ]
    counts = {
        name: tenor.score(texts)["sentiment_note"].to_pylist().count("unknown_language")
        for name, texts in sets.items()
    }
    print_table(
        ["test rows", "rows", "`unknown_language`"],
        ([name, f"{len(sets[name]):,}", f"{count / len(sets[name]):.2%}"] for name, count in counts.items()),
    )


def confidence(data: Path) -> None:
    rows, table = [row for name in REVIEWS for row in _tested(data, name)], []
    labels = np.array([row["label"] == "negative" for row in rows])
    for mode in MODES:
        sentiments, _, confidences, stages = predictions_of(tenor.score(texts_of(rows), mode))
        answered = sentiments >= 0
        error = calibration(confidences[answered], (sentiments == labels)[answered])["error"]
        table.append(
            [
                f"`{mode}`",
                f"{error:.3f}",
                f"{(sentiments[answered] >= NEUTRAL).mean():.1%}",
                f"{stages[answered].mean():.1%}",
            ]
        )
    print_table(
        ["mode", "calibration error", "called neutral or mixed", "answered by the careful stage"], table
    )


def hard_cases(path: Path) -> None:
    cases, kinds = [json.loads(line) for line in path.read_text("utf-8").splitlines()], defaultdict(list)
    for case, answer in zip(cases, tenor.score(texts_of(cases))["sentiment"].to_pylist(), strict=True):
        kinds[case["kind"]].append(answer == case["expect"])
    by_result = defaultdict(list)
    for kind, correct in sorted(kinds.items(), key=lambda item: (-np.mean(item[1]), item[0])):
        by_result[f"{sum(correct)} of {len(correct)}"].append(kind)
    total = sum(map(sum, kinds.values()))
    print_table(
        ["right", "kinds"],
        [
            *([result, ", ".join(names)] for result, names in by_result.items()),
            [f"**{total} of {len(cases)}**", f"**all: {total / len(cases):.1%}**"],
        ],
    )


if __name__ == "__main__":
    options = arguments("Measure accuracy on the test splits.", no_peers="measure tenor alone, in seconds")
    systems = {f"tenor, {mode}": partial(_tenor, mode) for mode in MODES}
    if not options.no_peers:
        training = _balanced_training_rows(options.data)
        systems |= {
            "TF-IDF + LinearSVC": peers.tfidf_svm(training),
            "fastText": peers.fasttext_scorer(training),
        }
        systems |= {"TextBlob": peers.textblob(), "VADER": peers.vader()}
    compare(systems, partial(_tested, options.data))
    if not options.no_peers:
        from benchmarks import transformer_peers

        transformers = {name: transformer_peers.scorer(name) for name in transformer_peers.TRANSFORMERS}
        record("accuracy", compare(systems | transformers, partial(sampled, options.data)))
        gain_on_unseen(options.data, transformers)
    languages(options.data)
    confidence(options.data)
    if (cases := options.data.parent / "cases" / "texts.jsonl").exists():
        hard_cases(cases)
