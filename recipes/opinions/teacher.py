"""The teacher: RoBERTa, fine-tuned to tag whole reviews.

Corpora disagree on what is an opinion and on where it ends. So each convention has an output layer of its
own, added to one that all share, and no corpus can unteach another.
"""

import random
from collections.abc import Callable, Iterator

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from recipes.opinions.examples import Example, Tokenized, joined_links
from recipes.opinions.loss import tagging_loss
from tenor.opinions.tags import POSITIONS, TAGS

BASE = "FacebookAI/roberta-base"
CONVENTIONS = ("guide", "memd", "dmaste", "oats", "mams")
_LINK_SIZE, _MAX_PIECES = 64, 512
_HEAD_LEARNING_RATE, _BATCH_PIECES = 1e-3, 896

Pieces = tuple[list[int], np.ndarray]  # a text's word pieces, and the one that begins each token


class Teacher(torch.nn.Module):
    def __init__(self, base: str = BASE, frozen_layers: int = 2) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(base, add_prefix_space=True)
        # On a CPU, dropout and fused attention would each take a quarter of the time.
        self.encoder = AutoModel.from_pretrained(
            base,
            attn_implementation="eager",
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        for part in (self.encoder.embeddings, self.encoder.encoder.layer[:frozen_layers]):
            part.requires_grad_(False)
        size = self.encoder.config.hidden_size
        self.shared = torch.nn.Linear(size, 2 * TAGS)
        self.conventions = torch.nn.Linear(size, len(CONVENTIONS) * 2 * TAGS)
        self.link = torch.nn.Linear(size, 2 * _LINK_SIZE)
        self.position_bias = torch.nn.Parameter(torch.zeros(POSITIONS))
        torch.nn.init.zeros_(self.conventions.weight)

    def pieces(self, texts: list[Tokenized]) -> list[Pieces]:
        encoded = self.tokenizer(
            [text.text for text in texts],
            truncation=True,
            max_length=_MAX_PIECES,
            return_offsets_mapping=True,
        )
        return [
            (ids, 1 + np.searchsorted([end for _, end in offsets[1:-1]], text.records["start"], "right"))
            for text, ids, offsets in zip(texts, encoded["input_ids"], encoded["offset_mapping"], strict=True)
        ]

    def padded(self, batch: list[Pieces]) -> tuple[torch.Tensor, torch.Tensor]:
        """The pieces' ids, and their attention mask."""
        ids = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(ids) for ids, _ in batch], True, self.tokenizer.pad_token_id
        )
        return ids, ids != self.tokenizer.pad_token_id

    def heads(self, states: torch.Tensor, batch: list[Pieces]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each token's logits, as (tokens, conventions, 2, TAGS), and its link vectors."""
        rows = np.concatenate([firsts + row * states.shape[1] for row, (_, firsts) in enumerate(batch)])
        states = states.flatten(0, 1)[rows].float()
        own = self.conventions(states).view(len(states), -1, 2, TAGS)
        return self.shared(states).view(-1, 1, 2, TAGS) + own, self.link(states) * _LINK_SIZE**-0.25

    def forward(self, batch: list[Pieces]) -> tuple[torch.Tensor, torch.Tensor]:
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(*self.padded(batch)).last_hidden_state
        return self.heads(states, batch)


def similar_lengths(pieces: list[Pieces], size: int, draw: random.Random) -> Iterator[list[int]]:
    """Batches of rows that need little padding, of about `size` pieces."""
    batch: list[int] = []
    for row in sorted(range(len(pieces)), key=lambda row: len(pieces[row][0]) + draw.random()):
        if batch and (len(batch) + 1) * len(pieces[row][0]) > size:
            yield batch
            batch = []
        batch.append(row)
    yield batch


def fine_tune(
    teacher: Teacher,
    passes: list[list[Example]],
    learning_rate: float,
    decay: Callable[[float], float],
    seed: int,
) -> None:
    """`decay` gives the share of the learning rate, from the share of the steps that are done."""
    draw, batches = random.Random(seed), []
    for examples in passes:
        pieces = teacher.pieces([example.tokens for example in examples])
        groups = list(similar_lengths(pieces, _BATCH_PIECES, draw))
        draw.shuffle(groups)
        batches += [([examples[row] for row in rows], [pieces[row] for row in rows]) for rows in groups]
    body = [weights for weights in teacher.encoder.parameters() if weights.requires_grad]
    heads = [weights for name, weights in teacher.named_parameters() if not name.startswith("encoder.")]
    optimizer = torch.optim.AdamW(
        [{"params": body}, {"params": heads, "lr": _HEAD_LEARNING_RATE}],
        learning_rate,
        (0.9, 0.99),
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 40, decay(step / len(batches)))
    )
    for step, (examples, pieces) in enumerate(batches):
        logits, link_vectors = teacher(pieces)
        conventions = np.repeat(
            [CONVENTIONS.index(own.corpus) if own.corpus in CONVENTIONS else 0 for own in examples],
            [len(example.tags) for example in examples],
        )
        tags = np.concatenate([example.tags for example in examples])
        own_logits = logits[np.arange(len(tags)), conventions]
        loss = tagging_loss(own_logits, link_vectors, teacher.position_bias, tags, joined_links(examples))
        (loss / _BATCH_PIECES).backward()
        torch.nn.utils.clip_grad_norm_(body + heads, 2.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % 50 == 0:
            print(f"  teacher: step {step} of {len(batches)}, loss {loss.item() / len(tags):.2f}", flush=True)


@torch.inference_mode()
def predict(teacher: Teacher, texts: list[Tokenized]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each text, its tags' probabilities under each convention, and its link vectors."""
    pieces, found = teacher.pieces(texts), {}
    for rows in similar_lengths(pieces, _BATCH_PIECES, random.Random(0)):
        logits, link_vectors = teacher([pieces[row] for row in rows])
        splits = np.cumsum([len(texts[row].records) for row in rows[:-1]], dtype=int)
        parts = (np.split(values.half().numpy(), splits) for values in (logits.softmax(-1), link_vectors))
        found.update(zip(rows, zip(*parts, strict=True), strict=True))
    return [found[row] for row in range(len(texts))]
