"""Passages: the runs of clauses that the encoder reads in one go."""

import numpy as np

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.stages.careful.weights import NetworkConfig
from tenor.text.clauses import SAME_SENTENCE


@inlined
def passage_end(config: NetworkConfig, bounds: Array, links: Array, first: int, count: int) -> int:
    """The clause after the passage that starts at the clause `first`, in a review that ends at `count`.

    Clause i has the tokens from `bounds[i]` up to `bounds[i + 1]`. Short sentences are read together, so that
    "Is it good? No." makes sense, and only the limit on clauses can split a sentence.
    """
    end = first + 1
    while end < min(count, first + config.passage_clauses):
        tokens = bounds[np.uint64(end + 1)] - bounds[np.uint64(first)]
        if tokens > config.passage_tokens and links[np.uint64(end)] != SAME_SENTENCE:
            break
        end += 1
    return end
