"""The fast stage as Python sees it: it sizes the buffers and calls the kernel."""

import threading
from typing import Any

import numpy as np

from tenor.jit import Array
from tenor.stages.fast.scoring import MAX_TEXT_BYTES, REVIEW, SENTENCE, Workspace, new_workspace, score_texts
from tenor.stages.fast.weights import FastWeights
from tenor.text.batches import read_only
from tenor.text.scanner import Alphabet, most_clauses
from tenor.text.spans import Spans, to_spans

# Each thread keeps buffers for texts up to this size. Longer ones get their own, which are then freed.
_USUAL_BYTES = 1 << 16
_thread = threading.local()


def _workspace(size: int) -> Workspace:
    if size > _USUAL_BYTES:
        return new_workspace(min(size, MAX_TEXT_BYTES))
    if not hasattr(_thread, "workspace"):
        _thread.workspace = new_workspace(_USUAL_BYTES)
    workspace: Workspace = _thread.workspace
    return workspace


class FastStage:
    def __init__(self, alphabet: Alphabet, weights: FastWeights) -> None:
        self.alphabet = Alphabet(*map(read_only, alphabet))
        self.weights = FastWeights(*map(read_only, weights))

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickled arrays are writable, for which Numba would compile the kernel again.
        return FastStage, (self.alphabet, self.weights)

    def score(self, texts: Spans, with_sentences: bool) -> tuple[Array, Array]:
        """The REVIEW record of each text, and the SENTENCE records of all, if asked for."""
        addresses, sizes, _ = texts
        reviews, work = np.empty(len(sizes), REVIEW), _workspace(sizes.max())
        room = most_clauses(int(sizes.clip(max=MAX_TEXT_BYTES).sum())) + len(sizes) if with_sentences else 0
        sentences = np.empty(room, SENTENCE)
        made = score_texts(addresses, sizes, self.alphabet, self.weights, work, reviews, sentences)
        return reviews, sentences[:made].copy()

    def read(self, text: str) -> tuple[Any, Array, Workspace]:
        """One text's records, and the workspace that holds it until this thread's next call."""
        spans = to_spans([text])
        size = int(spans.sizes[0])
        reviews, work = np.empty(1, REVIEW), _workspace(size)
        sentences = np.empty(most_clauses(min(size, MAX_TEXT_BYTES)), SENTENCE)
        made = score_texts(
            spans.addresses, spans.sizes, self.alphabet, self.weights, work, reviews, sentences
        )
        return reviews[0], sentences[:made], work
