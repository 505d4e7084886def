"""Passages: the runs of clauses that the network reads in one go."""

import numpy as np

from tenor._jit.decorators import inlined
from tenor._utils.typing import Array
from tenor.text.clauses import SAME_SENTENCE

# Short sentences are read together, so that "Is it good? No." makes sense.
PASSAGE_TOKENS = 40
PASSAGE_CLAUSES = 16


@inlined
def passage_end(firsts: Array, ends: Array, links: Array, first: int) -> int:
    """The clause after the passage that starts at the clause `first`. `links` stops with the review."""
    end, tokens = first + 1, ends[first] - firsts[first]
    while end < min(len(links), first + PASSAGE_CLAUSES):
        clause = np.uint64(end)
        tokens += ends[clause] - firsts[clause]
        if tokens > PASSAGE_TOKENS and links[clause] != SAME_SENTENCE:
            break
        end += 1
    return end
