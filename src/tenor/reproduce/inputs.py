"""The papers' corpora, from any file or folder that `tenor score` reads."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from tenor._utils.arrays import Array
from tenor.errors import TableError
from tenor.jobs.file_texts import find_text, texts_of
from tenor.tables.cells import as_strings
from tenor.tables.columns import FieldFinder
from tenor.tables.names import listed, plain_name
from tenor.tables.open_input import open_table
from tenor.tables.stream import ReadOptions, ReadStatus
from tenor.text.batches import text_list

FOLDS, SEED = 10, 0
_CATEGORIES, _STARS = 17, (1, 2, 4, 5)
_LABELS = {"pos": 1, "positive": 1, "1": 1, "neg": 0, "negative": 0, "0": 0, "-1": 0}


class Labelled(NamedTuple):
    texts: Array
    labels: Array  # 1 for positive, 0 for negative
    folds: Array
    description: str


class _Table:
    def __init__(self, path: Path) -> None:
        self.path = path
        with open_table([path], ReadOptions(), ReadStatus()) as source:
            self.names = source.schema.names
            finder, texts = FieldFinder(source), []
            try:
                fields = find_text(finder, ReadOptions())
            except TableError as error:
                raise TableError(
                    f"{path} has {listed(self.names)}. Call the column of reviews 'text'."
                ) from error
            cells: list[list[str]] = [[] for _ in self.names]
            for block in source.batches:
                texts += text_list(texts_of(block, fields))
                for found, column in zip(cells, block, strict=True):
                    found += [cell or "" for cell in as_strings(column).to_pylist()]
        self.texts, self.cells = np.array(texts, object), [np.array(column, object) for column in cells]

    def column(self, *names: str) -> Array | None:
        """The first of these columns that exists, in lower case."""
        indices = {plain_name(name): index for index, name in enumerate(self.names)}
        found = next((self.cells[indices[name]] for name in names if name in indices), None)
        return None if found is None else np.array([plain_name(cell).rstrip(".") for cell in found], object)

    def required_column(self, *names: str) -> Array:
        found = self.column(*names)
        if found is None:
            raise TableError(f"{self.path} needs a column called {names[0]!r}; it has {listed(self.names)}.")
        return found


def _number(cell: str) -> float:
    found = re.match(r"\d+(?:[.,]\d+)?(?:e[-+]?\d\d?)?", cell)
    return float(found[0].replace(",", ".")) if found else np.nan


def _checked_folds(path: Path, labels: Array) -> Array:
    if np.bincount(labels, minlength=2).min() < 5 * FOLDS:
        raise TableError(f"{path} needs {5 * FOLDS} positive and {5 * FOLDS} negative reviews or more.")
    return random_folds(labels, SEED)


def random_folds(labels: Array, seed: int) -> Array:
    folds = np.empty(len(labels), int)
    for fold, (_, rows) in enumerate(
        StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(labels, labels)
    ):
        folds[rows] = fold
    return folds


def read_polarity(path: Path) -> Labelled:
    """Pang and Lee's reviews, in their official folds where a `fold` column or the file names give them."""
    table = _Table(path)
    # A folder's label is its path, and the unpacked archive keeps a README beside the two folders.
    names = np.array(
        [label.rpartition("/")[2] for label in table.required_column("label", "sentiment")], object
    )
    if unknown := sorted(set(names) - set(_LABELS) - {""}):
        raise TableError(
            f"{path} has the labels {listed(unknown)}. They must be positive and negative, or pos and neg."
        )
    rows = np.flatnonzero(names != "")
    labels = np.array([_LABELS[name] for name in names[rows]], int)
    folds, source = _checked_folds(path, labels), f"{FOLDS} seeded random"
    given = table.column("fold", "file")
    if given is not None:
        numbers = [
            _number(found[1] if (found := re.search(r"cv(\d)\d\d_", cell)) else cell) for cell in given[rows]
        ]
        if set(numbers) == set(range(FOLDS)):
            folds, source = np.array(numbers, int), f"the corpus's own {FOLDS}"
    unlabelled = len(names) - len(rows)
    left_out = f" Rows with no label, left out: {unlabelled:,}." if unlabelled else ""
    return Labelled(table.texts[rows], labels, folds, f"{len(rows):,} reviews in {source} folds.{left_out}")


def read_unlabelled(path: Path) -> list[str]:
    """Every text or, in the whole of Maas et al.'s folder, those under `unsup`."""
    table = _Table(path)
    labels = table.column("label")
    unsupervised = np.array([label.endswith("unsup") for label in ([] if labels is None else labels)], bool)
    return list(table.texts[unsupervised] if unsupervised.any() else table.texts)


def amazon_sample(stars: Array, categories: Array, is_whole: Array, per_level: int) -> Array:
    """Up to `per_level` rows at each star level of the largest categories, whole reviews first."""
    shuffled = np.random.default_rng(SEED).permutation(len(stars))
    order = shuffled[np.argsort(~is_whole[shuffled], kind="stable")]
    cells = {
        name: [order[(categories[order] == name) & (stars[order] == level)] for level in _STARS]
        for name in sorted(set(categories) - {"mixed"})
    }
    chosen = sorted(cells, key=lambda name: -min(map(len, cells[name])))[:_CATEGORIES]
    return np.sort(
        np.concatenate([np.empty(0, int), *(rows[:per_level] for name in chosen for rows in cells[name])])
    )


def read_amazon(path: Path, per_level: int) -> Labelled:
    table = _Table(path)
    stars = np.array([_number(cell) for cell in table.required_column("stars", "overall", "rating")])
    categories, extents = table.column("domain", "category"), table.column("extent")
    if categories is None:  # one category then stands for them all
        categories, per_level = np.full(len(stars), "", object), per_level * _CATEGORIES
    is_whole = np.ones(len(stars), bool) if extents is None else extents == "whole"
    rows = amazon_sample(stars, categories, is_whole, per_level)
    labels = (stars[rows] > 3).astype(int)
    description = (
        f"{len(rows):,} reviews of {len(set(categories[rows]))} categories, "
        f"{is_whole[rows].sum():,} of them whole, in {FOLDS} seeded random folds. "
        "This is not the paper's sample, which we do not have."
    )
    return Labelled(table.texts[rows], labels, _checked_folds(path, labels), description)
