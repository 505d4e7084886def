"""The systems that are compared, each as a function from a list of strings to signed scores."""

import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import fasttext
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from textblob import TextBlob
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from recipes.corpora import Row

Scorer = Callable[[list[str]], np.ndarray]

# In a new process: on one thread it leaves part of its matrix unset, which in reused memory gives NaN.
_TRAIN_FASTTEXT = """import fasttext, sys, time
started = time.perf_counter()
model = fasttext.train_supervised(
    sys.argv[1], dim=10, wordNgrams=2, epoch=int(sys.argv[2]), lr=0.5, thread=1, verbose=0
)
print(time.perf_counter() - started)
model.save_model(sys.argv[3])"""


def one_line(text: str) -> str:
    """fastText refuses a text with a line break."""
    return text.replace("\n", " ")


def vader() -> Scorer:
    analyzer = SentimentIntensityAnalyzer()
    # A lexicon's zero counts as negative, which serves it better than counting as wrong.
    return lambda texts: np.array([analyzer.polarity_scores(text)["compound"] or -1e-9 for text in texts])


def textblob() -> Scorer:
    return lambda texts: np.array([(TextBlob(text).sentiment.polarity - 0.1) or -1e-9 for text in texts])


def train_fasttext(rows: list[Row], epochs: int = 10):
    """The model, and the seconds that training took."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        shuffled = random.Random(0).sample(rows, len(rows))
        path.write_text(
            "".join(f"__label__{row['label']} {one_line(row['text'])}\n" for row in shuffled), "utf-8"
        )
        line = [sys.executable, "-c", _TRAIN_FASTTEXT, path, str(epochs), path.with_suffix(".bin")]
        elapsed = float(subprocess.check_output(line))
        return fasttext.load_model(str(path.with_suffix(".bin"))), elapsed


def fasttext_scorer(rows: list[Row], epochs: int = 10) -> Scorer:
    model, _ = train_fasttext(rows, epochs)

    def score(texts: list[str]) -> np.ndarray:
        labels, _ = model.predict([one_line(text) for text in texts])
        return np.array([1 if label == ["__label__positive"] else -1 for label in labels])

    return score


def tfidf_svm(rows: list[Row]) -> Scorer:
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True, dtype=np.float32)
    pipeline = make_pipeline(vectorizer, LinearSVC(C=0.5, random_state=0))
    return pipeline.fit([row["text"] for row in rows], [row["label"] for row in rows]).decision_function
