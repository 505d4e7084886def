"""Rebuild the bundled opinion tagger:  python -m recipes.opinions WORK [--data FOLDER] [--output FILE]

A teacher learns from the public corpora and the model-labelled reviews, and labels many more reviews. The
student learns from all of those. Each long step is kept in the folder WORK.
"""

import random
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch

from recipes import embeddings
from recipes.checkpoints import checkpointed
from recipes.command import parse_arguments
from recipes.opinions import annotations, distillation, teacher, texts
from recipes.opinions.decoding import soft_examples
from recipes.opinions.examples import Example, to_examples
from recipes.opinions.pronouns import PRONOUNS
from recipes.opinions.schedule import train_student
from recipes.opinions.student import Sizes, Student
from recipes.opinions.train_student import features_of
from recipes.opinions.vocabulary import choose_vocabulary
from tenor.model.bundled import ENGLISH_OPINIONS
from tenor.opinions.decoder import Decoder, Thresholds
from tenor.opinions.kernel import TaggerWeights
from tenor.opinions.persistence import write_tagger
from tenor.opinions.tags import PHRASE

SEED = 0
PASSAGE_TOKENS = 256
# Chosen on the dev splits of memd and dmaste, and on the model-labelled validation domains.
THRESHOLDS = Thresholds(
    target_token=0.3, phrase_token=0.45, target=0.45, praise=0.5, complaint=0.45, reversed_complaint=0.8
)
REVIEW_BIAS = 1.0

_TEACHER_LEARNING_RATE = 5e-5
_OTHER_CORPORA = {"oats": 7000, "mams": 2000}  # rows that only the teacher's first pass reads
_SHARD_TEXTS, _SHARDS = 2000, 79
_RANGE_TEXTS = 1500


def train_teacher(
    data: Path, work: Path, own: list[Example], public: list[Example], vocabulary: np.ndarray
) -> None:
    draw = random.Random(SEED)
    torch.manual_seed(SEED)
    others = [
        row
        for name, rows in _OTHER_CORPORA.items()
        for row in draw.sample(annotations.public(data, name, "train"), rows)
    ]
    model = teacher.Teacher()
    teacher.fine_tune(
        model, [public + to_examples(others, vocabulary)], _TEACHER_LEARNING_RATE, lambda _: 1.0, SEED
    )
    passes = [own + draw.sample(public, len(public) // 2), own + public]
    teacher.fine_tune(model, passes, _TEACHER_LEARNING_RATE, lambda done: min(1, 1.25 * (1 - done)), SEED + 1)
    torch.save(model.state_dict(), work / "teacher.pt")


def distilled(work: Path, chosen: list[tuple[str, str]], vocabulary: np.ndarray) -> Iterator[Example]:
    labeller = cache(lambda: distillation.load_teacher(work))

    def label(start: int) -> list[Example]:
        outputs = distillation.label(labeller(), chosen[start : start + _SHARD_TEXTS], vocabulary)
        tagged = [distillation.blended(*output) for output in outputs]
        return list(soft_examples(tagged, labeller().position_bias.detach().numpy()))

    for start in range(0, _SHARDS * _SHARD_TEXTS, _SHARD_TEXTS):
        yield from checkpointed(work, f"labels_{start}", lambda start=start: label(start))


def targets_only(example: Example) -> Example:
    """The public corpora's phrases are not the guide's."""
    tags = example.tags.copy()
    tags[:, PHRASE] = 0
    return example._replace(tags=tags, links=example.links[:0])


def build(data: Path, work: Path) -> tuple[TaggerWeights, dict]:
    held_out = texts.HeldOut(data)
    chosen = checkpointed(work, "texts", lambda: texts.choose(data, held_out, SEED))
    words = checkpointed(work, "words", lambda: choose_vocabulary([text for text, _ in chosen]))
    labelled = annotations.model_labelled(data, *annotations.training_domains())
    own = to_examples([row for row in labelled if row.text not in held_out], words.table)
    public = to_examples(
        [row for name in ("memd", "dmaste") for row in annotations.public(data, name, "train")], words.table
    )
    if not (work / "teacher.pt").exists():
        train_teacher(data, work, own, public, words.table)
    soft = list(distilled(work, chosen, words.table))
    targets, student = list(map(targets_only, public)), Student(words.vectors, Sizes())
    student.load_state_dict(
        checkpointed(work, "student", lambda: train_student(words.vectors, Sizes(), soft, own, targets, SEED))
    )
    network = student.export(*features_of([example.tokens for example in soft[:_RANGE_TEXTS]]))
    decoder = Decoder(THRESHOLDS, REVIEW_BIAS, student.position_bias.detach().numpy())
    card = {
        "labelled_rows": Counter(example.corpus for example in own + public) | Counter(_OTHER_CORPORA),
        "distilled_rows": dict(sorted(Counter(name for _, name in chosen[: _SHARDS * _SHARD_TEXTS]).items())),
        "also_used": [teacher.BASE, embeddings.BASE],
        "seed": SEED,
    }
    return TaggerWeights(words.table, len(PRONOUNS), PASSAGE_TOKENS, network, decoder), card


if __name__ == "__main__":
    arguments = parse_arguments("Rebuild the bundled opinion tagger.", "aspects/memd", ENGLISH_OPINIONS)
    write_tagger(arguments.output, *build(arguments.data, arguments.work))
    print(f"Wrote {arguments.output}")
