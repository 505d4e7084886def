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
    rows, draw = [], random.Random(0)
    for corpus in corpora.training_rows(data).values():
        sides = ([row for row in corpus if row["label"] == label] for label in ("positive", "negative"))
        fewer, more = sorted(sides, key=len)
        rows += more + fewer + draw.choices(fewer, k=len(more) - len(fewer))
    return rows


def _tenor(mode: str, texts: list[str]) -> np.ndarray:
    return predictions_of(tenor.score(texts, mode)).scores


def _tested(data: Path, name: str) -> list[Row]:
    return polar(read(data, name) if name in UNSEEN else read(data, name, "test"))


def sampled(data: Path, name: str) -> list[Row]:
    """As many rows of each label as transformers can score in minutes."""
    rows, most = _tested(data, name), 750 if name == UNSEEN[0] else 400 if name in UNSEEN else 250
    sides = ([row for row in rows if row["label"] == label] for label in ("positive", "negative"))
    return [row for side in sides for row in random.Random(0).sample(side, min(most, len(side)))]


def compare(systems: dict[str, peers.Scorer], rows_of) -> dict[str, dict[str, float]]:
    table, means = [], {}
    for group, names in GROUPS.items():
        found = []
        for name in names:
            rows = rows_of(name)
            found.append([balanced_accuracy(rows, score(texts_of(rows))) for score in systems.values()])
            table.append([f"`{name}`", f"{len(rows):,}", *(f"{value:.1f}" for value in found[-1])])
        means[group] = dict(zip(systems, np.mean(found, axis=0).tolist(), strict=True))
        table.append([f"**{group}**", "", *(f"**{value:.1f}**" for value in means[group].values())])
    print_table(["test set", "rows", *systems], table)
    return means


def lead_on_unseen(data: Path, rivals: dict[str, peers.Scorer]) -> None:
    table = []
    for rival, score in rivals.items():
        gains = []
        for rows in (sampled(data, name) for name in UNSEEN):
            labels = np.array([int(row["label"] == "negative") for row in rows])
            gains.append(paired_gain(labels, score(texts_of(rows)), _tenor("auto", texts_of(rows))))
        lead = 100 * np.mean([gain["value"] for gain in gains])
        reach = 100 * np.linalg.norm([gain["high"] - gain["value"] for gain in gains]) / len(gains)
        table.append([rival, f"{lead:+.1f}", f"{lead - reach:+.1f} to {lead + reach:+.1f}"])
    print_table(["unseen domains: tenor less", "points", "paired 95% interval"], table)


def languages(data: Path) -> None:
    sets = {
        name: [text for text in texts_of(read(data, name, "test")) if len(text) >= 50] for name in FOREIGN
    }
    sets["English, pooled"] = [
        text for name in (*REVIEWS, *SHORT) for text in texts_of(read(data, name, "test"))
    ]
    shares = {
        name: tenor.score(texts)["sentiment_note"].to_pylist().count("unknown_language")
        for name, texts in sets.items()
    }
    print_table(
        ["test rows", "rows", "`unknown_language`"],
        ([name, f"{len(sets[name]):,}", f"{count / len(sets[name]):.2%}"] for name, count in shares.items()),
    )


def confidence(data: Path) -> None:
    rows, table = [row for name in REVIEWS for row in _tested(data, name)], []
    labels = np.array([row["label"] == "negative" for row in rows])
    for mode in MODES:
        sentiments, _, confidences, stages = predictions_of(tenor.score(texts_of(rows), mode))
        judged = sentiments >= 0
        error = calibration(confidences[judged], (sentiments == labels)[judged])["error"]
        table.append(
            [
                f"`{mode}`",
                f"{error:.3f}",
                f"{(sentiments[judged] >= NEUTRAL).mean():.1%}",
                f"{stages[judged].mean():.1%}",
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
    for kind, right in sorted(kinds.items(), key=lambda item: (-np.mean(item[1]), item[0])):
        by_result[f"{sum(right)} of {len(right)}"].append(kind)
    total = sum(map(sum, kinds.values()))
    print_table(
        ["right", "kinds"],
        [
            *([result, ", ".join(names)] for result, names in by_result.items()),
            [f"**{total} of {len(cases)}**", f"**all: {total / len(cases):.1%}**"],
        ],
    )


if __name__ == "__main__":
    chosen = arguments("Measure accuracy on the test splits.", no_peers="measure tenor alone, in seconds")
    systems = {f"tenor, {mode}": partial(_tenor, mode) for mode in MODES}
    if not chosen.no_peers:
        training = _balanced_training_rows(chosen.data)
        systems |= {
            "TF-IDF + LinearSVC": peers.tfidf_svm(training),
            "fastText": peers.fasttext_scorer(training),
        }
        systems |= {"TextBlob": peers.textblob(), "VADER": peers.vader()}
    compare(systems, partial(_tested, chosen.data))
    if not chosen.no_peers:
        from benchmarks import transformer_peers

        rivals = {name: transformer_peers.scorer(name) for name in transformer_peers.TRANSFORMERS}
        record("accuracy", compare(systems | rivals, partial(sampled, chosen.data)))
        lead_on_unseen(chosen.data, rivals)
    languages(chosen.data)
    confidence(chosen.data)
    if (cases := chosen.data.parent / "cases" / "texts.jsonl").exists():
        hard_cases(cases)
