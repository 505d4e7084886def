"""The records that the kernel writes, and the codes in them."""

import numpy as np

# A row's outcome is a sentiment or, from 4 on, the reason for having none.
EMPTY, UNKNOWN_LANGUAGE, TOO_LONG = range(4, 7)
NOTES = ("empty", "unknown_language", "too_long")

# A deferral status, if not 0, says why a row that was deferred has no second stage's answer.
UNSURE, SECOND_FAILED, OVER_MAX_CALLS = range(1, 4)
DEFERRAL_NOTES = ("unsure", "second_failed", "over_max_calls")

FAST, CAREFUL, SECOND = range(3)
STAGES = ("fast", "careful", "second")

REVIEW = np.dtype(
    [
        ("score", "f8"),
        ("confidence", "f8"),
        ("sentences", "i4"),
        ("outcome", "u1"),
        ("stage", "u1"),
        ("deferral_status", "u1"),
    ],
    align=True,
)
# `start` and `end` count characters, and the other two bytes.
SENTENCE = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("score", "f8"),
        ("sentiment", "u1"),
        ("first_byte", "i4"),
        ("end_byte", "i4"),
    ],
    align=True,
)
