"""Laying passages out in a grid for PyTorch's LSTM, and the steps around it that PyTorch does slowly."""

from typing import NamedTuple

import numba
import numpy as np
import torch

from tenor.crf.hcrf import new_trellis
from tenor.stages.careful.passages import passage_end
from tenor.text.corpus import Corpus
from tenor.training.hcrf_loss import GradientBuffers, chain_logits

# Each line of the grid holds several passages, with a GAP before each that resets the LSTM.
LINE, GAP = 96, -1


class Grid(NamedTuple):
    words: np.ndarray  # (lines, LINE) rows of embeddings
    starts: np.ndarray  # each clause's first place in the flat grid
    sizes: np.ndarray
    clauses: np.ndarray  # each clause's number in the corpus
    offsets: np.ndarray  # each text's first clause here, and the total


@numba.njit
def _lay_out(corpus, rows, texts, joined, skips, long):
    tokens = (corpus.clauses[corpus.texts[texts + 1]] - corpus.clauses[corpus.texts[texts]]).sum()
    count = (corpus.texts[texts + 1] - corpus.texts[texts]).sum()
    words, clauses = np.full(2 * (tokens + count) + LINE, GAP, np.int32), np.empty(count, np.int64)
    starts, offsets, at, made = np.empty(count, np.int64), np.zeros(len(texts) + 1, np.int64), 0, 0
    passages = 0
    for place, text in enumerate(texts):
        first, stop = corpus.texts[text], corpus.texts[text + 1]
        while first < stop:
            end = passage_end(corpus.clauses, corpus.clauses[1:], corpus.links[:stop], first)
            passages += 1
            if long[place] and skips[passages - 1] and (end < stop or made > offsets[place]):
                first = end
                continue
            size = corpus.clauses[end] - corpus.clauses[first]
            at += at % LINE > 0 and not joined[place]
            if at % LINE + size > LINE:
                at += -at % LINE
            words[at : at + size] = rows[corpus.clauses[first] : corpus.clauses[end]]
            for clause in range(first, end):
                starts[made], clauses[made] = at + corpus.clauses[clause] - corpus.clauses[first], clause
                made += 1
            first, at = end, at + size
        offsets[place + 1] = made
    return words[: at + -at % LINE], starts[:made], clauses[:made], offsets


def lay_out(
    corpus: Corpus,
    rows: np.ndarray,
    texts: np.ndarray,
    joined: np.ndarray,
    skips: np.ndarray,
    long: np.ndarray,
) -> Grid:
    """`rows` has each token's embedding. A `joined` text is read on from the one before it.

    A `long` text loses the passages whose place in `skips` is set, but keeps at least one.
    """
    words, starts, clauses, offsets = _lay_out(corpus, rows, texts, joined, skips, long)
    # oneDNN compiles anew for each shape, so there are few.
    words = np.pad(words, (0, -len(words) % (4 * LINE)), constant_values=GAP).reshape(-1, LINE)
    return Grid(words, starts, corpus.clauses[clauses + 1] - corpus.clauses[clauses], clauses, offsets)


@numba.njit(fastmath=True)
def _pool(states, starts, sizes):
    pooled = np.zeros((len(starts), 2, states.shape[2]), np.float32)
    for clause in range(len(starts)):
        most, mean = pooled[clause, 0], pooled[clause, 1]
        most[:] = -1
        for at in range(starts[clause], starts[clause] + sizes[clause]):
            state = states[at % LINE, at // LINE]
            for unit in range(len(state)):
                most[unit] = max(most[unit], state[unit])
                mean[unit] += state[unit]
        mean /= sizes[clause]
    return pooled


@numba.njit(fastmath=True)
def _unpool(states, starts, sizes, pooled, slopes):
    found = np.zeros_like(states)
    for clause in range(len(starts)):
        most, of_most, of_mean = (
            pooled[clause, 0],
            slopes[clause, 0].copy(),
            slopes[clause, 1] / np.float32(sizes[clause]),
        )
        for at in range(starts[clause], starts[clause] + sizes[clause]):
            state, slope = states[at % LINE, at // LINE], found[at % LINE, at // LINE]
            for unit in range(len(state)):
                share = of_most[unit] * np.float32(state[unit] == most[unit])
                slope[unit], of_most[unit] = of_mean[unit] + share, of_most[unit] - share
    return found


class Pool(torch.autograd.Function):
    """From (LINE, lines, units) states to each clause's largest and mean, (clauses, 2, units)."""

    @staticmethod
    def forward(context, states, grid):
        context.inputs = states.detach().contiguous().numpy(), grid.starts, grid.sizes
        context.pooled = _pool(*context.inputs)
        return torch.from_numpy(context.pooled)

    @staticmethod
    def backward(context, slopes):
        return torch.from_numpy(_unpool(*context.inputs, context.pooled, slopes.contiguous().numpy())), None


class Chain(torch.autograd.Function):
    """The hidden CRF's logit for each text, from its clauses' three sums and the log transitions."""

    @staticmethod
    def forward(context, sums, transitions, offsets, links):
        sums, texts = sums.detach().double().contiguous().numpy(), len(offsets) - 1
        lesson = GradientBuffers(sums, np.empty_like(sums), new_trellis(np.diff(offsets).max()))
        logits, counts = np.empty(texts), np.empty((texts, transitions.numel()))
        chain_logits(lesson, offsets, links, transitions.detach().double().exp().numpy(), logits, counts)
        context.found = torch.tensor(lesson.slopes).float(), torch.tensor(counts).float()
        context.sizes, context.shape = torch.from_numpy(np.diff(offsets)), transitions.shape
        return torch.from_numpy(logits).float()

    @staticmethod
    def backward(context, slopes):
        of_sums, counts = context.found
        of_sums = of_sums * slopes.repeat_interleave(context.sizes)[:, None]
        return of_sums, (slopes @ counts).view(context.shape), None, None


@numba.njit(fastmath=True)
def embed(vectors, words, masks, picks):
    """(LINE, lines, width + 2): each word's vector under a dropout mask, then a flag for a GAP."""
    width = vectors.shape[1]
    inputs = np.zeros((LINE, len(words), width + 2), np.float32)
    for line in range(len(words)):
        for at in range(LINE):
            if words[line, at] == GAP:
                inputs[at, line, width] = 1
            else:
                vector, mask, row = vectors[words[line, at]], masks[picks[line, at]], inputs[at, line]
                for unit in range(width):
                    row[unit] = vector[unit] * mask[unit]
    return inputs


@numba.njit(fastmath=True)
def update(vectors, squares, words, masks, picks, slopes, rate):
    """An AdaGrad step for each word that `embed` looked up, with one pace a word."""
    width = vectors.shape[1]
    for line in range(len(words)):
        for at in range(LINE):
            word = words[line, at]
            if word != GAP:
                vector, mask, slope, size = (
                    vectors[word],
                    masks[picks[line, at]],
                    slopes[at, line],
                    np.float32(0),
                )
                for unit in range(width):
                    size += slope[unit] * slope[unit]
                squares[word] += size
                step = np.float32(rate / np.sqrt(squares[word]))
                for unit in range(width):
                    vector[unit] -= step * slope[unit] * mask[unit]
