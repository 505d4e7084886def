"""Many texts scanned at once and kept, for training."""

from typing import Any, NamedTuple

import numpy as np

from tenor.jit import Array, kernel
from tenor.text.batches import Texts, batches, to_texts
from tenor.text.scanner import Alphabet, Scan, new_scan, scan_text


class Corpus(NamedTuple):
    """Text i holds the clauses from `texts[i]` up to `texts[i + 1]`, and likewise clauses hold tokens."""

    texts: Array  # int64, one more than there are texts
    clauses: Array  # int64, one more than there are clauses
    links: Array  # uint8 per clause
    keys: Array  # int64 per token
    kinds: Array  # uint8 per token
    starts: Array  # int32 per token: byte offsets in its text
    ends: Array


@kernel
def _scan_all(texts: Texts, alphabet: Alphabet, scan: Scan, corpus: Corpus) -> None:
    clause, token = 0, 0
    for row in range(len(texts.offsets) - 1):
        start = texts.offsets[row]
        for found in range(scan_text(texts.data, start, texts.offsets[row + 1] - start, alphabet, scan, True)):
            for place in range(scan.clauses.firsts[found], scan.clauses.ends[found]):
                corpus.keys[token], corpus.kinds[token] = scan.tokens.keys[place], scan.tokens.kinds[place]
                corpus.starts[token], corpus.ends[token] = scan.tokens.starts[place], scan.tokens.ends[place]
                token += 1
            corpus.links[clause] = scan.clauses.links[found]
            clause += 1
            corpus.clauses[clause] = token
        corpus.texts[row + 1] = clause


def _empty(texts: int, clauses: int, tokens: int) -> Corpus:
    per_token = (np.empty(tokens, dtype) for dtype in (np.int64, np.uint8, np.int32, np.int32))
    return Corpus(
        np.zeros(texts + 1, np.int64), np.zeros(clauses + 1, np.int64), np.empty(clauses, np.uint8), *per_token
    )


def scan_corpus(texts: Any, alphabet: Alphabet) -> Corpus:
    """Scan anything that `batches` takes."""
    parts, clauses_before, tokens_before = [_empty(0, 0, 0)], 0, 0
    for batch in map(to_texts, batches(texts)):
        sizes = np.diff(batch.offsets)
        size = int(sizes.sum())
        part = _empty(len(sizes), size + len(sizes), size)
        _scan_all(batch, alphabet, new_scan(int(sizes.max())), part)
        clauses = part.texts[-1]
        tokens = part.clauses[clauses]
        parts.append(
            Corpus(
                part.texts[1:] + clauses_before,
                part.clauses[1 : clauses + 1] + tokens_before,
                part.links[:clauses].copy(),
                *(column[:tokens].copy() for column in part[3:]),
            )
        )
        clauses_before, tokens_before = clauses_before + clauses, tokens_before + tokens
    return Corpus(*map(np.concatenate, zip(*parts, strict=True)))
