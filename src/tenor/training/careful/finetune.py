"""Adapting a careful stage: its word vectors go on learning, and the rest of the network stays as it is."""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._utils.parallel import checkpoint
from tenor._utils.typing import Array
from tenor.crf.hcrf import sigmoid
from tenor.stages.careful import weights as w
from tenor.stages.careful.bilstm import Memory, Network, build_network, encode_clauses, new_memory
from tenor.stages.careful.review_head import attention, averages
from tenor.stages.careful.vocabulary import ROW, UNKNOWN, fill_table, rows_of
from tenor.stages.careful.weights import EMBEDDING_ONE, WIDTH, CarefulWeights, Judgement, Layers
from tenor.stages.heads import NEGATIVE, POSITIVE
from tenor.text.clauses import Clauses
from tenor.text.corpus import Corpus
from tenor.training.careful.backward import Backward, backpropagate, new_backward
from tenor.training.examples import Examples
from tenor.training.fast.language_id import word_counts
from tenor.training.fast.sgd import next_random
from tenor.training.hcrf_loss import GradientBuffers, chain_logits, new_gradient_buffers


class FinetuneConfig(NamedTuple):
    epochs: int = 8
    rate: float = 3.0
    inertia: float = 3.0
    dropout: float = 0.4
    word_dropout: float = 0.2


PACE = FinetuneConfig()
# Fewer epochs keep a large file within this many tokens. Longer reviews are left to the fast stage.
_MAX_VISITS, _LONGEST = 25_000_000, 5000
_STRIDE = 256
_MIN_USES, _MAX_NEW_WORDS, _NEVER_HIDDEN, _MASKS = 3, 20_000, 100, 1024


class _Words(NamedTuple):
    rows: Array  # per token of the corpus
    vectors: Array  # float32
    squares: Array  # one AdaGrad sum a word
    masks: Array  # dropout masks to pick from
    shown: Array  # per token of one review: its row, or UNKNOWN where it is hidden
    picks: Array  # and its mask


class _Work(NamedTuple):
    network: Network  # its embeddings are one review's, token by token
    clauses: Clauses
    memory: Memory
    back: Backward
    lesson: GradientBuffers
    offsets: Array
    logit: Array
    counts: Array


@inlined
def _present(corpus: Corpus, row: int, seed: int, hidden: float, words: _Words, work: _Work) -> int:
    """Lay out one review under dropout. Returns its number of clauses."""
    first, end = corpus.texts[row], corpus.texts[row + 1]
    start = corpus.clauses[first]
    for clause in range(first, end):
        work.clauses.firsts[clause - first] = corpus.clauses[clause] - start
        work.clauses.ends[clause - first] = corpus.clauses[clause + 1] - start
        work.clauses.links[clause - first] = corpus.links[clause]
    for token in range(corpus.clauses[end] - start):
        seed, word = next_random(seed), words.rows[start + token]
        words.shown[token] = UNKNOWN if word > _NEVER_HIDDEN and seed >> 32 & 255 < 256 * hidden else word
        words.picks[token], work.memory.rows[token] = seed >> 40 & _MASKS - 1, token
        vector, mask, given = (
            words.vectors[words.shown[token]],
            words.masks[words.picks[token]],
            work.network.embeddings[token],
        )
        for unit in range(WIDTH):
            steps = np.int32(np.rint(vector[unit] * mask[unit] * np.float32(EMBEDDING_ONE)))
            given[unit] = min(max(steps, np.int32(-127)), np.int32(127))
    return int(end - first)


@inlined
def _set_slopes(
    judgement: Judgement, count: int, label: int, weight: float, middles: bool, work: _Work
) -> None:
    """The log loss of the network's own logit and, if any label is in the middle, of its mixing."""
    outputs, lesson = work.memory.outputs, work.lesson
    for clause in range(count):
        for lane in range(3):
            lesson.sums[clause, lane] = outputs[clause, lane]
    work.offsets[1] = count
    chain_logits(lesson, work.offsets, work.clauses.links, judgement.transitions, work.logit, work.counts)
    (lean, mixing, total), brevity = averages(judgement.edges, outputs, count), 1 / math.sqrt(count)
    target = 1.0 if label == POSITIVE else 0.0 if label == NEGATIVE else 0.5
    of_logit = weight * (sigmoid(work.logit[0] * brevity + lean) - target)
    of_mixing = weight * middles * (sigmoid(mixing) - (target == 0.5))
    for clause in range(count):
        own, slopes = outputs[clause], work.back.outputs[clause]
        share = attention(judgement.edges, outputs, clause, count) / total
        for lane in range(3):
            slopes[lane] = of_logit * brevity * lesson.slopes[clause, lane]
        slopes[w.LEAN], slopes[w.MIXING] = of_logit * share, of_mixing * share
        slopes[w.SALIENCE] = share * (of_logit * (own[w.LEAN] - lean) + of_mixing * (own[w.MIXING] - mixing))


