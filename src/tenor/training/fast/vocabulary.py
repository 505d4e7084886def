"""Choosing the n-grams that get a slot, and finding each token's."""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.int64x8 import LANES, store_vector
from tenor._utils.arrays import Array
from tenor.stages.fast.features import NEGATED, ngram_hashes
from tenor.stages.fast.table import FINGERPRINT, FINGERPRINT_BITS, find, home_slot
from tenor.stages.heads import NEGATIVE, POSITIVE
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import Corpus
from tenor.text.hashing import indices_in
from tenor.training.examples import Examples

# An occurrence is one int64 that sorts by n-gram: the bits of its hash that the table reads, then its row.
_ROW_BITS = 25
HASH_MASK = (1 << 63 - _ROW_BITS) - 1
_SORTED_AT_ONCE = 1 << 25
_TEXTS, _POSITIVE_TEXTS, _NEGATIVE_TEXTS, _USES = range(4)  # an n-gram's counts


class Vocabulary(NamedTuple):
    """Feature i > 0 has the hash `hashes[i]` and the slot `slots[i]`. Feature 0 stands for all others."""

    table: Array  # its slots hold feature ids in place of weights
    hashes: Array
    slots: Array
    lr_scales: Array  # a factor on each feature's learning rate


@inlined
def _list_features(corpus: Corpus, row: int, id_table: Array, features: Array) -> tuple[int, int]:
    """Fill `features`, (3, tokens), with one text's hashes or, given a table, what they find in it.

    Returns the text's first token and how many it has.
    """
    offset, sentence_start = corpus.clause_bounds[corpus.text_bounds[row]], 0
    for clause in range(corpus.text_bounds[row], corpus.text_bounds[row + 1]):
        first, end = corpus.clause_bounds[clause], corpus.clause_bounds[clause + 1]
        if corpus.links[clause] != SAME_SENTENCE:
            sentence_start = first
        for at in range(first, end, LANES):
            hashes = ngram_hashes(corpus.hashes, corpus.negated, at, sentence_start, end)
            for order, vector in enumerate(find(id_table, hashes) if len(id_table) else hashes):
                store_vector(features[order], at - offset, vector)
    return offset, corpus.clause_bounds[corpus.text_bounds[row + 1]] - offset


def _scratch(corpus: Corpus) -> Array:
    return np.empty((3, np.diff(corpus.clause_bounds[corpus.text_bounds]).max(initial=0) + LANES), np.int64)


@kernel
def _collect(corpus: Corpus, part: int, parts: int, features: Array, found: Array) -> int:
    """List the occurrences of one of `parts` shares of the n-grams."""
    count = 0
    for row in range(len(corpus.text_bounds) - 1):
        for token in range(_list_features(corpus, row, found[:0], features)[1]):
            for order in range(3):
                ngram_hash = features[order, token] & HASH_MASK
                found[count] = ngram_hash << _ROW_BITS | row
                count += ngram_hash & parts - 1 == part
    return count


@kernel
def _count_texts(found: Array, labels: Array, weights: Array, min_count: int, counts: Array) -> int:
    """Count the texts that hold each n-gram: all, weighted positive and weighted negative; then its uses.

    Hashes of those in `min_count` texts or more overwrite the front of `found`. Returns their number.
    """
    kept, first = 0, 0
    while first < len(found):
        ngram_hash, end, texts, positive, negative = found[first] >> _ROW_BITS, first, 0, 0.0, 0.0
        while end < len(found) and found[end] >> _ROW_BITS == ngram_hash:
            if end == first or found[end] != found[end - 1]:
                row = found[end] & (1 << _ROW_BITS) - 1
                texts += 1
                positive += weights[row] * (labels[row] == POSITIVE)
                negative += weights[row] * (labels[row] == NEGATIVE)
            end += 1
        if texts >= min_count:
            found[kept], own = ngram_hash, counts[kept]
            own[_TEXTS], own[_POSITIVE_TEXTS], own[_NEGATIVE_TEXTS], own[_USES] = (
                texts,
                positive,
                negative,
                end - first,
            )
            kept += 1
        first = end
    return kept


