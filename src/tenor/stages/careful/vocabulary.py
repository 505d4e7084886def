"""The table from a word's hash to its token id, which is its row of the embeddings.

Likely misspellings share their word's id. A slot holds the top of a hash over a flag and an id. A hash lies
in one bucket, which is one cache line.
"""

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.simd import prefetch
from tenor._utils.arrays import Array

BUCKET = 8
MISSPELLING = 1 << 19
TOKEN_ID, _HASH = MISSPELLING - 1, -2 * MISSPELLING
UNKNOWN = 0


@inlined
def _bucket(table: Array, token_hash: int) -> int:
    return BUCKET * token_hash & len(table) - 1


@inlined
def _find(table: Array, token_hash: int) -> int:
    first = _bucket(table, token_hash)
    for slot in range(first, first + BUCKET):
        entry = table[np.uint64(slot)]
        if (entry ^ token_hash) & _HASH == 0:
            return int(entry)
    return UNKNOWN


@inlined
def find_token_id(table: Array, token_hash: int) -> int:
    return _find(table, token_hash) & TOKEN_ID


@inlined
def prefetch_token_id(table: Array, token_hash: int) -> None:
    prefetch(table, _bucket(table, token_hash))


@inlined
def is_misspelling(table: Array, token_hash: int) -> bool:
    return _find(table, token_hash) & MISSPELLING != 0


@kernel
def fill_table(table: Array, hashes: Array, token_ids: Array) -> None:
    """Earlier hashes win a full bucket, and are found sooner."""
    for index in range(len(hashes)):
        token_hash, first = hashes[index], _bucket(table, hashes[index])
        for slot in range(first, first + BUCKET):
            if table[slot] == 0:
                table[slot] = token_hash & _HASH | token_ids[index]
            if (table[slot] ^ token_hash) & _HASH == 0:
                break


@kernel
def _fill_token_ids(table: Array, hashes: Array, token_ids: Array) -> None:
    for index in range(len(hashes)):
        token_ids[index] = find_token_id(table, hashes[index])


def token_ids_of(table: Array, hashes: Array) -> Array:
    token_ids = np.empty(len(hashes), np.int32)
    _fill_token_ids(table, hashes, token_ids)
    return token_ids