@kernel
def _learn(
    examples: Examples,
    order: Array,
    seeds: Array,
    first: int,
    pace: FinetuneConfig,
    middles: bool,
    judgement: Judgement,
    words: _Words,
    work: _Work,
) -> None:
    """Make the next `_STRIDE` visits from the `first`."""
    for visit in range(first, min(first + _STRIDE, len(order))):
        row = order[visit]
        count = _present(examples.corpus, row, seeds[visit], pace.word_dropout, words, work)
        encode_clauses(work.network, work.clauses, count, work.memory)
        _set_slopes(judgement, count, examples.labels[row], examples.weights[row], middles, work)
        backpropagate(work.back, work.clauses, count, work.memory)
        for token in range(work.clauses.ends[count - 1]):
            word, slopes, mask = words.shown[token], work.back.vectors[token], words.masks[words.picks[token]]
            size = np.float32(0)
            for unit in range(WIDTH):
                size += slopes[unit] * slopes[unit]
            words.squares[word] += size
            step = np.float32(pace.rate * (1 - visit / len(order)) / math.sqrt(words.squares[word]))
            for unit in range(WIDTH):
                words.vectors[word, unit] -= step * slopes[unit] * mask[unit]


def _with_new_words(layers: Layers, corpus: Corpus) -> Layers:
    hashes, counts = word_counts(corpus)
    new = (rows_of(layers.words, hashes) == UNKNOWN) & (counts >= _MIN_USES)
    hashes = hashes[new][np.argsort(-counts[new], kind="stable")][
        : min(_MAX_NEW_WORDS, ROW - len(layers.embeddings))
    ]
    table = layers.words.copy()
    fill_table(table, hashes, len(layers.embeddings) + np.arange(len(hashes)))
    return layers._replace(
        words=table, embeddings=np.vstack([layers.embeddings, layers.embeddings[[UNKNOWN] * len(hashes)]])
    )


def new_work(layers: Layers, judgement: Judgement, tokens: int) -> _Work:
    network = build_network(layers._replace(embeddings=layers.embeddings[:0]))
    return _Work(
        network._replace(embeddings=np.empty((tokens, WIDTH), np.int8)),
        Clauses(np.empty(tokens, np.int32), np.empty(tokens, np.int32), np.empty(tokens, np.uint8)),
        new_memory(tokens, tokens, taped=True),
        new_backward(layers, tokens, tokens),
        new_gradient_buffers(tokens),
        np.zeros(2, np.int64),
        np.empty(1),
        np.empty((1, judgement.transitions.size)),
    )


def finetune_careful(base: CarefulWeights, examples: Examples, seed: int) -> CarefulWeights:
    corpus, random, pace = examples.corpus, np.random.default_rng(seed), PACE
    layers, sizes = _with_new_words(base.layers, corpus), np.diff(corpus.clauses[corpus.texts])
    words = _Words(
        rows_of(layers.words, corpus.hashes),
        layers.embeddings / np.float32(EMBEDDING_ONE),
        np.full(len(layers.embeddings), pace.inertia, np.float32),
        (random.random((_MASKS, WIDTH)) > pace.dropout) / np.float32(1 - pace.dropout),
        *np.empty((2, _LONGEST), np.int64),
    )
    usable = np.flatnonzero((sizes > 0) & (sizes <= _LONGEST))
    order = np.concatenate([random.permutation(usable) for _ in range(pace.epochs)])
    order = order[sizes[order].cumsum() <= _MAX_VISITS]
    middles = not np.isin(examples.labels, (POSITIVE, NEGATIVE)).all()
    judgement = Judgement(*map(np.array, base.judgement))
    work = new_work(Layers(*map(np.array, layers)), judgement, _LONGEST)
    seeds = random.integers(1 << 63, size=len(order))
    for first in range(0, len(order), _STRIDE):  # a kernel cannot be interrupted
        checkpoint()
        _learn(examples, order, seeds, first, pace, middles, judgement, words, work)
    embeddings = np.rint(words.vectors * EMBEDDING_ONE).clip(-127, 127).astype(np.int8)
    return base._replace(layers=layers._replace(embeddings=embeddings))
