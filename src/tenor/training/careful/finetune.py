"""Fine-tuning a careful stage: its embeddings go on learning, and the rest of the network is frozen."""

import math
from typing import NamedTuple

import numpy as np

from tenor._jit.activations import clip
from tenor._jit.decorators import inlined, kernel
from tenor._jit.float32x16 import LANES, load, store
from tenor._jit.matvec import empty_aligned, padded
from tenor._jit.references import by_reference
from tenor._utils.arrays import Array, read_only
from tenor._utils.parallel import checkpoint
from tenor.crf.hcrf import sigmoid
from tenor.stages.careful.features import ClauseOutput
from tenor.stages.careful.network import (
    Network,
    NetworkBuffers,
    build_network,
    encode_clauses,
    new_network_buffers,
)
from tenor.stages.careful.vocabulary import TOKEN_ID, UNKNOWN, fill_table, token_ids_of
from tenor.stages.careful.weights import (
    EMBEDDING_ONE,
    CarefulHeads,
    CarefulStage,
    EncoderWeights,
    quantize_embeddings,
)
from tenor.stages.heads import NEGATIVE, POSITIVE
from tenor.text.corpus import Corpus
from tenor.training.careful.backward import Backward, backpropagate, new_backward
from tenor.training.careful.review_loss import review_logits, review_logits_backward
from tenor.training.examples import Examples
from tenor.training.fast.language_id import word_counts
from tenor.training.fast.sgd import next_random
from tenor.training.hcrf_loss import GradientBuffers, new_gradient_buffers


class FinetuneConfig(NamedTuple):
    epochs: int = 8
    learning_rate: float = 3.0
    initial_accumulator: float = 3.0  # AdaGrad's
    dropout: float = 0.4
    word_dropout: float = 0.2


CONFIG = FinetuneConfig()
# Fewer epochs keep a large file within this many tokens. Longer reviews are left to the fast stage.
_MAX_TRAINING_TOKENS, _MAX_REVIEW_TOKENS = 25_000_000, 5000
_STEPS_PER_CALL = 256
_MIN_USES, _MAX_NEW_WORDS = 3, 20_000
_NEVER_DROPPED, _DROPOUT_MASKS = 100, 1024  # the commonest words; the masks to draw from


class _Embeddings(NamedTuple):
    vectors: Array  # float32
    accumulators: Array  # AdaGrad's, one a word
    dropout_masks: Array
    corpus_ids: Array  # each token's word
    # For each token of the review at hand: its word, or UNKNOWN where that is dropped, and its mask.
    words: Array
    masks: Array


class Step(NamedTuple):
    """Buffers for one review. The network's embeddings are a view of `inputs`, with a row for each token."""

    network: Network
    inputs: Array
    token_ids: Array
    bounds: Array
    buffers: NetworkBuffers
    outputs: Array
    crf: GradientBuffers
    backward: Backward


def new_step(stage: CarefulStage, tokens: int) -> Step:
    network = build_network(
        stage._replace(encoder=stage.encoder._replace(embeddings=stage.encoder.embeddings[:0]))
    )
    inputs = np.zeros((tokens, network.encoder.embeddings.shape[1]), np.int8)
    return Step(
        network=network._replace(encoder=network.encoder._replace(embeddings=read_only(inputs))),
        inputs=inputs,
        token_ids=np.arange(tokens, dtype=np.int32),
        bounds=np.zeros(tokens + 1, np.int64),
        buffers=new_network_buffers(network, tokens, taped=True),
        outputs=empty_aligned((tokens, len(ClauseOutput)), np.float32),
        crf=new_gradient_buffers(tokens),
        backward=new_backward(stage, tokens),
    )


@inlined
def _embed(corpus_ids: Array, seed: int, word_dropout: float, embeddings: _Embeddings, inputs: Array) -> None:
    """Fill `inputs` with one review's embeddings, under both kinds of dropout."""
    for token in range(len(corpus_ids)):
        seed, word = next_random(seed), corpus_ids[token]
        is_dropped = word > _NEVER_DROPPED and seed >> 32 & 255 < 256 * word_dropout
        embeddings.words[token] = UNKNOWN if is_dropped else word
        embeddings.masks[token] = seed >> 40 & _DROPOUT_MASKS - 1
        vector, mask = (
            embeddings.vectors[embeddings.words[token]],
            embeddings.dropout_masks[embeddings.masks[token]],
        )
        for at in range(0, len(vector), LANES):
            store(inputs[token], at, clip(load(vector, at) * load(mask, at) * EMBEDDING_ONE, 127.0))


@inlined
def adagrad_step(
    vector: Array, mask: Array, gradient: Array, accumulator: Array, learning_rate: float
) -> None:
    """For one use of an embedding under a dropout `mask`. Its dimensions share `accumulator[0]`."""
    squared_norm = np.float32(0)
    for unit in range(len(vector)):
        squared_norm += gradient[unit] * gradient[unit]
    accumulator[0] += squared_norm
    step_size = np.float32(learning_rate / math.sqrt(accumulator[0]))
    for unit in range(len(vector)):
        vector[unit] -= step_size * gradient[unit] * mask[unit]


