"""Choosing the n-grams that get a slot, and finding each token's."""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.int64x8 import LANES, store_vector
from tenor._utils.typing import Array
from tenor.stages.fast.features import NEGATED, ngram_hashes
from tenor.stages.fast.table import FINGERPRINT, FINGERPRINT_BITS, find, home
from tenor.stages.heads import NEGATIVE, POSITIVE
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import Corpus
from tenor.text.hashing import indices_in
from tenor.training.examples import Examples

# An occurrence is one int64 that sorts by n-gram: the bits of its key that the table reads, then its row.
_ROW_BITS = 25
HASH_MASK = (1 << 63 - _ROW_BITS) - 1
_SORTED_AT_ONCE = 1 << 25


class Vocabulary(NamedTuple):
    """Feature i > 0 has the key `hashes[i]` and the slot `slots[i]`. Feature 0 stands for all others."""

    table: Array  # its slots hold feature numbers in place of weights
    hashes: Array
    slots: Array
    paces: Array  # how fast each feature learns


@inlined
def _list_features(corpus: Corpus, row: int, index: Array, features: Array) -> tuple[int, int]:
    """Fill `features`, (3, tokens), with one text's keys or, given an index, what they find in it.

    Returns the text's first token and how many it has.
    """
    offset, sentence = corpus.clauses[corpus.texts[row]], 0
    for clause in range(corpus.texts[row], corpus.texts[row + 1]):
        first, end = corpus.clauses[clause], corpus.clauses[clause + 1]
        if corpus.links[clause] != SAME_SENTENCE:
            sentence = first
        for at in range(first, end, LANES):
            hashes = ngram_hashes(corpus.hashes, corpus.negated, at, sentence, end)
            for order, block in enumerate(find(index, hashes) if len(index) else hashes):
                store_vector(features[order], at - offset, block)
    return offset, corpus.clauses[corpus.texts[row + 1]] - offset


def _scratch(corpus: Corpus) -> Array:
    return np.empty((3, np.diff(corpus.clauses[corpus.texts]).max(initial=0) + LANES), np.int64)


@kernel
def _collect(corpus: Corpus, part: int, parts: int, features: Array, found: Array) -> int:
    """List the occurrences of one of `parts` shares of the n-grams."""
    count = 0
    for row in range(len(corpus.texts) - 1):
        for token in range(_list_features(corpus, row, found[:0], features)[1]):
            for order in range(3):
                key = features[order, token] & HASH_MASK
                found[count] = key << _ROW_BITS | row
                count += key & parts - 1 == part
    return count


@kernel
def _tally(found: Array, labels: Array, weights: Array, least: int, tallies: Array) -> int:
    """Count the texts that hold each n-gram: all, weighted positive and weighted negative; then its uses.

    Keys of those in `least` texts or more overwrite the front of `found`. Returns their number.
    """
    kept, first = 0, 0
    while first < len(found):
        key, end, texts, positive, negative = found[first] >> _ROW_BITS, first, 0, 0.0, 0.0
        while end < len(found) and found[end] >> _ROW_BITS == key:
            if end == first or found[end] != found[end - 1]:
                row = found[end] & (1 << _ROW_BITS) - 1
                texts += 1
                positive += weights[row] * (labels[row] == POSITIVE)
                negative += weights[row] * (labels[row] == NEGATIVE)
            end += 1
        if texts >= least:
            found[kept], tallies[kept, 0], tallies[kept, 1], tallies[kept, 2] = key, texts, positive, negative
            tallies[kept, 3] = end - first
            kept += 1
        first = end
    return kept


def count_ngrams(examples: Examples, least: int) -> tuple[Array, Array]:
    """The sorted keys of the n-grams in `least` texts or more, and their tallies."""
    corpus, hashes, tallies = examples.corpus, [], []
    parts = 1 << (3 * len(corpus.hashes) // _SORTED_AT_ONCE).bit_length()
    found = np.empty(3 * len(corpus.hashes) + 1, np.int64)  # only about one share of it is touched
    for part in range(parts):
        share = found[: _collect(corpus, part, parts, _scratch(corpus), found)]
        share.sort()
        tally = np.empty((len(share) // least, 4))
        kept = _tally(share, examples.labels, examples.weights, least, tally)
        hashes.append(share[:kept].copy())
        tallies.append(tally[:kept].copy())
    order = np.argsort(np.concatenate(hashes))
    return np.concatenate(hashes)[order], np.concatenate(tallies)[order]


@kernel
def _place(hashes: Array, words: int, index: Array, slots: Array) -> None:
    """Give each key, in order, a free slot or -1. The first `words` keys have two places to try."""
    for feature in range(1, len(hashes)):
        key, slot = hashes[feature], home(index, hashes[feature])
        if index[slot] and feature <= words:
            slot ^= 1
        # Twin fingerprints side by side would be found together.
        free = (
            slot > 1
            and index[slot] == 0
            and (index[slot ^ 1] == 0 or (index[slot ^ 1] ^ key) & FINGERPRINT != 0)
        )
        slots[feature] = slot if free else -1
        if free:
            index[slot] = feature << FINGERPRINT_BITS | key & FINGERPRINT


def rank_ngrams(examples: Examples, least: int) -> tuple[Array, Array, Array]:
    """The n-grams in `least` texts or more: sorted keys, their paces, and the keys, most telling first."""
    hashes, tallies = count_ngrams(examples, least)
    texts, positive, negative, uses = tallies.T
    ratios = np.log((positive + 1) / (positive + 1).sum()) - np.log((negative + 1) / (negative + 1).sum())
    # Features that Naive Bayes finds telling move faster (Wang and Manning 2012), which regularises the rest.
    # Those that repeat within a text, as names do, move slower, since each use counts.
    paces = (np.abs(ratios) + 0.1) * (texts / uses) ** 2
    return hashes, paces, hashes[np.argsort(-(np.abs(ratios) + 0.1) * texts, kind="stable")]


def choose_vocabulary(examples: Examples, words: Array, size: int, least: int) -> Vocabulary:
    """Fill a table of `size` slots: first `words`, plain and negated, then the most telling n-grams."""
    hashes, paces, ranked = rank_ngrams(examples, least)
    words = np.concatenate([words, words ^ NEGATED]) & HASH_MASK
    chosen = np.concatenate([[0], words, ranked[~np.isin(ranked, words)][: size * 3 // 2]])
    index, slots = np.zeros(size, np.int64), np.full(len(chosen), -1)
    _place(chosen, len(words), index, slots)
    return Vocabulary(index, chosen, slots, look_up(hashes, paces, chosen))


def look_up(hashes: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted key among sorted `hashes`, or 0."""
    order, found = np.argsort(wanted), np.empty(len(wanted), values.dtype)
    found[order] = np.append(values, 0)[indices_in(hashes, wanted[order])]  # in order, searches hit the cache
    return found


@kernel
def _number(corpus: Corpus, index: Array, features: Array, numbers: Array) -> None:
    for row in range(len(corpus.texts) - 1):
        offset, tokens = _list_features(corpus, row, index, features)
        for token in range(tokens):
            for order in range(3):
                numbers[offset + token, order] = features[order, token] >> FINGERPRINT_BITS


def number_features(corpus: Corpus, index: Array) -> Array:
    """The feature numbers of each token, (tokens, 3), found as scoring finds them."""
    numbers = np.empty((len(corpus.hashes), 3), np.int32)
    _number(corpus, index, _scratch(corpus), numbers)
    return numbers
