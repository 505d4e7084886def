"""Marking the tokens in the scope of a negator."""

from tenor._jit.decorators import inlined
from tenor._jit.simd import WINDOW, between, lowest_bit, store_mask
from tenor._utils.arrays import Array
from tenor.text import kinds
from tenor.text.tokenizer.tokenize import FIRST_TOKEN

MAX_SCOPE = WINDOW - 2  # a scope is found in one mask


@inlined
def mark_negation(token_kinds: Array, count: int, scope: int, negated: Array) -> None:
    """A scope ends after `scope` tokens, at a pause or a clause's end, or at a second negator.

    So in "not without charm" the two cancel. `token_kinds[count]` must be a BREAK.
    """
    for window in range(FIRST_TOKEN, count, WINDOW):
        store_mask(negated, window, 0)
    for window in range(FIRST_TOKEN, count, WINDOW):
        negators = between(token_kinds, window, kinds.NEGATOR, kinds.NEGATOR)
        while negators != 0:
            negator = window + lowest_bit(negators)
            negators &= negators - 1
            if negator >= count:
                break
            closers = between(token_kinds, negator + 1, kinds.CONTRAST, kinds.PAUSE)
            closers |= between(token_kinds, negator + 1, kinds.NEGATOR, kinds.NEGATOR) << 1
            size = 0 if negated[negator] else lowest_bit(closers | 1 << scope)
            store_mask(negated, negator + 1, (1 << size) - 1)
