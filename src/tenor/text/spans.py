"""Where in memory a batch's texts lie as UTF-8, so that a kernel can read most of them in place."""

from typing import Any, NamedTuple

import numpy as np

from tenor._jit.decorators import kernel_with_gil
from tenor._jit.pointers import locate_utf8
from tenor._utils.arrays import Array
from tenor.text.batches import Batch, Texts, to_texts


class Spans(NamedTuple):
    addresses: Array  # int64
    sizes: Array  # int64
    owners: list[Any]  # they keep the bytes alive


@kernel_with_gil
def _locate(items: int, is_ascii: int, owners: int, addresses: Array, sizes: Array) -> int:
    """Returns how many of the items are not strings that UTF-8 can hold."""
    missed = 0
    for row in range(len(addresses)):
        addresses[row], sizes[row] = locate_utf8(items, row, is_ascii, owners)
        missed += addresses[row] == 0
    return missed


def spans_of(texts: Texts) -> Spans:
    return Spans(texts.data.ctypes.data + texts.offsets[:-1], np.diff(texts.offsets), [texts])


def to_spans(batch: Batch) -> Spans:
    """A list must be one that nothing else will change. Copying it to Arrow would hold the GIL far longer."""
    if type(batch) is not list:
        return spans_of(to_texts(batch))
    spans = Spans(np.empty(len(batch), np.int64), np.empty(len(batch), np.int64), [batch])
    if _locate(id(batch), id(str.isascii), id(spans.owners), spans.addresses, spans.sizes):
        rows = np.flatnonzero(spans.addresses == 0)
        others = spans_of(to_texts([batch[row] for row in rows.tolist()]))
        spans.addresses[rows], spans.sizes[rows] = others.addresses, others.sizes
        spans.owners.append(others)
    return spans