def count_ngrams(examples: Examples, min_count: int) -> tuple[Array, Array]:
    """The sorted hashes of the n-grams in `min_count` texts or more, and their counts."""
    corpus, hashes, counts = examples.corpus, [], []
    parts = 1 << (3 * len(corpus.hashes) // _SORTED_AT_ONCE).bit_length()
    found = np.empty(3 * len(corpus.hashes) + 1, np.int64)  # only about one share of it is touched
    for part in range(parts):
        occurrences = found[: _collect(corpus, part, parts, _scratch(corpus), found)]
        occurrences.sort()
        part_counts = np.empty((len(occurrences) // min_count, 4))
        kept = _count_texts(occurrences, examples.labels, examples.weights, min_count, part_counts)
        hashes.append(occurrences[:kept].copy())
        counts.append(part_counts[:kept].copy())
    order = np.argsort(np.concatenate(hashes))
    return np.concatenate(hashes)[order], np.concatenate(counts)[order]


@kernel
def _assign_slots(hashes: Array, words: int, id_table: Array, slots: Array) -> None:
    """Give each hash, in order, a free slot or -1. The first `words` hashes have two slots to try."""
    for feature in range(1, len(hashes)):
        ngram_hash, slot = hashes[feature], home_slot(id_table, hashes[feature])
        if id_table[slot] and feature <= words:
            slot ^= 1
        # Twin fingerprints side by side would be found together.
        free = (
            slot > 1
            and id_table[slot] == 0
            and (id_table[slot ^ 1] == 0 or (id_table[slot ^ 1] ^ ngram_hash) & FINGERPRINT != 0)
        )
        slots[feature] = slot if free else -1
        if free:
            id_table[slot] = feature << FINGERPRINT_BITS | ngram_hash & FINGERPRINT


def rank_ngrams(examples: Examples, min_count: int) -> tuple[Array, Array, Array]:
    """The n-grams in `min_count` texts or more.

    Returns their sorted hashes, a factor on each one's learning rate, and the hashes, most informative first.
    """
    hashes, counts = count_ngrams(examples, min_count)
    texts, positive, negative, uses = counts.T
    ratios = np.log((positive + 1) / (positive + 1).sum()) - np.log((negative + 1) / (negative + 1).sum())
    # Features that Naive Bayes weighs heavily move faster (Wang and Manning 2012), regularising the rest.
    # Those that repeat within a text, as names do, move slower, since each use counts.
    lr_scales = (np.abs(ratios) + 0.1) * (texts / uses) ** 2
    return hashes, lr_scales, hashes[np.argsort(-(np.abs(ratios) + 0.1) * texts, kind="stable")]


def choose_vocabulary(examples: Examples, words: Array, size: int, min_count: int) -> Vocabulary:
    """Fill a table of `size` slots: first `words`, plain and negated, then the most informative n-grams."""
    hashes, lr_scales, ranked = rank_ngrams(examples, min_count)
    words = np.concatenate([words, words ^ NEGATED]) & HASH_MASK
    chosen = np.concatenate([[0], words, ranked[~np.isin(ranked, words)][: size * 3 // 2]])
    id_table, slots = np.zeros(size, np.int64), np.full(len(chosen), -1)
    _assign_slots(chosen, len(words), id_table, slots)
    return Vocabulary(id_table, chosen, slots, look_up(hashes, lr_scales, chosen))


def look_up(hashes: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted hash among sorted `hashes`, or 0."""
    order, found = np.argsort(wanted), np.empty(len(wanted), values.dtype)
    found[order] = np.append(values, 0)[indices_in(hashes, wanted[order])]  # in order, searches hit the cache
    return found


@kernel
def _fill_feature_ids(corpus: Corpus, id_table: Array, features: Array, feature_ids: Array) -> None:
    for row in range(len(corpus.text_bounds) - 1):
        offset, tokens = _list_features(corpus, row, id_table, features)
        for token in range(tokens):
            for order in range(3):
                feature_ids[offset + token, order] = features[order, token] >> FINGERPRINT_BITS


def find_feature_ids(corpus: Corpus, id_table: Array) -> Array:
    """The feature ids of each token, (tokens, 3), found as scoring finds them."""
    feature_ids = np.empty((len(corpus.hashes), 3), np.int32)
    _fill_feature_ids(corpus, id_table, _scratch(corpus), feature_ids)
    return feature_ids
