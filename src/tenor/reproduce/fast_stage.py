"""tenor's own fast stage, trained from scratch, to set beside the papers' models."""

import numpy as np

from tenor.jit import Array
from tenor.model import Model
from tenor.stages.fast.stage import FastStage
from tenor.stages.fast.verdicts import NEGATIVE, POSITIVE
from tenor.text.corpus import scan_corpus
from tenor.text.scanner import current_alphabet
from tenor.training.descent import Schedule
from tenor.training.examples import prepare
from tenor.training.fitting import fit_weights

# For thousands of reviews, not the bundled model's half million. Chosen on reviews that neither paper tests.
_SCHEDULE = Schedule(runs=4, epochs=10, polarity_rate=1.0, gate_rate=0.1, excerpts=0.0)
_TABLE_SLOTS, _LEAST_TEXTS = 1 << 20, 2


def fast_stage_answers(texts: Array, labels: Array, new_texts: Array) -> Array:
    """1 or 0 by the sign of each new text's score, and -1 where there is none."""
    alphabet = current_alphabet()
    examples = prepare(list(texts), np.where(labels, POSITIVE, NEGATIVE), np.ones(len(texts)), [], alphabet)
    weights = fit_weights(examples, scan_corpus([], alphabet), _SCHEDULE, _TABLE_SLOTS, _LEAST_TEXTS, seed=0)
    scores = Model(FastStage(alphabet, weights), {}).score(new_texts)["sentiment_score"].to_numpy()
    return np.where(np.isnan(scores), -1, scores > 0)
