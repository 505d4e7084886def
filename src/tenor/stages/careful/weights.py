"""What the careful stage learned."""

from typing import NamedTuple

import numpy as np

from tenor._jit.matvec import LARGEST
from tenor._utils.typing import Array
from tenor.crf.hcrf import TRANSITIONS_SHAPE, are_transitions
from tenor.stages.careful.vocabulary import BUCKET, ROW
from tenor.stages.heads import TRAITS, is_head

WIDTH, UNITS, HIDDEN = 96, 64, 128
GATES, POOLED = 4 * UNITS, 4 * UNITS
EMBEDDING_ONE = 32
# A clause's outputs. The first three go to the chain. A review averages the last two, by softmax(salience).
POLARITY, REVERSAL, NEUTRALITY, SALIENCE, LEAN, MIXING = range(6)
OUTPUTS = 6
EVIDENCE, CAREFUL_TRAITS, CLAUSE_TRAITS, DOUBTS = 7, TRAITS + 4, 12, 10


def _fault(arrays: tuple[Array, ...], shapes: tuple[tuple[int, ...], ...], limit: float) -> str | None:
    if tuple(array.shape for array in arrays) != shapes:
        return "its careful stage has the wrong shape"
    return (
        None
        if all((np.abs(array) <= limit).all() for array in arrays)
        else "its careful stage is out of range"
    )


class Layers(NamedTuple):
    """The network. Matrices are float32 (outputs, inputs), and gates are in PyTorch's order."""

    words: Array  # int64 slots
    embeddings: Array  # int8 (words, WIDTH), in steps of 1 / EMBEDDING_ONE
    inputs: Array
    recurrent: Array
    gate_biases: Array
    hidden: Array
    hidden_biases: Array
    output: Array
    output_biases: Array

    def fault(self) -> str | None:
        """Why kernels cannot safely read these weights, if they cannot."""
        slots = self.words
        if slots.ndim != 1 or len(slots) < BUCKET or len(slots).bit_count() != 1:
            return "its table of embeddings is malformed"
        if self.embeddings.shape[1:] != (WIDTH,) or (slots & ROW).max() >= len(self.embeddings):
            return "its table of embeddings is malformed"
        return _fault(self[2:], _LAYER_SHAPES, LARGEST)


class Judgement(NamedTuple):
    """What turns the network's outputs into answers, and decides which reviews need it. All float64."""

    transitions: Array  # exponentiated
    edges: Array  # what being first, and being last, adds to a clause's salience
    blend: Array  # the shares of the network's and of the fast stage's polarity in a clause's
    mix: Array  # the weights of a review's evidence in its log odds
    head: Array
    clause_head: Array
    trust: Array  # the weights of a review's doubts in the log odds that the fast stage will do
    thresholds: Array  # for reviews that the fast stage calls positive and negative, then for sentences

    def fault(self) -> str | None:
        if fault := _fault(self, _JUDGEMENT_SHAPES, 1e18):
            return fault
        within = are_transitions(self.transitions) and is_head(self.head)
        return None if within else "its careful stage is out of range"


class CarefulWeights(NamedTuple):
    layers: Layers
    judgement: Judgement


_LAYER_SHAPES = (
    (2, GATES, WIDTH), (2, GATES, UNITS), (2, GATES), (HIDDEN, POOLED), (HIDDEN,),
    (OUTPUTS, HIDDEN), (OUTPUTS,),
)  # fmt: skip
_JUDGEMENT_SHAPES = (
    TRANSITIONS_SHAPE, (2,), (2,), (EVIDENCE,), (3, CAREFUL_TRAITS), (3, CLAUSE_TRAITS), (DOUBTS,), (3,),
)  # fmt: skip


def blank_weights(words: int) -> CarefulWeights:
    """Zeros. With no words, they stand for a model that has no careful stage."""
    floats = (np.zeros(shape, np.float32) for shape in _LAYER_SHAPES)
    return CarefulWeights(
        Layers(np.zeros(BUCKET, np.int64), np.zeros((words, WIDTH), np.int8), *floats),
        Judgement(*map(np.zeros, _JUDGEMENT_SHAPES)),
    )
