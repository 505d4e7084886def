"""Training the careful stage's network."""

import time
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from recipes.batching import Grid, embed, lay_out, update_embeddings
from recipes.careful_data import Dataset
from recipes.network import Network
from tenor.stages.careful.features import ClauseOutput
from tenor.stages.careful.vocabulary import UNKNOWN, token_ids_of
from tenor.stages.careful.weights import CarefulStage, NetworkConfig

# In tokens: a short text counts as a sentence, and a long one may lose passages to dropout.
_SHORT, _LONG = 30, 60


class TrainConfig(NamedTuple):
    epochs: float = 14
    sentence_sampling_rate: float = 0.65  # of each short text, in an epoch
    batch_tokens: int = 8000
    learning_rate: float = 5e-3
    embedding_learning_rate: float = 2.0
    initial_accumulator: float = 5.0  # the embeddings' AdaGrad's
    weight_decay: float = 0.08
    dropout: float = 0.25
    word_dropout: float = 0.04
    rare_word_dropout: float = 0.55
    passage_dropout: float = 0.5
    max_review_weight: float = 3
    joining_rate: float = 0.2


def _loss(network: Network, inputs, grid: Grid, dataset: Dataset, texts, clause_weights, review_weights):
    """Cross-entropy for each clause's own three probabilities, and for each text's two logits."""
    with torch.autocast("cpu", torch.bfloat16):
        states = network.encode(inputs.bfloat16())
    outputs = network.clause_head(states, grid)
    polarity, neutrality = outputs[:, int(ClauseOutput.POLARITY)], outputs[:, int(ClauseOutput.NEUTRALITY)]
    log_probs = torch.stack([polarity / 2, -polarity / 2, neutrality], 1).log_softmax(1)
    targets = torch.from_numpy(np.nan_to_num(dataset.clauses[grid.clauses]))
    loss = -(targets * log_probs).sum(1) @ torch.from_numpy(clause_weights.repeat(np.diff(grid.offsets)))
    both_logits = network.review_logits(outputs, grid, dataset.corpus.links).T
    for logits, targets in zip(both_logits, (dataset.positive[texts], dataset.mixed[texts]), strict=True):
        weights = torch.from_numpy(review_weights * ~np.isnan(targets))
        loss += binary_cross_entropy_with_logits(
            logits, torch.from_numpy(np.nan_to_num(targets)), weights, reduction="sum"
        )
    return loss


def train(
    dataset: Dataset,
    vocabulary: np.ndarray,
    vectors: np.ndarray,
    sizes: NetworkConfig,
    config: TrainConfig,
    seed: int,
) -> CarefulStage:
    """`vectors` are the embeddings to start from, commonest word first."""
    random, corpus = np.random.default_rng(seed), dataset.corpus
    torch.manual_seed(seed)
    vectors, token_ids = vectors.copy(), token_ids_of(vocabulary, corpus.hashes)
    network, accumulators = Network(sizes), np.full(len(vectors), config.initial_accumulator, np.float32)
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=config.weight_decay, fused=True
    )
    dropout_masks = (random.random((1024, vectors.shape[1])) > config.dropout) / np.float32(
        1 - config.dropout
    )

    # Rare words are dropped most, or they would let the network learn reviews by heart.
    ranks = np.arange(len(vectors))
    word_dropout = (config.word_dropout + config.rare_word_dropout * ranks / (ranks + 15_000)) * (ranks > 100)

    # Half of a text's weight sets how often it is drawn, and half how much it then counts.
    lengths, sqrt_weights = np.diff(corpus.clause_bounds[corpus.text_bounds]), np.sqrt(dataset.weights)
    is_distilled = np.arange(len(lengths)) < dataset.distilled
    draws = (
        config.epochs
        * sqrt_weights
        * np.where(is_distilled | (lengths < _SHORT), config.sentence_sampling_rate, 1)
    )
    order = random.permutation(
        np.arange(len(lengths)).repeat((draws + random.random(len(lengths))).astype(int))
    )
    kept_lengths = lengths * np.where(lengths > _LONG, 1 - config.passage_dropout, 1)
    batches = np.split(
        order, np.flatnonzero(np.diff(kept_lengths[order].cumsum() // config.batch_tokens)) + 1
    )
    weights = (sqrt_weights * np.clip(lengths / _SHORT, 1, config.max_review_weight)).astype(np.float32)

    started = time.monotonic()
    for step, texts in enumerate(batches):
        # Unrelated sentences are sometimes read together, so that each keeps its own opinion.
        texts = texts[np.argsort(~is_distilled[texts], kind="stable")]
        joined = is_distilled[texts] & (random.random(len(texts)) < config.joining_rate)
        dropped = random.random(lengths[texts].sum()) < config.passage_dropout
        grid = lay_out(sizes, corpus, token_ids, texts, joined, dropped, lengths[texts] > _LONG)
        grid.words[random.random(grid.words.shape) < word_dropout[grid.words.clip(0)]] = UNKNOWN
        masks = random.integers(len(dropout_masks), size=grid.words.shape)
        stands_alone = ~(joined | np.roll(joined, -1))
        review_weights = (
            weights[texts] * stands_alone * np.where(is_distilled[texts], 0.7, 1).astype(np.float32)
        )

        lr_scale = min((step + 1) / 100, 1.0, 1.5 * (1 - step / len(batches)))
        optimizer.param_groups[0]["lr"] = config.learning_rate * lr_scale
        inputs = torch.from_numpy(embed(vectors, grid.words, dropout_masks, masks)).requires_grad_()
        _loss(network, inputs, grid, dataset, texts, weights[texts], review_weights).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 200)
        optimizer.step()
        optimizer.zero_grad()
        learning_rate = config.embedding_learning_rate * lr_scale
        update_embeddings(
            vectors, accumulators, grid.words, dropout_masks, masks, inputs.grad.numpy(), learning_rate
        )
        if step % 1000 == 0:
            print(f"  network: step {step} of {len(batches)}, {time.monotonic() - started:.0f} s", flush=True)
    return network.export(vocabulary, vectors)
