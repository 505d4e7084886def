"""What the careful stage learned, as a model file holds it."""

from typing import NamedTuple

import numpy as np

from tenor._jit.matvec import LARGEST
from tenor._utils.arrays import Array
from tenor.crf.hcrf import TRANSITIONS_SHAPE, are_transitions
from tenor.stages.careful.features import ClauseOutput, SentenceFeature, StackingFeature
from tenor.stages.careful.vocabulary import BUCKET, TOKEN_ID
from tenor.stages.heads import CAREFUL_HEAD_SHAPE, is_review_head

# An embedding is stored in int8, as multiples of 1 / EMBEDDING_ONE.
EMBEDDING_ONE = 32
_MAX_SIZE = 4096


class NetworkConfig(NamedTuple):
    embedding_size: int
    lstm_units: int  # in each direction
    hidden_units: int  # of the clause head
    passage_tokens: int  # see passages.py
    passage_clauses: int


class EncoderWeights(NamedTuple):
    """Matrices are float32 (directions, gates, inputs), and the gates are in PyTorch's order."""

    vocabulary: Array  # int64 slots; see vocabulary.py
    embeddings: Array  # int8 (words, embedding_size)
    input_weights: Array
    recurrent_weights: Array
    gate_biases: Array


class ClauseHeadWeights(NamedTuple):
    """Two dense layers. Matrices are float32 (outputs, inputs)."""

    hidden_weights: Array
    hidden_biases: Array
    output_weights: Array
    output_biases: Array


class CarefulHeads(NamedTuple):
    """What turns the clauses' outputs into answers. All are float64."""

    transitions: Array  # the hidden CRF's, exponentiated
    position_bias: Array  # what being the first clause, and being the last, adds to an attention logit
    polarity_weights: Array  # of the network's polarity, and of the fast stage's, in a clause's
    stacking_weights: Array  # of each StackingFeature in the review's logit
    review_head: Array
    sentence_head: Array  # (positive, negative and neutral; each SentenceFeature)


def network_shapes(config: NetworkConfig) -> list[tuple[int, ...]]:
    """Those of the encoder's three float arrays, and then of the clause head's four."""
    gates, pooled, outputs = 4 * config.lstm_units, 4 * config.lstm_units, len(ClauseOutput)
    encoder = [(2, gates, config.embedding_size), (2, gates, config.lstm_units), (2, gates)]
    hidden = config.hidden_units
    return [*encoder, (hidden, pooled), (hidden,), (outputs, hidden), (outputs,)]


HEAD_SHAPES = [
    TRANSITIONS_SHAPE,
    (2,),
    (2,),
    (len(StackingFeature),),
    CAREFUL_HEAD_SHAPE,
    (3, len(SentenceFeature)),
]


class CarefulStage(NamedTuple):
    config: NetworkConfig
    encoder: EncoderWeights
    clause_head: ClauseHeadWeights
    heads: CarefulHeads

    def validate(self) -> None:
        """Raises ValueError if kernels cannot safely read it."""
        if not all(1 <= size <= _MAX_SIZE for size in self.config):
            raise ValueError("its network's sizes are out of range")
        vocabulary, embeddings, *lstm = self.encoder
        if (
            vocabulary.ndim != 1
            or len(vocabulary) < BUCKET
            or len(vocabulary).bit_count() != 1
            or embeddings.shape[1:] != (self.config.embedding_size,)
            or (vocabulary & TOKEN_ID).max() >= len(embeddings)
        ):
            raise ValueError("its table of embeddings is malformed")
        network = [*lstm, *self.clause_head]
        if [array.shape for array in (*network, *self.heads)] != network_shapes(self.config) + HEAD_SHAPES:
            raise ValueError("its careful stage has the wrong shape")
        if not (
            all((np.abs(array) <= LARGEST).all() for array in network)
            and all((np.abs(array) <= 1e18).all() for array in self.heads)
            and are_transitions(self.heads.transitions)
            and is_review_head(self.heads.review_head)
        ):
            raise ValueError("its careful stage is out of range")


def quantize_embeddings(vectors: Array) -> Array:
    return np.asarray(np.rint(vectors * EMBEDDING_ONE).clip(-127, 127), np.int8)
