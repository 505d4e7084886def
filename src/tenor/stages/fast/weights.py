"""What the fast stage learned."""

from typing import NamedTuple

import numpy as np

from tenor._utils.typing import Array
from tenor.crf.hcrf import TRANSITIONS_SHAPE, are_transitions
from tenor.stages.heads import HEAD_SHAPE, is_head

# Familiarity is a log odds that a word is from the model's language, in steps of FAMILIARITY_STEP
# above UNKNOWN_WORD. A text whose words sum to less than FOREIGN is in some other language.
FAMILIARITY_STEP = 1 / 16
UNKNOWN_WORD = -2.5
FOREIGN = -2.4


class FastWeights(NamedTuple):
    table: Array  # int64 slots, a power of two of them
    steps: Array  # float64: the size of one step of polarity, reversal and neutrality
    transitions: Array  # float64, exponentiated
    head: Array  # float64
    reticence: Array  # one float64, which multiplies a sentence's odds of being neutral

    def fault(self) -> str | None:
        """Why kernels cannot safely read these weights, if they cannot."""
        if self.table.ndim != 1 or len(self.table) < 2 or len(self.table).bit_count() != 1:
            return "its n-gram table is malformed"
        if (self.steps.shape, self.transitions.shape, self.head.shape) != (
            (3,),
            TRANSITIONS_SHAPE,
            HEAD_SHAPE,
        ):
            return "its weights have the wrong shape"
        within = (
            (np.abs(self.steps) < 1e6).all()
            and are_transitions(self.transitions)
            and self.reticence.shape == (1,)
            and 1e-6 < self.reticence[0] < 1e6
            and is_head(self.head)
        )
        return None if within else "its weights are out of range"
