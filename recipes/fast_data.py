"""What the bundled model learns from each corpus, and what its confidence is calibrated on."""

import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from recipes import templates
from recipes.corpora import REVIEWS, SHORT, Row, read, titles
from recipes.distillation_data import TeacherLabels
from recipes.weak_labels import aside_labels
from tenor.stages.heads import MIXED, NEGATIVE, NEUTRAL, POSITIVE, SENTIMENTS
from tenor.text.build import english_scanner
from tenor.training.examples import UNLABELLED, Examples, SentenceLabel, prepare

POLAR = {"positive": POSITIVE, "negative": NEGATIVE}
SENTENCE_LABELS = POLAR | {"neutral": NEUTRAL, "not_relevant": NEUTRAL}
_WEIGHTS = {
    "amazon_24": 0.6, "amazon_stars": 0.6, "titles": 0.5, "sst": 2, "dynasent": 3, "distilled": 0.25,
    "templates": 0.3,
}  # fmt: skip
_WRITTEN, _SURE = 30_000, 0.65

# Model-labelled. The corpora are older than most emoji.
_EMOJI = {
    "positive": "😀😃😄😁😊☺🙂😍🥰😘🤩🥳😎😋😻🤗😇👍👌👏🙌💪🫶❤♥💕💖💗💓💞💙💚💛💜🧡🤍💯🔥✨🎉🏆🥇✅⭐🌟",
    "negative": "😞😔😟😕🙁☹😣😖😫😩😢😤😠😡🤬😒🙄😑😬😓😰😨🤢🤮🥱😾👿👎🖕🤦💔💩🗑❌🚫⛔🤡",
}


def _symbols() -> list[Row]:
    faces = [{"text": emoji, "label": label} for label, emojis in _EMOJI.items() for emoji in emojis]
    grades = {"negative": range(5), "positive": range(7, 11)}
    return 12 * (
        faces + [{"text": f"{n}/10", "label": label} for label, scale in grades.items() for n in scale]
    )


def single_words(data: Path) -> list[Row]:
    return [
        {"text": row["word"], "label": row["label"]} for row in read(data, "opinion_lexicon")
    ] + _symbols()


def examples(data: Path, corpora: dict[str, list[Row]], teacher_labels: TeacherLabels, seed: int) -> Examples:
    written = [
        row
        for row in templates.write(_WRITTEN, teacher_labels.confident_sentences(), random.Random(seed))
        if row["label"] != "mixed"
    ]
    sources = corpora | {"titles": titles(corpora), "words": single_words(data), "templates": written}
    texts, labels, weights, sentences = list(teacher_labels.sentences), [], [], []
    for name, rows in sources.items():
        counts = Counter(row["label"] for row in rows)
        is_sentence = name in (*SHORT, "words", "templates")
        for row in rows:
            label = row["label"]
            # Elsewhere "neutral" is a middling rating, which is not the lack of an opinion.
            if label not in POLAR and name not in ("dynasent", "tweeteval", "templates"):
                continue
            if is_sentence:
                sentences.append(
                    SentenceLabel(len(texts), 0, len(row["text"].encode()), SENTENCE_LABELS[label])
                )
            elif name in (*REVIEWS, "amazon_24", "amazon_stars"):
                sentences += [SentenceLabel(len(texts), *aside) for aside in aside_labels(row["text"])]
            balance = (counts["positive"] + counts["negative"]) / 2 / counts[label] if label in POLAR else 1
            texts.append(row["text"])
            labels.append(POLAR.get(label, UNLABELLED))
            weights.append(_WEIGHTS.get(name, 1) * balance)

    # The teacher's labels count where it is sure.
    sure, whole = (
        np.where(softmax(logits[:, :3], axis=1).max(axis=1) > _SURE, logits[:, :3].argmax(axis=1), UNLABELLED)
        for logits in (teacher_labels.logits, teacher_labels.sentence_logits)
    )
    found = prepare(
        texts,
        np.concatenate([np.where(whole == NEUTRAL, UNLABELLED, whole), labels]),
        np.concatenate([np.full(len(whole), _WEIGHTS["distilled"]), weights]),
        sentences,
        english_scanner(),
    )
    found.clause_labels[: len(sure)] = sure
    return found


class Calibration(NamedTuple):
    texts: list[str]
    sentiments: np.ndarray
    weights: np.ndarray


def calibration(
    held_out: dict[str, list[Row]], confident_sentences: dict[str, list[str]], seed: int
) -> Calibration:
    """Held-out rows, weighted like a file of reviews: most have one opinion, some none, some both."""
    draw = random.Random(seed)

    def having(names: tuple[str, ...], *labels: str) -> list[str]:
        return [row["text"] for name in names for row in held_out[name] if row["label"] in labels]

    pairs = zip(*(draw.choices(having(("pros_cons",), label), k=2000) for label in POLAR), strict=True)
    joined = [
        draw.choice([". ", ", but "]).join(text.rstrip(". ") for text in draw.sample(pair, 2))
        for pair in pairs
    ]
    facts = having(("dynasent",), "neutral")
    written = templates.write(8000, confident_sentences, draw)
    groups = [
        *((having((name,), label), POLAR[label], 84 / 14) for name in REVIEWS for label in POLAR),
        *((having((*SHORT, "pros_cons"), label), POLAR[label], 2) for label in POLAR),
        *((having(("sst", "dynasent"), label), POLAR[label], 2) for label in POLAR),
        *(
            ([row["text"] for row in written if row["label"] == label], code, 1.2)
            for code, label in enumerate(SENTIMENTS)
        ),
        (facts, NEUTRAL, 4),
        ([" ".join(draw.sample(facts, draw.randint(2, 3))) for _ in range(1000)], NEUTRAL, 1),
        (having(REVIEWS, "neutral"), MIXED, 1.5),
        (joined, MIXED, 2.5),
    ]
    weights = np.concatenate([np.full(len(texts), share / len(texts)) for texts, _, share in groups])
    return Calibration(
        [text for texts, _, _ in groups for text in texts],
        np.concatenate([np.full(len(texts), sentiment) for texts, sentiment, _ in groups]),
        weights / weights.mean(),
    )
