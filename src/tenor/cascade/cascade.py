"""A model's scanner and stages as Python sees them: this sizes the buffers and calls the kernel."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from tenor._jit.references import by_reference
from tenor._utils.arrays import Array, all_read_only, read_only
from tenor.cascade.gate import Gate
from tenor.cascade.kernel import MAX_TEXT_BYTES, CarefulPass, Workspace, new_workspace, score_texts
from tenor.cascade.records import CAREFUL, FAST, REVIEW, SENTENCE, STAGES
from tenor.stages.careful.forward import CarefulBuffers, new_careful_buffers
from tenor.stages.careful.network import Network, build_network
from tenor.stages.careful.vocabulary import BUCKET
from tenor.stages.careful.weights import CarefulStage, NetworkConfig
from tenor.stages.fast.weights import FastStage
from tenor.text.scanner import Scanner, max_clauses
from tenor.text.spans import Spans, to_spans

Mode = Literal["fast", "auto", "careful"]
MODES = get_args(Mode)

# Each thread keeps buffers for texts up to this size. Longer ones get their own, which are then freed.
_USUAL_BYTES = 1 << 18
_NO_VOCABULARY = read_only(np.zeros(BUCKET, np.int64))


class _Buffers:
    """For texts of up to `size` bytes."""

    def __init__(self, size: int) -> None:
        self._size, self._careful = size, dict[NetworkConfig, CarefulBuffers]()
        self.work = by_reference(new_workspace(size))

    def for_network(self, network: Network) -> CarefulBuffers:
        if network.config not in self._careful:
            buffers = new_careful_buffers(network, self._size, max_clauses(self._size))
            self._careful[network.config] = by_reference(buffers)
        return self._careful[network.config]


class _Thread(threading.local):
    def __init__(self) -> None:
        self.buffers = _Buffers(_USUAL_BYTES)


_thread = _Thread()


def buffers_for(size: int) -> _Buffers:
    """For this thread, and texts of up to `size` bytes."""
    return _thread.buffers if size <= _USUAL_BYTES else _Buffers(min(size, MAX_TEXT_BYTES))


class Trace(NamedTuple):
    """The records of a call, and the buffers that hold its last text until this thread's next call."""

    reviews: Array
    sentences: Array
    work: Workspace
    careful: CarefulBuffers | None


@dataclass(eq=False)
class Cascade:
    """The careful stage and the gate come together. Without them, the fast stage answers in every mode."""

    scanner: Scanner
    fast: FastStage
    careful: CarefulStage | None = None
    gate: Gate | None = None

    def __post_init__(self) -> None:
        parts = self.scanner, self.fast, self.careful, self.gate
        self.scanner, self.fast, self.careful, self.gate = map(all_read_only, parts)

    def validate(self) -> None:
        """Raises ValueError, with the reason, if kernels cannot safely read it."""
        for part in (self.scanner, self.fast, self.careful, self.gate):
            if part is not None:
                part.validate()

    @property
    def stages(self) -> list[str]:
        return [STAGES[FAST], STAGES[CAREFUL]] if self.careful else [STAGES[FAST]]

    def with_fast(self, **changes: Any) -> "Cascade":
        return replace(self, fast=self.fast._replace(**changes))

    def with_heads(self, **changes: Array) -> "Cascade":
        """A copy with some of the `CarefulHeads` changed."""
        assert self.careful
        return replace(self, careful=self.careful._replace(heads=self.careful.heads._replace(**changes)))

    def with_gate(self, **changes: Any) -> "Cascade":
        assert self.gate
        return replace(self, gate=self.gate._replace(**changes))

    @cached_property
    def fast_pass(self) -> tuple[Scanner, FastStage, Array]:
        """What a kernel needs to scan a text, run the fast stage and identify the language."""
        vocabulary = self.careful.encoder.vocabulary if self.careful else _NO_VOCABULARY
        return by_reference(self.scanner), by_reference(self.fast), vocabulary

    @cached_property
    def _careful_passes(self) -> dict[str, CarefulPass]:
        """By mode. Building the network takes a while, so mode `fast` never asks for these."""
        if self.careful is None or self.gate is None:
            return {}
        network, heads = build_network(self.careful), self.careful.heads
        return {
            mode: by_reference(CarefulPass(self.gate, mode == "careful", network, heads))
            for mode in ("auto", "careful")
        }

    def _run(self, texts: Spans, size: int, mode: Mode, sentences: Array) -> Trace:
        """`size` is that of the longest text. With no room in `sentences`, none are made."""
        buffers = buffers_for(size)
        careful = None if mode == "fast" else self._careful_passes.get(mode)
        careful_buffers = careful and buffers.for_network(careful.network)
        reviews = np.empty(len(texts.sizes), REVIEW)
        written = score_texts(
            texts.addresses, texts.sizes, *self.fast_pass, careful, buffers.work, careful_buffers,
            reviews, sentences if len(sentences) else None,
        )  # fmt: skip
        return Trace(reviews, sentences[:written], buffers.work, careful_buffers)

    def score(self, texts: Spans, mode: Mode, with_sentences: bool) -> tuple[Array, Array]:
        """The REVIEW record of each text, and the SENTENCE records of all, if asked for."""
        sizes = texts.sizes
        room = max_clauses(int(sizes.clip(max=MAX_TEXT_BYTES).sum())) + len(sizes) if with_sentences else 0
        trace = self._run(texts, int(sizes.max(initial=0)), mode, np.empty(room, SENTENCE))
        return trace.reviews, trace.sentences.copy()

    def trace(self, text: str, mode: Mode) -> Trace:
        """For one text, with its sentences."""
        spans = to_spans([text])
        size = int(spans.sizes[0])
        return self._run(spans, size, mode, np.empty(max_clauses(min(size, MAX_TEXT_BYTES)), SENTENCE))
