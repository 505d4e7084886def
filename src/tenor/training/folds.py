"""Splitting rows so that copies of a text stay on one side."""

from collections.abc import Sequence

import numpy as np

from tenor._utils.arrays import Array
from tenor.text import kinds
from tenor.text.batches import batches
from tenor.text.corpus import scan_corpus
from tenor.text.scanner import Scanner


def group_copies(texts: Sequence[str], scanner: Scanner) -> Array:
    """A number for each text, shared by those with the same words, whatever their case and punctuation."""
    sums = [np.empty(0, np.int64)]
    for batch in batches(texts):
        corpus = scan_corpus(batch, scanner)
        running = np.cumsum(corpus.hashes * (corpus.kinds <= kinds.CONTRAST))
        sums.append(np.diff(running[corpus.clause_bounds[corpus.text_bounds] - 1]))
    return np.unique(np.concatenate(sums), return_inverse=True)[1]


def deal_folds(labels: Array, groups: Array, count: int, seed: int) -> Array:
    """Each row's fold. Groups are dealt out label by label, so that folds have like shares of each."""
    _, firsts, indices = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), labels[firsts]))
    folds: Array = (np.argsort(order) % count)[indices]
    return folds
