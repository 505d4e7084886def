"""Cross-validation, and its results as Markdown."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest

from tenor._utils.arrays import Array
from tenor._utils.parallel import ordered_map, thread_count
from tenor.reproduce.inputs import FOLDS, Labelled

_QUICK_FOLDS = 2


class Fold(NamedTuple):
    """Row numbers. `following` is the next fold, which is part of `training`; `rest` is the other eight."""

    test: Array
    training: Array
    following: Array
    rest: Array


@dataclass
class Experiment:
    """A run over some data. Another thread may watch `status`."""

    data: Labelled
    quick: bool
    threads: int | None = None
    status: tuple[str, float | None] = ("Starting", None)

    @property
    def folds(self) -> list[Fold]:
        folds, numbers = [], self.data.folds
        for fold in range(_QUICK_FOLDS if self.quick else FOLDS):
            test, following = numbers == fold, numbers == (fold + 1) % FOLDS
            folds.append(Fold(*map(np.flatnonzero, (test, ~test, following, ~test & ~following))))
        return folds

    @property
    def test_labels(self) -> Array:
        """The tested rows' labels, in the order of `pooled`."""
        return np.concatenate([self.data.labels[fold.test] for fold in self.folds])

    def rows(self, indices: Array) -> tuple[Array, Array]:
        return self.data.texts[indices], self.data.labels[indices]

    def pooled(self, title: str, job: Callable[..., dict[Any, Any]], *arguments: Any) -> dict[Any, Array]:
        """Run `job(experiment, *arguments, fold)` on each fold, and join what it returns under each key."""
        self.status = title, 0
        results, folds = [], self.folds
        for result in ordered_map(partial(job, self, *arguments), folds, thread_count(self.threads)):
            results.append(result)
            self.status = title, len(results) / len(folds)
        return {key: np.concatenate([np.atleast_1d(result[key]) for result in results]) for key in results[0]}

    def accuracy(self, predictions: Array) -> str:
        """In percent, with its 95% Wilson interval."""
        correct = predictions == self.test_labels
        low, high = binomtest(int(correct.sum()), len(correct)).proportion_ci(method="wilson")
        return f"{100 * correct.mean():.2f} ({100 * low:.1f}–{100 * high:.1f})"

    def gain(self, predictions: Array, baseline: Array) -> str:
        """The difference in accuracy on the same rows, with its 95% interval."""
        changes = 100.0 * (predictions == self.test_labels) - 100.0 * (baseline == self.test_labels)
        mean, margin = changes.mean(), 1.96 * changes.std(ddof=1) / np.sqrt(len(changes))
        return f"{mean:+.2f} ({mean - margin:+.1f} to {mean + margin:+.1f})"

    def preamble(self) -> str:
        warning = " **A quick run: two folds and light settings, so its figures are not comparable.**"
        quick = warning if self.quick else ""
        return f"{self.data.description} Accuracy is in percent, with 95% intervals.{quick}\n"


def table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = (f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
    return f"### {title}\n\n" + "\n".join(lines) + "\n"