@kernel
def _train_steps(
    examples: Examples,
    order: Array,
    seeds: Array,
    first_step: int,
    config: FinetuneConfig,
    trains_mixed: bool,
    heads: CarefulHeads,
    embeddings: _Embeddings,
    step: Step,
) -> None:
    """One review a step, on the log loss of its logit and, with `trains_mixed`, of its mixed logit."""
    corpus, bounds, back = examples.corpus, step.bounds, step.backward
    for index in range(first_step, min(first_step + _STEPS_PER_CALL, len(order))):
        row = order[index]
        first, end = corpus.text_bounds[row], corpus.text_bounds[row + 1]
        count, links, outputs = end - first, corpus.links[first:end], step.outputs[: end - first]
        for clause in range(count + 1):
            bounds[clause] = corpus.clause_bounds[first + clause] - corpus.clause_bounds[first]
        corpus_ids = embeddings.corpus_ids[corpus.clause_bounds[first] : corpus.clause_bounds[end]]
        _embed(corpus_ids, seeds[index], config.word_dropout, embeddings, step.inputs)

        encode_clauses(step.network, step.token_ids, bounds, links, count, step.buffers, outputs)
        logit, mixed_logit = review_logits(outputs, links, heads.transitions, heads.position_bias, step.crf)

        label, weight = examples.labels[row], examples.weights[row]
        target = 1.0 if label == POSITIVE else 0.0 if label == NEGATIVE else 0.5
        d_logit = weight * (sigmoid(logit) - target)
        d_mixed = weight * (sigmoid(mixed_logit) - (target == 0.5)) if trains_mixed else 0.0
        review_logits_backward(outputs, heads.position_bias, step.crf, d_logit, d_mixed, back.d_outputs)
        backpropagate(back, bounds, links, count, step.buffers)

        learning_rate = config.learning_rate * (1 - index / len(order))
        for token in range(len(corpus_ids)):
            word, mask = embeddings.words[token], embeddings.dropout_masks[embeddings.masks[token]]
            accumulator = embeddings.accumulators[word:]
            adagrad_step(embeddings.vectors[word], mask, back.d_embeddings[token], accumulator, learning_rate)


def _with_new_words(encoder: EncoderWeights, corpus: Corpus) -> EncoderWeights:
    """Each starts as a copy of the unknown word."""
    hashes, counts = word_counts(corpus)
    is_new = (token_ids_of(encoder.vocabulary, hashes) == UNKNOWN) & (counts >= _MIN_USES)
    room = min(_MAX_NEW_WORDS, TOKEN_ID - len(encoder.embeddings))
    hashes = hashes[is_new][np.argsort(-counts[is_new], kind="stable")][:room]
    vocabulary = encoder.vocabulary.copy()
    fill_table(vocabulary, hashes, len(encoder.embeddings) + np.arange(len(hashes)))
    embeddings = np.vstack([encoder.embeddings, encoder.embeddings[[UNKNOWN] * len(hashes)]])
    return encoder._replace(vocabulary=vocabulary, embeddings=embeddings)


def finetune_careful(base: CarefulStage, examples: Examples, seed: int) -> CarefulStage:
    corpus, random, config = examples.corpus, np.random.default_rng(seed), CONFIG
    encoder, step = _with_new_words(base.encoder, corpus), new_step(base, _MAX_REVIEW_TOKENS)
    padded_size = step.inputs.shape[1]
    embeddings = _Embeddings(
        vectors=padded(encoder.embeddings, padded_size) / np.float32(EMBEDDING_ONE),
        accumulators=np.full(len(encoder.embeddings), config.initial_accumulator, np.float32),
        dropout_masks=(random.random((_DROPOUT_MASKS, padded_size)) > config.dropout)
        / np.float32(1 - config.dropout),
        corpus_ids=token_ids_of(encoder.vocabulary, corpus.hashes),
        words=np.empty(_MAX_REVIEW_TOKENS, np.int64),
        masks=np.empty(_MAX_REVIEW_TOKENS, np.int64),
    )
    sizes = np.diff(corpus.clause_bounds[corpus.text_bounds])
    usable = np.flatnonzero((sizes > 0) & (sizes <= _MAX_REVIEW_TOKENS))
    order = np.concatenate([random.permutation(usable) for _ in range(config.epochs)])
    order = order[sizes[order].cumsum() <= _MAX_TRAINING_TOKENS]
    trains_mixed = not np.isin(examples.labels, (POSITIVE, NEGATIVE)).all()
    seeds = random.integers(1 << 63, size=len(order))
    arguments = by_reference(base.heads), by_reference(embeddings), by_reference(step)
    for first_step in range(0, len(order), _STEPS_PER_CALL):  # a kernel cannot be interrupted
        checkpoint()
        _train_steps(examples, order, seeds, first_step, config, trains_mixed, *arguments)
    trained = quantize_embeddings(embeddings.vectors[:, : base.config.embedding_size])
    return base._replace(encoder=encoder._replace(embeddings=trained))
