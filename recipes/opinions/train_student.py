"""Training the student."""

import time
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.recfunctions import structured_to_unstructured

from recipes.opinions.examples import Example, Tokenized, joined_links
from recipes.opinions.loss import tagging_loss
from recipes.opinions.student import Student
from tenor.opinions.features import CAPITAL, FIRST_WORD, OPENS_SENTENCE, SECOND_CAPITAL, TOKEN
from tenor.stages.careful.vocabulary import UNKNOWN

WORD, _, SHAPE = range(3)
_DECAY_STEPS = 20


class TrainConfig(NamedTuple):
    tokens: float  # read in all
    batch_tokens: int = 4096
    learning_rate: float = 3e-3
    muon_learning_rate: float = 0.007  # of the blocks' matrices
    embedding_learning_rate: float = 0.004
    weight_decay: float = 0.03
    embedding_weight_decay: float = 0.08  # without it, rare words let the student learn texts by heart
    word_dropout: float = 0.02
    rare_word_dropout: float = 0.3
    cut_rate: float = 0.1  # of the places between sentences, so that a sentence can be read alone
    lower_case_rate: float = 0.05  # of the texts


def features_of(texts: list[Tokenized]) -> tuple[np.ndarray, np.ndarray]:
    """The arguments of `Student.forward`."""
    records = np.frombuffer(b"".join(text.records.data for text in texts), TOKEN)
    features = structured_to_unstructured(records[["word", "suffix", "shape"]], copy=True)
    return features, np.cumsum([0, *(len(text.records) for text in texts)])


def _augmented(texts: list[Tokenized], config: TrainConfig, random: np.random.Generator):
    features, bounds = features_of(texts)
    ranks = features[:, WORD] - FIRST_WORD
    dropout = (config.word_dropout + config.rare_word_dropout * ranks / (ranks + 30_000)) * (ranks > 150)
    features[random.random(len(ranks)) < dropout, WORD] = FIRST_WORD + UNKNOWN
    is_lowered = (random.random(len(texts)) < config.lower_case_rate).repeat(np.diff(bounds))
    features[is_lowered, SHAPE] &= ~(CAPITAL | SECOND_CAPITAL)
    sentences = np.flatnonzero(features[:, SHAPE] & OPENS_SENTENCE)
    return features, np.union1d(bounds, sentences[random.random(len(sentences)) < config.cut_rate])


def _batches(examples: list[Example], config: TrainConfig, random: np.random.Generator) -> list[np.ndarray]:
    lengths = np.array([len(example.tags) for example in examples])
    order = np.concatenate(
        [random.permutation(len(examples)) for _ in range(int(config.tokens / lengths.sum()) + 1)]
    )
    read = lengths[order].cumsum()
    read = read[read <= config.tokens]
    return np.split(order[: len(read)], np.flatnonzero(np.diff(read // config.batch_tokens)) + 1)


def train(student: Student, examples: list[Example], config: TrainConfig, seed: int) -> None:
    random = np.random.default_rng(seed)
    batches = _batches(examples, config, random)
    layers = [*student.expand, *student.project]
    matrices = [layer.weight for layer in layers]
    others = [
        *(layer.bias for layer in layers),
        *student.output.parameters(),
        student.projection.weight,
        student.position_bias,
    ]
    optimizers = [
        torch.optim.Muon(matrices, config.muon_learning_rate, config.weight_decay),
        torch.optim.AdamW(
            others, config.learning_rate, (0.9, 0.98), weight_decay=config.weight_decay, fused=True
        ),
        torch.optim.SparseAdam([student.own.weight], config.embedding_learning_rate, (0.9, 0.99)),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / 30, 1, 1.2 * (1 - step / len(batches)))
        )
        for optimizer in optimizers
    ]
    started, losses = time.monotonic(), []
    for step, rows in enumerate(batches, 1):
        batch = [examples[row] for row in rows]
        with torch.autocast("cpu", torch.bfloat16):
            logits, link_vectors = student(*_augmented([example.tokens for example in batch], config, random))
        tags = np.concatenate([example.tags for example in batch])
        loss = tagging_loss(logits, link_vectors, student.position_bias, tags, joined_links(batch)) / len(
            tags
        )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(matrices + others, 1.0, foreach=True)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step % _DECAY_STEPS == 0:  # SparseAdam has no weight decay
            learning_rate = optimizers[-1].param_groups[0]["lr"]
            student.own.weight.data *= 1 - _DECAY_STEPS * learning_rate * config.embedding_weight_decay
        losses.append(loss.item())
        if step % 2000 == 0 or step == len(batches):
            seconds, mean = time.monotonic() - started, np.mean(losses[-200:])
            print(
                f"  student: step {step} of {len(batches)}, loss {mean:.4f}, {seconds:.0f} s",
                flush=True,
            )
