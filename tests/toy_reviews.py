"""Small model-written corpora for the estimators."""

import numpy as np

PRAISE = ["great", "excellent", "wonderful", "superb", "lovely", "perfect"]
BLAME = ["awful", "terrible", "boring", "poor", "broken", "dreadful"]
THINGS = ["story", "lid", "cast", "strap", "music", "price", "cord", "ending"]


def toy_reviews(count, seed=0):
    """Three sentences take the label's side. Half the reviews add one against it, with "Admittedly"."""
    random, texts = np.random.default_rng(seed), []
    for row in range(count):
        own, other = (PRAISE, BLAME) if row % 2 else (BLAME, PRAISE)
        sentences = [f"The {random.choice(THINGS)} is {random.choice(own)}." for _ in range(3)]
        if random.random() < 0.5:
            sentences.insert(
                random.integers(4), f"Admittedly the {random.choice(THINGS)} is {random.choice(other)}."
            )
        texts.append(" ".join(sentences))
    return texts, np.arange(count) % 2
