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
    """A run over some data. Another thread may watch `doing`."""

    data: Labelled
    quick: bool
    threads: int | None = None
    doing: tuple[str, float | None] = ("Starting", None)

    @property
    def folds(self) -> list[Fold]:
        found, numbers = [], self.data.folds
        for fold in range(_QUICK_FOLDS if self.quick else FOLDS):
            test, following = numbers == fold, numbers == (fold + 1) % FOLDS
            found.append(Fold(*map(np.flatnonzero, (test, ~test, following, ~test & ~following))))
        return found

    @property
    def truth(self) -> Array:
        """The tested rows' labels, in the order of `pooled`."""
        return np.concatenate([self.data.labels[fold.test] for fold in self.folds])

    def rows(self, places: Array) -> tuple[Array, Array]:
        return self.data.texts[places], self.data.labels[places]

    def pooled(self, title: str, job: Callable[..., dict[Any, Any]], *arguments: Any) -> dict[Any, Array]:
        """Run `job(experiment, *arguments, fold)` on each fold, and join what it returns under each key."""
        self.doing, results, folds = (title, 0), [], self.folds
        for result in ordered_map(partial(job, self, *arguments), folds, thread_count(self.threads)):
            results.append(result)
            self.doing = title, len(results) / len(folds)
        return {key: np.concatenate([np.atleast_1d(result[key]) for result in results]) for key in results[0]}

    def accuracy(self, answers: Array) -> str:
        """In percent, with its 95% Wilson interval."""
        right = answers == self.truth
        low, high = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
        return f"{100 * right.mean():.2f} ({100 * low:.1f}–{100 * high:.1f})"

    def gain(self, answers: Array, baseline: Array) -> str:
        """The difference in accuracy on the same rows, with its 95% interval."""
        changes = 100.0 * (answers == self.truth) - 100.0 * (baseline == self.truth)
        mean, margin = changes.mean(), 1.96 * changes.std(ddof=1) / np.sqrt(len(changes))
        return f"{mean:+.2f} ({mean - margin:+.1f} to {mean + margin:+.1f})"

    def preamble(self) -> str:
        quick = (
            " **A quick run: two folds and light settings, so its figures are not comparable.**" * self.quick
        )
        return f"{self.data.description} Accuracy is in percent, with 95% intervals.{quick}\n"


def table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = (f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
    return f"### {title}\n\n" + "\n".join(lines) + "\n"
