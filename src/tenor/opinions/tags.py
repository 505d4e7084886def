"""What the tagger says of each token, and of each pair of spans.

A token has two BIO tags, one as part of a target and one as part of an opinion phrase. A tag is OUTSIDE, or
BEGIN or INSIDE plus a polarity.
"""

from tenor._jit.decorators import inlined
from tenor._jit.float32x16 import LANES
from tenor._utils.arrays import Array
from tenor.stages import heads

TARGET, PHRASE = range(2)
# A polarity is a sentiment's code. OTHER is neutral, or about something else, such as a rival.
POSITIVE, NEGATIVE, OTHER = heads.POSITIVE, heads.NEGATIVE, heads.NEUTRAL
POLARITIES = 3
OUTSIDE, BEGIN, INSIDE = 0, 1, 1 + POLARITIES
TAGS = 1 + 2 * POLARITIES

# A token's outputs are a vector of its TARGET tags' probabilities, one of its PHRASE tags', and then its
# link vectors: a key, for when it is in a target, and a query, for when it is in a phrase.
LINK_VECTORS = 2 * LANES

# The columns of an array of spans. A span has the tokens from FIRST up to END.
FIRST, END = range(2)

_MAX_GAP = 11
POSITIONS = (_MAX_GAP + 1) * 8


@inlined
def _has_one_between(spans: Array, index: int, low: int, high: int) -> bool:
    """Whether a neighbour of the span `index` lies in the tokens from `low` up to `high`."""
    before = index > 0 and low <= spans[index - 1, FIRST] < high
    return before or (index + 1 < len(spans) and low <= spans[index + 1, FIRST] < high)


@inlined
def relative_position(targets: Array, target: int, phrases: Array, phrase: int) -> int:
    """A number below POSITIONS: the gap, which comes first, and whether other spans stand between."""
    low = min(targets[target, END], phrases[phrase, END])
    high = max(targets[target, FIRST], phrases[phrase, FIRST])
    return int(
        8 * min(max(high - low, 0), _MAX_GAP)
        + 4 * (targets[target, FIRST] < phrases[phrase, FIRST])
        + 2 * _has_one_between(targets, target, low, high)
        + _has_one_between(phrases, phrase, low, high)
    )
