"""Accuracy beside VADER, TextBlob, fastText and scikit-learn:  python -m benchmarks.accuracy"""

import random
from pathlib import Path

import numpy as np

import tenor
from benchmarks import peers
from benchmarks.common import arguments, polar, print_table, texts_of
from recipes import corpora
from recipes.corpora import FOREIGN, REVIEWS, SHORT, UNSEEN, read
from recipes.measures import balanced_accuracy


def _balanced_training_rows(data: Path) -> list[corpora.Row]:
    """The rows that the bundled model trained on, with each corpus's rarer label repeated to match."""
    rows, draw = [], random.Random(0)
    for corpus in corpora.training_rows(data).values():
        sides = ([row for row in corpus if row["label"] == label] for label in ("positive", "negative"))
        fewer, more = sorted(sides, key=len)
        rows += more + fewer + draw.choices(fewer, k=len(more) - len(fewer))
    return rows


def compare(data: Path, with_peers: bool) -> None:
    systems = {"tenor": lambda texts: tenor.score(texts, mode="fast")["sentiment_score"].to_numpy()}
    if with_peers:
        training = _balanced_training_rows(data)
        systems |= {
            "TF-IDF + LinearSVC": peers.tfidf_svm(training),
            "fastText": peers.fasttext_scorer(training),
        }
        systems |= {"TextBlob": peers.textblob(), "VADER": peers.vader()}
    table = []
    for group, names in {"reviews": REVIEWS, "short": SHORT, "unseen domains": UNSEEN}.items():
        found = []
        for name in names:
            rows = polar(read(data, name) if name in UNSEEN else read(data, name, "test"))
            found.append([balanced_accuracy(rows, score(texts_of(rows))) for score in systems.values()])
            table.append([f"`{name}`", f"{len(rows):,}", *(f"{value:.1f}" for value in found[-1])])
        table.append([f"**{group}**", "", *(f"**{value:.1f}**" for value in np.mean(found, axis=0))])
    print_table(["test set", "rows", *systems], table)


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
    rows = [row for name in REVIEWS for row in polar(read(data, name, "test"))]
    answers = tenor.score(texts_of(rows), mode="fast").to_pylist()
    judged = [(answer, row) for answer, row in zip(answers, rows, strict=True) if answer["sentiment"]]
    sure = np.array([answer["sentiment_confidence"] for answer, _ in judged])
    right = np.array([answer["sentiment"] == row["label"] for answer, row in judged])
    error = np.abs(np.bincount((sure * 10).astype(int).clip(max=9), sure - right)).sum() / len(judged)
    undecided = np.mean([answer["sentiment"] in ("neutral", "mixed") for answer, _ in judged])
    print_table(
        ["positive and negative reviews", ""],
        [["calibration error", f"{error:.3f}"], ["called neutral or mixed", f"{undecided:.1%}"]],
    )


if __name__ == "__main__":
    chosen = arguments("Measure accuracy on the test splits.", no_peers="measure tenor alone, in seconds")
    compare(chosen.data, not chosen.no_peers)
    languages(chosen.data)
    confidence(chosen.data)
