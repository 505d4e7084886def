"""Which rows tenor does not answer alone, and what then happens to them."""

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

# Without a calibration, a second stage gets the rows whose score is nearer 0 than this.
DEFAULT_THRESHOLD = 0.6


class DeferralRule(NamedTuple):
    """tenor answers a row itself if its score is this far from 0, on the positive or the negative side."""

    thresholds: tuple[float, float]
    mode: Mode = "auto"
    share: float | None = None  # of the calibration rows that were referred
    rows: int = 0


def rule_of(card: dict[str, Any]) -> DeferralRule | None:
    """Raises ValueError if the card's calibration is malformed."""
    if "calibration" not in card:
        return None
    try:
        found = card["calibration"]
        positive, negative = map(float, found["least_scores"])
        rule = DeferralRule((positive, negative), found["mode"], float(found["referred"]), int(found["rows"]))
        if (
            rule.mode in MODES
            and min(positive, negative, rule.share or 0) >= 0
            and rule.rows > 0
            and positive + negative < 9
        ):
            return rule
    except (TypeError, KeyError, ValueError, OverflowError):
        pass
    raise ValueError("its calibration is malformed")


def is_deferred(scores: Array, thresholds: tuple[float, float]) -> Array:
    """A score of 0 stands for no answer."""
    # Scores have four decimals, so half a step keeps ties on the right side.
    positive, negative = (0.5 + (least - 0.00005) / 2 for least in thresholds)
    return np.asarray(is_rejected(0.5 + scores / 2, positive, negative) | (scores == 0))


def has_text(outcomes: Array) -> Array:
    """Whether there is anything to refer. Another model may know a language that tenor does not."""
    return np.asarray((outcomes < len(SENTIMENTS)) | (outcomes == UNKNOWN_LANGUAGE))


class Deferrals:
    """One run's rule and second stage, and how it has gone. Threads may share one."""

    def __init__(self, rule: DeferralRule | None, mode: Mode, second: SecondStage | None) -> None:
        self.rule, self.mode, self.second = rule or DeferralRule((DEFAULT_THRESHOLD,) * 2, mode), mode, second
        self.rows, self.referred, self.statuses = 0, 0, Counter[int]()
        self._run, self._lock = Run(), threading.Lock()

    def defer(self, texts: Batch, reviews: Array, sentences: Array) -> None:
        """Change the records in place."""
        judged = has_text(reviews["outcome"])
        rows = np.flatnonzero(judged & is_deferred(reviews["score"], self.rule.thresholds))
        if self.second is None:
            reviews["deferral_status"][rows] = UNSURE * (reviews["score"][rows] != 0)
        else:
            firsts = reviews["sentences"].cumsum() - 1
            answers = self.second.answer([as_text(texts[row]) for row in rows], self._run)
            for row, answer in zip(rows, answers, strict=True):
                review = reviews[row]
                if isinstance(answer, int):
                    review["deferral_status"] = answer
                    continue
                review["stage"], (review["outcome"], review["score"], review["confidence"]) = SECOND, answer
                if review["sentences"] == 1:  # the sentence is the review
                    sentences[firsts[row]]["sentiment"], sentences[firsts[row]]["score"] = answer[:2]
        with self._lock:
            self.rows, self.referred = self.rows + int(judged.sum()), self.referred + len(rows)
            self.statuses.update(reviews["deferral_status"][rows].tolist())

    def drift(self) -> str | None:
        expected = self.rule.share
        if expected is None:
            return None
        if self.mode != self.rule.mode:
            return (
                f"The model was calibrated in mode {self.rule.mode}, so "
                f"its bound does not hold in mode {self.mode}."
            )
        if not self.rows:
            return None
        share = self.referred / self.rows
        pooled = (self.referred + expected * self.rule.rows) / (self.rows + self.rule.rows)
        noise = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / self.rows + 1 / self.rule.rows))
        if self.rows < 50 or abs(share - expected) <= max(4 * noise, min(expected, 1 - expected) / 5):
            return None
        return (
            f"tenor was unsure of {share:.1%} of these rows, but of {expected:.1%} when it was calibrated. "
            "They are unlike those rows, so the bound may not hold: calibrate again."
        )

    def shortfall(self) -> str | None:
        parts = []
        if failed := self.statuses[SECOND_FAILED]:
            parts.append(
                f"The second stage failed on {failed:,} of the rows, "
                f"which have the note second_failed: {self._run.causes()}."
            )
        if self.second and (capped := self.statuses[OVER_MAX_CALLS]):
            parts.append(
                f"The limit of {self.second.max_calls:,} calls left {capped:,} "
                "of the rows with the note over_max_calls."
            )
        return " ".join(parts) or None

    def warn(self) -> None:
        for message, kind in ((self.drift(), DriftWarning), (self.shortfall(), SecondStageWarning)):
            if message:
                warnings.warn(message, kind, stacklevel=3)
