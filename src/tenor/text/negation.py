"""Marking the tokens in the scope of a negator."""

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.simd import WINDOW, between, lowest_bit
from tenor._utils.typing import Array
from tenor.text import kinds
from tenor.text.tokenizer.tokenize import FIRST_TOKEN

SCOPE = 6


@inlined
def mark_negation(token_kinds: Array, count: int, negated: Array) -> None:
    """A scope ends after SCOPE tokens, at a pause or a clause's end, or at a second negator.

    So in "not without charm" the two cancel. `token_kinds[count]` must be a BREAK.
    """
    for window in range(FIRST_TOKEN, count, WINDOW):
        for place in range(WINDOW):
            negated[np.uint64(window + place)] = 0
    for window in range(FIRST_TOKEN, count, WINDOW):
        negators = between(token_kinds, window, kinds.NEGATOR, kinds.NEGATOR)
        while negators != 0:
            negator = window + lowest_bit(negators)
            negators &= negators - 1
            if negator >= count:
                break
            closers = between(token_kinds, negator + 1, kinds.CONTRAST, kinds.PAUSE)
            closers |= between(token_kinds, negator + 1, kinds.NEGATOR, kinds.NEGATOR) << 1
            size = 0 if negated[negator] else lowest_bit(closers | 1 << SCOPE)
            for place in range(SCOPE):
                negated[np.uint64(negator + 1 + place)] = place < size
