"""What the careful stage's network learns from: reviews, the teacher's sentences and the templates."""

import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from recipes import templates
from recipes.corpora import SHORT, Row, titles
from recipes.distillation_data import TeacherLabels
from recipes.fast_data import SENTENCE_LABELS, single_words
from tenor.text.build import english_scanner
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import Corpus, scan_corpus

# How much each text counts in an epoch, before its class is balanced.
_WEIGHTS = {
    "amazon_24": 0.35, "amazon_stars": 0.5, "titles": 0.25, "pros_cons": 0.3, "tweeteval": 0.3, "sst": 0.7,
    "dynasent": 1.5, "templates": 0.4, "joined": 0.4,
}  # fmt: skip
_POSITIVE = {"positive": 1.0, "negative": 0.0}
_WRITTEN, _JOINED = 120_000, 40_000


class Dataset(NamedTuple):
    """Targets are probabilities, and NaN where there is none."""

    texts: list[str]
    corpus: Corpus
    clauses: np.ndarray  # (clauses, 3): positive, negative and neutral
    positive: np.ndarray  # per text
    mixed: np.ndarray
    weights: np.ndarray
    distilled: int  # the teacher labelled this many texts, which come first


def _joined(
    corpora: dict[str, list[Row]], confident_sentences: dict[str, list[str]], draw: random.Random
) -> list[Row]:
    """Short opinions side by side: mixed where they differ, and otherwise what they share."""
    phrases = {
        label: [row["text"] for row in corpora["pros_cons"] if row["label"] == label] for label in _POSITIVE
    }
    rows = []
    for _ in range(_JOINED):
        source, labels = (
            draw.choice([phrases, confident_sentences, confident_sentences]),
            draw.choices(list(_POSITIVE), k=2),
        )
        links = [". ", ". ", ", ", "; ", " and "] + [", but ", ". However, "] * (labels[0] != labels[1])
        text = draw.choice(links).join(draw.choice(source[label]).rstrip(".! ") for label in labels)
        rows.append(
            {"text": text + draw.choice([".", ""]), "label": labels[0] if labels[0] == labels[1] else "mixed"}
        )
    return rows


def _targets(name: str, row: Row) -> tuple[float, float, int]:
    """P(positive), P(mixed), and the label of the text as a sentence or -1."""
    label, stars = row["label"], row.get("stars")
    positive = _POSITIVE.get(label, 0.5)
    if name in ("templates", "joined"):
        return positive, float(label == "mixed"), SENTENCE_LABELS.get(label, -1)
    if name in (*SHORT, "words"):
        return positive, np.nan, -1 if (name, label) == ("sst", "neutral") else SENTENCE_LABELS[label]
    # Here "neutral" is a middling rating.
    lukewarm = stars in ((3, 4, 7, 8) if name == "imdb" else (2, 4))
    return positive, 0.6 if label == "neutral" else 0.12 if lukewarm else 0.02, -1


def gather(data: Path, corpora: dict[str, list[Row]], teacher_labels: TeacherLabels, seed: int) -> Dataset:
    sentences, _, logits, sentence_logits = teacher_labels
    draw, confident_sentences = random.Random(seed), teacher_labels.confident_sentences()
    sources = corpora | {
        "titles": titles(corpora),
        "words": single_words(data),
        "templates": templates.write(_WRITTEN, confident_sentences, draw),
        "joined": _joined(corpora, confident_sentences, draw),
    }
    texts, targets, weights = list(sentences), [], [1.0] * len(sentences)
    for name, rows in sources.items():
        counts = Counter(row["label"] for row in rows)
        even = (counts["positive"] + counts["negative"]) / 2
        for row in rows:
            texts.append(row["text"])
            targets.append(_targets(name, row))
            balance = even / counts[row["label"]] if row["label"] in _POSITIVE else 0.6
            weights.append(_WEIGHTS.get(name, 1) * balance)
    corpus = scan_corpus(texts, english_scanner())
    positive, mixed, labels = np.array(targets).T

    clauses = np.full((len(corpus.links), 3), np.nan, np.float32)
    clauses[: len(logits)] = teacher_labels.clause_probs()
    firsts, ends = corpus.text_bounds[len(sentences) : -1], corpus.text_bounds[len(sentences) + 1 :]
    for row in np.flatnonzero((labels >= 0) & (ends > firsts)):
        first, end, label = firsts[row], ends[row], int(labels[row])
        if label == SENTENCE_LABELS["neutral"]:
            clauses[first:end] = np.eye(3)[label]
        elif (corpus.links[first + 1 : end] == SAME_SENTENCE).all():
            clauses[end - 1] = np.eye(3)[label]

    return Dataset(
        texts,
        corpus,
        clauses,
        np.concatenate([expit(sentence_logits[:, 0] - sentence_logits[:, 1]), positive], dtype=np.float32),
        np.concatenate([expit(sentence_logits[:, 3]), mixed], dtype=np.float32),
        np.array(weights) * (np.diff(corpus.text_bounds) > 0),
        len(sentences),
    )
