"""Keeping a spreadsheet from running a CSV cell as a formula."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenor.text.batches import to_texts

# The first characters that OWASP lists.
_OPENERS = np.zeros(256, bool)
_OPENERS[list(b"=+-@\t\r")] = True
# A number in any usual spelling, or signs with nothing to compute.
_HARMLESS = r"^(?:[-+][$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%$€£]?|-+|[=+@]|\s+)$"


def guard_formulas(cells: pa.Array) -> tuple[pa.Array, int]:
    """The cells, with an apostrophe before each that would run, and how many those are."""
    data, offsets = to_texts(cells)
    filled = np.flatnonzero(np.diff(offsets))
    suspects = filled[_OPENERS[data[offsets[filled]]]]
    if not len(suspects):
        return cells, 0
    runs = np.zeros(len(cells), bool)
    runs[suspects] = ~np.asarray(pc.match_substring_regex(cells.take(suspects), _HARMLESS))
    return pc.binary_join_element_wise(pc.if_else(runs, "'", ""), cells, ""), int(runs.sum())
