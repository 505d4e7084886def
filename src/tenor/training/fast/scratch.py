"""A fast stage learned from a user's rows alone, in any language."""

import numpy as np

from tenor.cascade.cascade import Cascade
from tenor.stages.heads import FAST_HEAD_SHAPE, MARGIN_ROW, MIXED_ROW, NEUTRAL_ROW, HeadFeature
from tenor.text.scanner import Scanner
from tenor.training.fast.fit import fit_fast_stage
from tenor.training.fast.language_id import word_counts
from tenor.training.fast.sgd import SgdConfig
from tenor.training.shards import Rows, shard_examples

_MIN_TEXTS, _MAX_SLOTS = 2, 1 << 21
# Until it is calibrated, the head takes the logit at its word, and rules out neutral and mixed.
_HEAD = np.zeros(FAST_HEAD_SHAPE)
_HEAD[MARGIN_ROW, HeadFeature.ABS_LOGIT] = 1
_HEAD[[NEUTRAL_ROW, MIXED_ROW], HeadFeature.BIAS] = -8


def _sgd_config(tokens: int) -> SgdConfig:
    """Less text needs a higher learning rate, and leaves time for more runs."""
    rate, runs = np.clip(0.6 * (5e6 / tokens) ** 0.5, 0.6, 2.5), np.clip(12e6 // tokens, 1, 6)
    return SgdConfig(
        int(runs),
        epochs=5 if tokens < 5e6 else 4,
        polarity_lr=float(rate),
        state_lr=0.3,
        dropout=0.5,
        excerpt_rate=0.15,
    )


def from_scratch(scanner: Scanner, rows: Rows, seed: int, threads: int) -> Cascade:
    examples = shard_examples(rows, scanner)
    slots = min(1 << len(examples.sample.corpus.hashes).bit_length() + 3, _MAX_SLOTS)
    # A few thousand rows show only part of a language, so every known word counts fully for it.
    hashes, counts = word_counts(examples.sample.corpus)
    words = hashes[np.argsort(-counts, kind="stable")][: slots // 8]
    known_words = words, np.full(len(words), 127)
    weights = fit_fast_stage(
        examples,
        known_words,
        _sgd_config(len(examples.sample.corpus.hashes)),
        slots,
        _MIN_TEXTS,
        seed,
        threads,
    )
    return Cascade(scanner, weights._replace(review_head=_HEAD))
