"""The student's rounds of training.

A run fits its texts too closely. Its mean with a gentler run that starts from it does better than either.
"""

import copy

import numpy as np
import torch

from recipes.opinions.examples import Example
from recipes.opinions.splicing import spliced
from recipes.opinions.student import Sizes, Student
from recipes.opinions.train_student import TrainConfig, train
from tenor.opinions.tags import NEGATIVE, POSITIVE

# The first two rounds are one block short, which saves a fifth of their time.
_ROUNDS = (
    TrainConfig(tokens=2e8, embedding_learning_rate=0.006, embedding_weight_decay=0, word_dropout=0.01),
    TrainConfig(tokens=5e7, muon_learning_rate=0.005, embedding_weight_decay=0.25, word_dropout=0.03),
    TrainConfig(tokens=1e8),
    TrainConfig(tokens=2.2e7, learning_rate=0.0015, muon_learning_rate=0.003, embedding_learning_rate=0.003),
    TrainConfig(
        tokens=2e7,
        learning_rate=0.001,
        muon_learning_rate=0.002,
        embedding_learning_rate=0.002,
        embedding_weight_decay=0.04,
    ),
)
_SPLICED = {NEGATIVE: 36_000, POSITIVE: 12_000}


def _train_and_average(student: Student, examples: list[Example], config: TrainConfig, seed: int) -> None:
    before = copy.deepcopy(student.state_dict())
    train(student, examples, config, seed)
    student.load_state_dict({name: (before[name] + own) / 2 for name, own in student.state_dict().items()})


def train_student(
    vectors: np.ndarray,
    sizes: Sizes,
    distilled: list[Example],
    own: list[Example],
    public: list[Example],
    seed: int,
) -> dict:
    """The weights of a `Student` of these sizes. `own` are the model-labelled examples."""
    torch.manual_seed(seed)
    examples = distilled + 2 * own + public
    student, spare = Student(vectors, sizes._replace(blocks=sizes.blocks - 1)), Student(vectors, sizes)
    train(student, examples, _ROUNDS[0], seed)
    _train_and_average(student, examples, _ROUNDS[1], seed + 1)
    for weights in spare.project[0].parameters():  # so that the new block starts by changing nothing
        weights.data.zero_()
    student.expand.insert(sizes.blocks // 2, spare.expand[0])
    student.project.insert(sizes.blocks // 2, spare.project[0])
    train(student, examples, _ROUNDS[2], seed + 1)
    _train_and_average(student, examples, _ROUNDS[3], seed + 1)
    _train_and_average(student, examples + public + spliced(distilled, _SPLICED, seed), _ROUNDS[4], seed + 1)
    return student.state_dict()
