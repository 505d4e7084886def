"""Topic models kept between runs, since 3,000 sweeps take minutes."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from tenor._utils.atomic import atomic_path
from tenor.estimators.topics import LDATopics
from tenor.text.batches import encode

_FORMAT = 1


def _restore(topics: LDATopics, path: Path) -> bool:
    with contextlib.suppress(OSError, KeyError, ValueError, safetensors.SafetensorError):
        arrays = safetensors.numpy.load_file(path)
        vocabulary, counts = arrays["vocabulary"], arrays["word_counts"]
        if vocabulary.ndim == 1 and counts.shape == (len(vocabulary), topics.n_topics) and counts.min() >= 0:
            words = np.array(arrays["words"].tobytes().decode().split("\n"), object)
            topics.vocabulary_, topics.word_counts_, topics.words_ = vocabulary, counts, words
            topics.seed_ = int(arrays["seed"][0])
            return True
    return False


def fit_cached(
    topics: LDATopics, texts: list[str], folder: Path, on_sweep: Callable[[int], None]
) -> LDATopics:
    """Fit `topics`, unless `folder` holds a fit to the same texts with the same settings."""
    settings = {name: value for name, value in topics.get_params().items() if name != "threads"}
    digest = hashlib.sha256(repr((_FORMAT, settings)).encode())
    for text in texts:
        digest.update(encode(text) + b"\xff")
    path = folder / f"lda-{topics.n_topics}-{digest.hexdigest()[:24]}.safetensors"
    if not _restore(topics, path):
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as draft:  # opened first, so that a folder we cannot write fails early
            topics.fit(texts, on_sweep=on_sweep)
            words = np.frombuffer("\n".join(topics.words_).encode(), np.uint8)
            arrays = {"vocabulary": topics.vocabulary_, "word_counts": topics.word_counts_, "words": words}
            draft.write_bytes(safetensors.numpy.save(arrays | {"seed": np.array([topics.seed_])}))
    return topics
