"""The stages as Python sees them: this sizes the buffers and calls the kernel."""

import threading
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tenor._utils.typing import Array
from tenor.cascade.kernel import MAX_TEXT_BYTES, Workspace, new_workspace, score_texts
from tenor.cascade.records import AUTO, CAREFUL, FAST, REVIEW, SECOND, SENTENCE, STAGES
from tenor.stages.careful.bilstm import Network, build_network
from tenor.stages.careful.weights import CarefulWeights, Judgement, Layers, blank_weights
from tenor.stages.fast.weights import FastWeights
from tenor.text.batches import read_only
from tenor.text.scanner import TokenizerTables, max_clauses
from tenor.text.spans import Spans, to_spans

Mode = Literal["fast", "auto", "careful"]
MODES = {"fast": FAST, "auto": AUTO, "careful": CAREFUL}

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


class Cascade:
    """Without a careful stage, the fast one answers in every mode."""

    def __init__(
        self, scanner: TokenizerTables, fast: FastWeights, careful: CarefulWeights | None = None
    ) -> None:
        self.scanner = TokenizerTables(*map(read_only, scanner))
        self.fast = FastWeights(*map(read_only, fast))
        self.careful = careful

    @property
    def stages(self) -> list[str]:
        return list(STAGES[: SECOND if self.careful else CAREFUL])

    @cached_property
    def _parts(self) -> tuple[TokenizerTables, FastWeights, Network, Judgement]:
        layers, judgement = self.careful or blank_weights(0)
        network = build_network(Layers(*map(read_only, layers)))
        return self.scanner, self.fast, network, Judgement(*map(read_only, judgement))

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickled arrays are writable, for which Numba would compile the kernel again.
        return Cascade, (self.scanner, self.fast, self.careful)

    def with_fast(self, **changes: Array) -> "Cascade":
        return Cascade(self.scanner, self.fast._replace(**changes), self.careful)

    def judging(self, **changes: Array) -> "Cascade":
        """A copy with some of the careful stage's `Judgement` changed."""
        assert self.careful
        judgement = self.careful.judgement._replace(**changes)
        return Cascade(self.scanner, self.fast, self.careful._replace(judgement=judgement))

    def _run(self, texts: Spans, mode: Mode, work: Workspace, room: int) -> tuple[Array, Array]:
        reviews, sentences = np.empty(len(texts.sizes), REVIEW), np.empty(room, SENTENCE)
        chosen = MODES[mode] if self.careful else FAST
        made = score_texts(texts.addresses, texts.sizes, *self._parts, chosen, work, reviews, sentences)
        return reviews, sentences[:made]

    def score(self, texts: Spans, mode: Mode, with_sentences: bool) -> tuple[Array, Array]:
        """The REVIEW record of each text, and the SENTENCE records of all, if asked for."""
        sizes = texts.sizes
        room = max_clauses(int(sizes.clip(max=MAX_TEXT_BYTES).sum())) + len(sizes) if with_sentences else 0
        reviews, sentences = self._run(texts, mode, _workspace(sizes.max()), room)
        return reviews, sentences.copy()

    def read(self, text: str, mode: Mode) -> tuple[Any, Array, Workspace]:
        """One text's records, and the workspace that holds it until this thread's next call."""
        spans = to_spans([text])
        size = int(spans.sizes[0])
        work = _workspace(size)
        reviews, sentences = self._run(spans, mode, work, max_clauses(min(size, MAX_TEXT_BYTES)))
        return reviews[0], sentences, work
