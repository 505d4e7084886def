"""Which rows tenor defers, and what then happens to them."""

import math
import threading
import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from tenor._utils.arrays import Array
from tenor.cascade.cascade import MODES, Mode
from tenor.cascade.gate import is_rejected
from tenor.cascade.records import OVER_MAX_CALLS, SECOND, SECOND_FAILED, UNKNOWN_LANGUAGE, UNSURE
from tenor.errors import DriftWarning, SecondStageWarning
from tenor.second_stage.stage import Run, SecondStage
from tenor.stages.heads import SENTIMENTS
from tenor.text.batches import Batch, as_text

# Without fitted thresholds, a second stage gets the rows whose score is nearer 0 than this.
DEFAULT_THRESHOLD = 0.6
# No sound card's two thresholds sum to this, and it keeps infinity and NaN out.
_MAX_THRESHOLD_SUM = 9
# Drift is not tested on fewer rows.
_MIN_DRIFT_ROWS = 50


class DeferralRule(NamedTuple):
    """tenor answers a row itself if its score is this far from 0, on the positive or the negative side."""

    thresholds: tuple[float, float]
    mode: Mode = "auto"
    deferral_rate: float | None = None  # on the rows that the thresholds were fitted to
    rows: int = 0  # how many those were


def rule_of(card: dict[str, Any]) -> DeferralRule | None:
    """The rule that `tenor.calibrate` left in a card. Raises ValueError if it is malformed."""
    if "calibration" not in card:
        return None
    try:
        entry = card["calibration"]
        positive, negative = map(float, entry["least_scores"])
        mode, deferral_rate, rows = entry["mode"], float(entry["referred"]), int(entry["rows"])
        if (
            mode in MODES
            and min(positive, negative, deferral_rate) >= 0
            and rows > 0
            and positive + negative < _MAX_THRESHOLD_SUM
        ):
            return DeferralRule((positive, negative), mode, deferral_rate, rows)
    except (TypeError, KeyError, ValueError, OverflowError):
        pass
    raise ValueError("its calibration is malformed")


def is_deferred(scores: Array, thresholds: tuple[float, float]) -> Array:
    """A score of 0 stands for no answer, and is always deferred."""
    # Scores have four decimals, so half a step keeps ties on the right side.
    positive, negative = (0.5 + (threshold - 0.00005) / 2 for threshold in thresholds)
    return np.asarray(is_rejected(0.5 + scores / 2, positive, negative) | (scores == 0))


def has_text(outcomes: Array) -> Array:
    """Whether there is anything to defer. Another model may know a language that tenor does not."""
    return np.asarray((outcomes < len(SENTIMENTS)) | (outcomes == UNKNOWN_LANGUAGE))


class Deferrals:
    """One run's rule and second stage, and how it has gone. Threads may share one."""

    def __init__(self, rule: DeferralRule | None, mode: Mode, second: SecondStage | None) -> None:
        self.rule = rule or DeferralRule((DEFAULT_THRESHOLD, DEFAULT_THRESHOLD), mode)
        self.mode, self.second = mode, second
        self.rows = 0  # with text
        self.deferred = 0
        self.statuses = Counter[int]()  # of the deferred rows
        self._run, self._lock = Run(), threading.Lock()

    def defer(self, texts: Batch, reviews: Array, sentences: Array) -> None:
        """Change the records in place."""
        deferrable = has_text(reviews["outcome"])
        rows = np.flatnonzero(deferrable & is_deferred(reviews["score"], self.rule.thresholds))
        if self.second is None:
            reviews["deferral_status"][rows] = np.where(reviews["score"][rows] != 0, UNSURE, 0)
        else:
            last_sentences = reviews["sentences"].cumsum() - 1
            answers = self.second.answer([as_text(texts[row]) for row in rows], self._run)
            for row, answer in zip(rows, answers, strict=True):
                review = reviews[row]
                if isinstance(answer, int):
                    review["deferral_status"] = answer
                    continue
                review["stage"], review["outcome"] = SECOND, answer.sentiment
                review["score"], review["confidence"] = answer.score, answer.confidence
                if review["sentences"] == 1:  # the sentence is the review
                    sentence = sentences[last_sentences[row]]
                    sentence["sentiment"], sentence["score"] = answer.sentiment, answer.score
        with self._lock:
            self.rows += int(deferrable.sum())
            self.deferred += len(rows)
            self.statuses.update(reviews["deferral_status"][rows].tolist())

    def drift(self) -> str | None:
        """A warning if the mode or the deferral rate is unlike that at which the thresholds were fitted."""
        expected_rate = self.rule.deferral_rate
        if expected_rate is None:
            return None
        if self.mode != self.rule.mode:
            return (
                f"The model was calibrated in mode {self.rule.mode}, so "
                f"its bound does not hold in mode {self.mode}."
            )
        if self.rows < _MIN_DRIFT_ROWS:
            return None
        # A two-proportion z-test, and a difference of at least a fifth.
        rate = self.deferred / self.rows
        pooled = (self.deferred + expected_rate * self.rule.rows) / (self.rows + self.rule.rows)
        standard_error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / self.rows + 1 / self.rule.rows))
        if abs(rate - expected_rate) <= max(4 * standard_error, min(expected_rate, 1 - expected_rate) / 5):
            return None
        return (
            f"tenor was unsure of {rate:.1%} of these rows, "
            f"but of {expected_rate:.1%} when it was calibrated. "
            "They are unlike those rows, so the bound may not hold: calibrate again."
        )

    def shortfall(self, for_command_line: bool = False) -> str | None:
        """A warning if some deferred rows did not get the second stage's answer."""
        parts = []
        if failed := self.statuses[SECOND_FAILED]:
            parts.append(
                f"The second stage failed on {failed:,} of the rows, "
                f"which have the note second_failed: {self._run.causes(for_command_line)}."
            )
        if self.second and (capped := self.statuses[OVER_MAX_CALLS]):
            parts.append(
                f"The limit of {self.second.max_calls:,} calls left {capped:,} "
                "of the rows with the note over_max_calls."
            )
        return " ".join(parts) or None

    def warn(self) -> None:
        for message, category in ((self.drift(), DriftWarning), (self.shortfall(), SecondStageWarning)):
            if message:
                warnings.warn(message, category, stacklevel=3)
