"""The teacher: RoBERTa, fine-tuned on short texts, whose opinions of sentences both stages learn from."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from recipes import templates
from recipes.corpora import Row

BASE = "FacebookAI/roberta-base"
# Two cores afford more labels from ten of its twelve layers, of which the lowest stay as they are.
_LAYERS, _FROZEN = 10, 2
_LEARNING_RATE, _BATCH_TOKENS, _MAX_TOKENS = 4e-5, 640, 64

# The outputs are the logits of positive, negative and neutral, then that of holding both opinions.
_TARGETS = {"positive": (1, 0, 0), "negative": (0, 1, 0), "neutral": (0, 0, 1), "mixed": (0.5, 0.5, 0)}
_SST_TARGETS = {2: (0.02, 0.93, 0.05), 3: (0.27, 0.33, 0.4), 4: (0.93, 0.02, 0.05)}
_SHORT_REVIEWS = {
    "apps_stars": 2200, "games_steam": 1600, "amazon_stars": 2200, "amazon_24": 600, "pros_cons": 1600,
}  # fmt: skip
_INNER_STOP = re.compile(r"[.!?\n]\s+\S")

Example = tuple[str, tuple[float, float, float], float]  # a text, its target, and P(both) or NaN


def _examples(corpora: dict[str, list[Row]], draw: random.Random) -> list[Example]:
    examples = [
        (row["text"], _SST_TARGETS.get(row["stars"], _TARGETS[row["label"]]), np.nan)
        for row in corpora["sst"]
    ]
    examples += [(row["text"], _TARGETS[row["label"]], 0.0) for row in 2 * corpora["dynasent"]]
    for label in ("positive", "negative", "neutral"):
        tweets = [row["text"] for row in corpora["tweeteval"] if row["label"] == label]
        examples += [(text, _TARGETS[label], np.nan) for text in draw.sample(tweets, 2600)]
    for name, count in _SHORT_REVIEWS.items():
        for label in ("positive", "negative"):
            texts = [row["text"] for row in corpora[name] if row["label"] == label and len(row["text"]) < 140]
            examples += [(text, _TARGETS[label], np.nan) for text in draw.sample(texts, count // 2)]
    clauses = {
        label: [
            row["text"]
            for row in corpora["dynasent"]
            if row["label"] == label and len(row["text"]) < 60 and not _INNER_STOP.search(row["text"])
        ]
        for label in _TARGETS
    }
    written = templates.write(6000, clauses, draw)
    return examples + [
        (row["text"], _TARGETS[row["label"]], float(row["label"] == "mixed")) for row in written
    ]


def even_batches(tokens: list[list[int]], size: int) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
    """Rows of one length together, about `size` tokens at a time, so that nothing is padded."""
    lengths = np.array([len(row) for row in tokens])
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        for part in np.array_split(rows, -(-len(rows) * length // size)):
            yield part, torch.tensor([tokens[row] for row in part])


def _batches(tokenizer, texts: list[str], size: int) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
    for rows, tokens in even_batches(
        tokenizer(texts, truncation=True, max_length=_MAX_TOKENS)["input_ids"], size
    ):
        yield rows, tokens[:, :-1]  # the closing token says nothing


def fine_tune(corpora: dict[str, list[Row]], folder: Path, seed: int) -> None:
    draw = random.Random(seed)
    torch.manual_seed(seed)
    examples = _examples(corpora, draw)
    draw.shuffle(examples)
    texts, targets, is_mixed = zip(*examples, strict=True)
    targets, is_mixed = torch.tensor(targets), torch.tensor(is_mixed)
    tokenizer = AutoTokenizer.from_pretrained(BASE, add_prefix_space=True)
    model = AutoModelForSequenceClassification.from_pretrained(
        BASE, num_labels=4, num_hidden_layers=_LAYERS, attention_probs_dropout_prob=0.0
    ).train()
    for part in (model.roberta.embeddings, model.roberta.encoder.layer[:_FROZEN]):
        part.requires_grad_(False).eval()
    learned = [weights for weights in model.parameters() if weights.requires_grad]
    batches = list(_batches(tokenizer, list(texts), _BATCH_TOKENS))
    draw.shuffle(batches)
    optimizer = torch.optim.AdamW(learned, _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 60, 1 - step / len(batches))
    )
    for step, (rows, tokens) in enumerate(batches):
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(tokens).logits.float()
        known = ~is_mixed[rows].isnan()
        loss = torch.nn.functional.cross_entropy(logits[:, :3], targets[rows], reduction="sum")
        loss += torch.nn.functional.binary_cross_entropy_with_logits(
            logits[known, 3], is_mixed[rows][known], reduction="sum"
        )
        (loss / 32).backward()
        torch.nn.utils.clip_grad_norm_(learned, 2.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % 100 == 0:
            print(f"  teacher: step {step} of {len(batches)}, loss {loss.item() / len(rows):.2f}", flush=True)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)


class Teacher:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.bfloat16).eval()

    @torch.inference_mode()
    def logits(self, texts: list[str]) -> np.ndarray:
        found = np.empty((len(texts), 4), np.float32)
        for rows, tokens in _batches(self._tokenizer, texts, 1024):
            found[rows] = self._model(tokens).logits.float()
        return found
