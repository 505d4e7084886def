"""What the bundled model learns from each corpus, and what its confidence is calibrated on."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recipes.asides import asides
from recipes.corpora import REVIEWS, SENTENCES, SHORT, Row, read
from tenor.stages.fast.verdicts import MIXED, NEGATIVE, NEUTRAL, POSITIVE
from tenor.text.scanner import current_alphabet
from tenor.training.examples import UNLABELLED, Examples, SentenceLabel, prepare

POLAR = {"positive": POSITIVE, "negative": NEGATIVE}
SENTENCE_LABELS = POLAR | {"neutral": NEUTRAL, "not_relevant": NEUTRAL}
_WEIGHTS = {
    "amazon_24": 0.6,
    "amazon_stars": 0.6,
    "titles": 0.5,
    "sst": 2,
    "dynasent": 3,
    SENTENCES: 3,
    "emoji": 2,
}

# Model-labelled. The corpora are older than most emoji.
_EMOJI = {
    "positive": "😀😃😄😁😊☺🙂😍🥰😘🤩🥳😎😋😻🤗😇👍👌👏🙌💪🫶❤♥💕💖💗💓💞💙💚💛💜🧡🤍💯🔥✨🎉🏆🥇✅⭐🌟",
    "negative": "😞😔😟😕🙁☹😣😖😫😩😢😤😠😡🤬😒🙄😑😬😓😰😨🤢🤮🥱😾👿👎🖕🤦💔💩🗑❌🚫⛔🤡",
}


def _titles(corpora: dict[str, list[Row]]) -> list[Row]:
    """Titles are short texts with their review's label, unless they only repeat its stars."""
    return [
        {"text": row["title"], "label": row["label"]}
        for rows in corpora.values()
        for row in rows
        if row.get("title") and not row["title"].lower().endswith((" star", " stars"))
    ]


def _symbols() -> list[Row]:
    faces = [{"text": emoji, "label": label} for label, emojis in _EMOJI.items() for emoji in emojis]
    grades = {"negative": range(5), "positive": range(7, 11)}
    return 8 * (
        faces + [{"text": f"{n}/10", "label": label} for label, scale in grades.items() for n in scale]
    )


def _whole_reviews(sentences: list[Row]) -> list[list[Row]]:
    reviews = defaultdict(list)
    for row in sorted(sentences, key=lambda row: row["position"]):
        reviews[row["doc_id"]].append(row)
    return list(reviews.values())


def examples(data: Path, corpora: dict[str, list[Row]]) -> Examples:
    lexicon = [{"text": row["word"], "label": row["label"]} for row in read(data, "opinion_lexicon")]
    sources = corpora | {"titles": _titles(corpora), "lexicon": lexicon, "emoji": _symbols()}
    texts, labels, weights, sentences = [], [], [], []
    for review in _whole_reviews(sources.pop(SENTENCES)):
        start = 0
        for row in review:
            end = start + len(row["text"].encode())
            if row["label"] in SENTENCE_LABELS:
                sentences.append(SentenceLabel(len(texts), start, end, SENTENCE_LABELS[row["label"]]))
            start = end + 1
        texts.append("\n".join(row["text"] for row in review))
        labels.append(POLAR.get(review[0]["doc_label"], UNLABELLED))
        weights.append(_WEIGHTS[SENTENCES])
    for name, rows in sources.items():
        counts = Counter(row["label"] for row in rows)
        is_sentence = name in (*SHORT, "lexicon", "emoji")
        for row in rows:
            label = row["label"]
            # Elsewhere "neutral" is a middling rating, which is not the lack of an opinion.
            if label not in POLAR and name not in ("dynasent", "tweeteval"):
                continue
            if is_sentence:
                sentences.append(
                    SentenceLabel(len(texts), 0, len(row["text"].encode()), SENTENCE_LABELS[label])
                )
            elif name in (*REVIEWS, "amazon_24", "amazon_stars"):
                sentences += [SentenceLabel(len(texts), *aside) for aside in asides(row["text"])]
            balance = (counts["positive"] + counts["negative"]) / 2 / counts[label] if label in POLAR else 1
            texts.append(row["text"])
            labels.append(POLAR.get(label, UNLABELLED))
            weights.append(_WEIGHTS.get(name, 1) * balance)
    return prepare(texts, np.array(labels), np.array(weights), sentences, current_alphabet())


class Calibration(NamedTuple):
    texts: list[str]
    sentiments: np.ndarray
    weights: np.ndarray


def calibration(held_out: dict[str, list[Row]], random: np.random.Generator) -> Calibration:
    """Held-out rows, weighted like a file of reviews: most have one opinion, some none, some both."""

    def having(names: tuple[str, ...], *labels: str) -> list[str]:
        return [row["text"] for name in names for row in held_out[name] if row["label"] in labels]

    pros, cons = (random.choice(having(("pros_cons",), label), 2000) for label in POLAR)
    joined = [
        random.choice([". ", ", but "]).join(random.permutation([pro.rstrip(". "), con.rstrip(". ")]))
        for pro, con in zip(pros, cons, strict=True)
    ]
    facts = having(("dynasent", SENTENCES), "neutral", "not_relevant")
    groups = [
        *((having((name,), label), POLAR[label], 82 / 14) for name in REVIEWS for label in POLAR),
        *((having(("sst", "dynasent", "pros_cons"), label), POLAR[label], 3) for label in POLAR),
        (facts, NEUTRAL, 6),
        ([" ".join(random.choice(facts, random.integers(2, 4))) for _ in range(1000)], NEUTRAL, 1),
        (having(REVIEWS, "neutral"), MIXED, 2),
        (joined, MIXED, 3),
    ]
    return Calibration(
        [str(text) for texts, _, _ in groups for text in texts],
        np.concatenate([np.full(len(texts), sentiment) for texts, sentiment, _ in groups]),
        np.concatenate([np.full(len(texts), share / len(texts)) for texts, _, share in groups]),
    )
