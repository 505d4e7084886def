"""Many texts scanned at once and kept, for training, the estimators and the report."""

from typing import Any, NamedTuple

import numpy as np

from tenor._jit.decorators import kernel
from tenor._jit.pointers import bytes_at
from tenor._jit.references import by_reference
from tenor._jit.simd import WINDOW
from tenor._utils.arrays import Array
from tenor.text import kinds
from tenor.text.batches import batches
from tenor.text.scanner import Scan, Scanner, new_scan, scan_text
from tenor.text.spans import to_spans


class Corpus(NamedTuple):
    """Text i holds the clauses from `text_bounds[i]` up to `text_bounds[i + 1]`.

    Clauses hold tokens likewise. Empty tokens stand before the first and after the last, for kernels
    that read several at once.
    """

    text_bounds: Array  # int64, one more than there are texts
    clause_bounds: Array  # int64, one more than there are clauses
    links: Array  # uint8 per clause
    hashes: Array  # int64 per token
    kinds: Array  # uint8 per token
    negated: Array  # uint8 per token
    starts: Array  # int32 per token: byte offsets in its text
    ends: Array


@kernel
def _scan_all(addresses: Array, sizes: Array, scanner: Scanner, scan: Scan, corpus: Corpus) -> None:
    clause, token = 0, 0
    for row in range(len(sizes)):
        for found in range(scan_text(bytes_at(addresses[row], sizes[row]), scanner, scan, True)):
            for index in range(scan.clauses.firsts[found], scan.clauses.ends[found]):
                corpus.hashes[token] = scan.tokens.hashes[index]
                corpus.kinds[token] = scan.tokens.kinds[index]
                corpus.starts[token], corpus.ends[token] = scan.tokens.starts[index], scan.tokens.ends[index]
                corpus.negated[token] = scan.tokens.negated[index]
                token += 1
            corpus.links[clause] = scan.clauses.links[found]
            clause += 1
            corpus.clause_bounds[clause] = token
        corpus.text_bounds[row + 1] = clause


def _empty(texts: int, clauses: int, tokens: int) -> Corpus:
    per_token = (np.empty(tokens, dtype) for dtype in (np.int64, np.uint8, np.uint8, np.int32, np.int32))
    return Corpus(
        np.zeros(texts + 1, np.int64),
        np.zeros(clauses + 1, np.int64),
        np.empty(clauses, np.uint8),
        *per_token,
    )


def scan_corpus(texts: Any, scanner: Scanner) -> Corpus:
    """Scan anything that `batches` takes."""
    blanks = [np.full(WINDOW, kinds.SKIP, column.dtype) for column in _empty(0, 0, 0)[3:]]
    parts = [Corpus(np.zeros(1, np.int64), np.full(1, WINDOW), np.empty(0, np.uint8), *blanks)]
    clauses_before, tokens_before, scanner = 0, WINDOW, by_reference(scanner)
    for batch in map(to_spans, batches(texts)):
        sizes = batch.sizes
        size = int(sizes.sum())
        part = _empty(len(sizes), size + len(sizes), size)
        _scan_all(
            batch.addresses, sizes, scanner, by_reference(new_scan(int(sizes.max()))), by_reference(part)
        )
        clauses = part.text_bounds[-1]
        tokens = part.clause_bounds[clauses]
        parts.append(
            Corpus(
                part.text_bounds[1:] + clauses_before,
                part.clause_bounds[1 : clauses + 1] + tokens_before,
                part.links[:clauses].copy(),
                *(column[:tokens].copy() for column in part[3:]),
            )
        )
        clauses_before, tokens_before = clauses_before + clauses, tokens_before + tokens
    parts.append(Corpus(*(column[:0] for column in parts[0][:3]), *blanks))
    return Corpus(*map(np.concatenate, zip(*parts, strict=True)))
