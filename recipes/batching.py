"""Packing passages into a grid for PyTorch's LSTM, and looking their embeddings up."""

from typing import NamedTuple

import numba
import numpy as np

from tenor.stages.careful.passages import passage_end
from tenor.stages.careful.weights import NetworkConfig
from tenor.text.corpus import Corpus
from tenor.training.careful.finetune import adagrad_step

# Each line of the grid holds several passages, with a GAP before each that resets the LSTM. The rare passage
# that is longer than a line is read in pieces here, though whole in scoring.
LINE, GAP = 96, -1
EXTRA_INPUTS = 2  # after the embedding: a flag for a GAP, and padding to an even size


class Grid(NamedTuple):
    words: np.ndarray  # (lines, LINE) token ids
    starts: np.ndarray  # each clause's first cell in the flat grid
    sizes: np.ndarray
    clauses: np.ndarray  # each clause's number in the corpus
    offsets: np.ndarray  # each text's first clause here, and the total


@numba.njit
def _lay_out(config, corpus, token_ids, texts, joined, dropped, is_long):
    tokens = (
        corpus.clause_bounds[corpus.text_bounds[texts + 1]] - corpus.clause_bounds[corpus.text_bounds[texts]]
    ).sum()
    count = (corpus.text_bounds[texts + 1] - corpus.text_bounds[texts]).sum()
    words, clauses = np.full(2 * (tokens + count) + LINE, GAP, np.int32), np.empty(count, np.int64)
    starts, offsets, at, written = np.empty(count, np.int64), np.zeros(len(texts) + 1, np.int64), 0, 0
    passages = 0
    for index, text in enumerate(texts):
        first, stop = corpus.text_bounds[text], corpus.text_bounds[text + 1]
        while first < stop:
            end = passage_end(config, corpus.clause_bounds, corpus.links, first, stop)
            passages += 1
            if is_long[index] and dropped[passages - 1] and (end < stop or written > offsets[index]):
                first = end
                continue
            size = corpus.clause_bounds[end] - corpus.clause_bounds[first]
            at += at % LINE > 0 and not joined[index]
            if at % LINE + size > LINE:
                at += -at % LINE
            words[at : at + size] = token_ids[corpus.clause_bounds[first] : corpus.clause_bounds[end]]
            for clause in range(first, end):
                starts[written], clauses[written] = (
                    at + corpus.clause_bounds[clause] - corpus.clause_bounds[first],
                    clause,
                )
                written += 1
            first, at = end, at + size
        offsets[index + 1] = written
    return words[: at + -at % LINE], starts[:written], clauses[:written], offsets


def lay_out(
    config: NetworkConfig,
    corpus: Corpus,
    token_ids: np.ndarray,
    texts: np.ndarray,
    joined: np.ndarray,
    dropped: np.ndarray,
    is_long: np.ndarray,
) -> Grid:
    """A `joined` text is read on from the one before it.

    A `is_long` text loses the passages whose item in `dropped` is set, but keeps at least one.
    """
    words, starts, clauses, offsets = _lay_out(config, corpus, token_ids, texts, joined, dropped, is_long)
    # oneDNN compiles anew for each shape, so there are few.
    words = np.pad(words, (0, -len(words) % (4 * LINE)), constant_values=GAP).reshape(-1, LINE)
    return Grid(
        words, starts, corpus.clause_bounds[clauses + 1] - corpus.clause_bounds[clauses], clauses, offsets
    )


@numba.njit(fastmath=True)
def embed(vectors, words, dropout_masks, masks):
    """(LINE, lines, width + EXTRA_INPUTS): each word's vector under a dropout mask."""
    width = vectors.shape[1]
    inputs = np.zeros((LINE, len(words), width + EXTRA_INPUTS), np.float32)
    for line in range(len(words)):
        for at in range(LINE):
            if words[line, at] == GAP:
                inputs[at, line, width] = 1
            else:
                vector, mask, row = vectors[words[line, at]], dropout_masks[masks[line, at]], inputs[at, line]
                for unit in range(width):
                    row[unit] = vector[unit] * mask[unit]
    return inputs


@numba.njit(fastmath=True)
def update_embeddings(vectors, accumulators, words, dropout_masks, masks, d_inputs, learning_rate):
    """An AdaGrad step for each word that `embed` looked up."""
    for line in range(len(words)):
        for at in range(LINE):
            word = words[line, at]
            if word != GAP:
                mask = dropout_masks[masks[line, at]]
                adagrad_step(vectors[word], mask, d_inputs[at, line], accumulators[word:], learning_rate)
