"""The table from a word's key to its row of embeddings. Likely misspellings share their word's row.

A slot holds the top of a key over a flag and a row. A key lies in one bucket, which is one cache line.
"""

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._utils.typing import Array

BUCKET = 8
MISSPELLING = 1 << 19
ROW, _KEY = MISSPELLING - 1, -2 * MISSPELLING
UNKNOWN = 0


@inlined
def _bucket(table: Array, key: int) -> int:
    return BUCKET * key & len(table) - 1


@inlined
def _find(table: Array, key: int) -> int:
    first = _bucket(table, key)
    for slot in range(first, first + BUCKET):
        entry = table[np.uint64(slot)]
        if (entry ^ key) & _KEY == 0:
            return int(entry)
    return UNKNOWN


@inlined
def find_row(table: Array, key: int) -> int:
    return _find(table, key) & ROW


@inlined
def is_misspelling(table: Array, key: int) -> bool:
    return _find(table, key) & MISSPELLING != 0


@kernel
def fill_table(table: Array, keys: Array, rows: Array) -> None:
    """Earlier keys win a full bucket, and are found sooner."""
    for place in range(len(keys)):
        key, first = keys[place], _bucket(table, keys[place])
        for slot in range(first, first + BUCKET):
            if table[slot] == 0:
                table[slot] = key & _KEY | rows[place]
            if (table[slot] ^ key) & _KEY == 0:
                break


@kernel
def _find_rows(table: Array, keys: Array, rows: Array) -> None:
    for place in range(len(keys)):
        rows[place] = find_row(table, keys[place])


def rows_of(table: Array, keys: Array) -> Array:
    rows = np.empty(len(keys), np.int32)
    _find_rows(table, keys, rows)
    return rows
