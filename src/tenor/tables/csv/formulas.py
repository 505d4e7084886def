"""Keeping a spreadsheet from running a CSV cell as a formula."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenor._utils.arrays import Array
from tenor._utils.arrow import flags_of, number_array
from tenor.text.batches import Texts

# The first characters that OWASP lists.
_OPENERS = np.zeros(256, bool)
_OPENERS[list(b"=+-@\t\r")] = True
# A number in any usual spelling, or signs with nothing to compute.
_HARMLESS = r"^(?:[-+][$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%$€£]?|-+|[=+@]|\s+)$"


def find_formulas(cells: pa.Array, texts: Texts, among: Array) -> Array:
    """Which cells would run, of those flagged in `among`. `texts` are their buffers, with a byte to spare."""
    suspects = np.flatnonzero(among & _OPENERS.take(texts.data.take(texts.offsets[: len(among)])))
    runs = np.zeros(len(among), bool)
    suspects = suspects[texts.offsets[suspects + 1] > texts.offsets[suspects]]
    if len(suspects):
        runs[suspects] = ~flags_of(pc.match_substring_regex(cells.take(number_array(suspects)), _HARMLESS))
    return runs
