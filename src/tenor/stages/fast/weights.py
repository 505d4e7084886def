"""What the fast stage learned."""

from typing import NamedTuple

import numpy as np

from tenor._utils.arrays import Array
from tenor.crf.hcrf import TRANSITIONS_SHAPE, are_transitions
from tenor.stages.heads import FAST_HEAD_SHAPE, is_review_head


class LanguageConfig(NamedTuple):
    """How a text's words add up to the log odds that it is in the model's language. New models take these."""

    unknown_word_log_odds: float = -2.5
    log_odds_scale: float = 1 / 16  # a known word adds its LANGUAGE lane, times this, to an unknown word's
    misspelling_bonus: float = 3.5  # what a likely misspelling of a common word adds
    min_log_odds: float = -2.4  # below this, a text gets no answer

    def to_lanes(self, log_odds: Array | float) -> Array:
        """Words' log odds, as the table stores them."""
        lanes = np.round((np.asarray(log_odds) - self.unknown_word_log_odds) / self.log_odds_scale)
        return np.asarray(lanes.clip(0, 127), np.int8)


class FastStage(NamedTuple):
    table: Array  # int64 slots, a power of two of them; see table.py
    scales: Array  # float64: what the table's polarity, reversal and neutrality are multiplied by
    transitions: Array  # float64, exponentiated
    review_head: Array  # float64
    neutral_odds_scale: float = 1.0  # multiplies a sentence's odds of being neutral
    language: LanguageConfig = LanguageConfig()

    def validate(self) -> None:
        """Raises ValueError if kernels cannot safely read it."""
        if self.table.ndim != 1 or len(self.table) < 2 or len(self.table).bit_count() != 1:
            raise ValueError("its n-gram table is malformed")
        shapes = self.scales.shape, self.transitions.shape, self.review_head.shape
        if shapes != ((3,), TRANSITIONS_SHAPE, FAST_HEAD_SHAPE):
            raise ValueError("its fast stage has the wrong shape")
        if not (
            (np.abs([*self.scales, *self.language]) < 1e6).all()
            and are_transitions(self.transitions)
            and is_review_head(self.review_head)
            and 1e-6 < self.neutral_odds_scale < 1e6
            and self.language.log_odds_scale > 1e-6
        ):
            raise ValueError("its fast stage is out of range")
