"""Training the careful stage's network, in PyTorch."""

import time
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from recipes.batching import Chain, Grid, Pool, embed, lay_out, update
from recipes.careful_data import Dataset
from recipes.embeddings import Words
from tenor.stages.careful.vocabulary import UNKNOWN, rows_of
from tenor.stages.careful.weights import HIDDEN, OUTPUTS, UNITS, WIDTH
from tenor.training.fast.sgd import first_transitions


class TrainConfig(NamedTuple):
    passes: float = 14
    sentence_visits: float = 0.65  # in a pass, of each short text
    batch_tokens: int = 8000
    rate: float = 5e-3
    word_rate: float = 2.0
    word_inertia: float = 5.0
    decay: float = 0.08
    dropout: float = 0.25
    word_dropout: float = 0.04
    rare_dropout: float = 0.55
    passage_dropout: float = 0.5
    review_weight: float = 3
    joining: float = 0.2


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(WIDTH + 2, UNITS, bidirectional=True)
        self.hidden = torch.nn.Linear(4 * UNITS, HIDDEN)
        self.output = torch.nn.Linear(HIDDEN, OUTPUTS)
        self.transitions = torch.nn.Parameter(torch.tensor(np.log(first_transitions())).float())
        self.edges = torch.nn.Parameter(torch.zeros(2))

    def clauses(self, inputs: torch.Tensor, grid: Grid) -> torch.Tensor:
        for weights in (self.lstm.weight_ih_l0, self.lstm.weight_ih_l0_reverse):
            weights.data[:, -2] = -40  # a gap shuts every gate
        with torch.autocast("cpu", torch.bfloat16):
            states = self.lstm(inputs.bfloat16())[0]
        return self.output(self.hidden(Pool.apply(states.float(), grid).flatten(1)).relu())

    def reviews(
        self, outputs: torch.Tensor, grid: Grid, links: np.ndarray
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits of positive and of mixed."""
        offsets = torch.from_numpy(grid.offsets)
        sizes, salience = offsets.diff(), outputs[:, 3].clamp(-20, 20)
        for edge, bonus in zip((offsets[:-1], offsets[1:] - 1), self.edges, strict=True):
            salience = salience.index_add(0, edge, bonus.expand(len(edge)))
        shares = salience.exp()[:, None] * torch.cat([torch.ones(len(outputs), 1), outputs[:, 4:]], 1)
        total, lean, mixed = torch.zeros(len(sizes), 3).index_add(0, torch.repeat_interleave(sizes), shares).T
        chain = Chain.apply(outputs[:, :3], self.transitions, grid.offsets, links[grid.clauses])
        return chain / sizes**0.5 + lean / total, mixed / total


def _loss(
    network: Network, inputs, grid: Grid, studies: Dataset, texts, weights, local_probs
) -> torch.Tensor:
    outputs = network.clauses(inputs, grid)
    own = torch.stack([outputs[:, 0] / 2, -outputs[:, 0] / 2, outputs[:, 2]], 1).log_softmax(1)
    targets = torch.from_numpy(np.nan_to_num(studies.clauses[grid.clauses]))
    loss = -(targets * own).sum(1) @ torch.from_numpy(weights.repeat(np.diff(grid.offsets)))
    found = network.reviews(outputs, grid, studies.corpus.links)
    for logits, wanted in zip(found, (studies.positive[texts], studies.mixed[texts]), strict=True):
        shares = torch.from_numpy(weights * local_probs * ~np.isnan(wanted))
        loss += binary_cross_entropy_with_logits(
            logits, torch.from_numpy(np.nan_to_num(wanted)), shares, reduction="sum"
        )
    return loss


def train(studies: Dataset, words: Words, plan: TrainConfig, seed: int) -> tuple[Network, np.ndarray]:
    """The network and its words' vectors."""
    random, corpus = np.random.default_rng(seed), studies.corpus
    torch.manual_seed(seed)
    vectors, rows = words.vectors.copy(), rows_of(words.table, corpus.hashes)
    network, squares = Network(), np.full(len(vectors), plan.word_inertia, np.float32)
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=plan.decay, fused=True
    )
    masks = (random.random((1024, vectors.shape[1])) > plan.dropout).astype(np.float32) / np.float32(
        1 - plan.dropout
    )

    # Rare words are hidden most, or they would let the network learn reviews by heart.
    ranks = np.arange(len(vectors))
    forgetting = (plan.word_dropout + plan.rare_dropout * ranks / (ranks + 15_000)) * (ranks > 100)

    # Half of a text's weight sets how often it is seen, and half how much it then counts.
    sizes, root = np.diff(corpus.clauses[corpus.texts]), np.sqrt(studies.weights)
    teacher_labels = np.arange(len(sizes)) < studies.teacher_labels
    visits = plan.passes * root * np.where(teacher_labels | (sizes < 30), plan.sentence_visits, 1)
    order = random.permutation(np.arange(len(sizes)).repeat((visits + random.random(len(sizes))).astype(int)))
    batches = np.split(
        order,
        np.flatnonzero(
            np.diff(
                (sizes * np.where(sizes > 60, 1 - plan.passage_dropout, 1))[order].cumsum()
                // plan.batch_tokens
            )
        )
        + 1,
    )
    weights = (root * np.clip(sizes / 30, 1, plan.review_weight)).astype(np.float32)
    started = time.monotonic()
    for step, texts in enumerate(batches):
        # Unrelated sentences are sometimes read together, so that each keeps its own opinion.
        texts = texts[np.argsort(~teacher_labels[texts], kind="stable")]
        joined = teacher_labels[texts] & (random.random(len(texts)) < plan.joining)
        grid = lay_out(
            corpus,
            rows,
            texts,
            joined,
            random.random(sizes[texts].sum()) < plan.passage_dropout,
            sizes[texts] > 60,
        )
        grid.words[random.random(grid.words.shape) < forgetting[grid.words.clip(0)]] = UNKNOWN
        picks = random.integers(len(masks), size=grid.words.shape)
        local_probs = (~(joined | np.roll(joined, -1)) * np.where(teacher_labels[texts], 0.7, 1)).astype(
            np.float32
        )
        pace = min((step + 1) / 100, 1.0, 1.5 * (1 - step / len(batches)))
        optimizer.param_groups[0]["lr"] = plan.rate * pace
        inputs = torch.from_numpy(embed(vectors, grid.words, masks, picks)).requires_grad_()
        _loss(network, inputs, grid, studies, texts, weights[texts], local_probs).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 200)
        optimizer.step()
        optimizer.zero_grad()
        update(vectors, squares, grid.words, masks, picks, inputs.grad.numpy(), plan.word_rate * pace)
        if step % 1000 == 0:
            print(f"  network: step {step} of {len(batches)}, {time.monotonic() - started:.0f} s", flush=True)
    return network, vectors
