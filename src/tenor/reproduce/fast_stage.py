"""tenor's own fast stage, trained from scratch, to set beside the papers' models."""

import numpy as np

from tenor._utils.arrays import Array
from tenor.model.model import Model
from tenor.stages.heads import NEGATIVE, POSITIVE
from tenor.text.build import english_scanner
from tenor.training.fast.scratch import from_scratch
from tenor.training.shards import Rows


def fast_stage_predictions(texts: Array, labels: Array, new_texts: Array) -> Array:
    """1 or 0 by the sign of each new text's score, and -1 where there is none."""
    rows = Rows(texts, np.where(labels, POSITIVE, NEGATIVE), np.ones(len(texts)), np.arange(len(texts)))
    scores = (
        Model(from_scratch(english_scanner(), rows, seed=0, threads=1), {})
        .score(new_texts)["sentiment_score"]
        .to_numpy()
    )
    return np.where(np.isnan(scores), -1, scores > 0)
