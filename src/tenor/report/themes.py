"""Themes: groups of terms that reviewers use when they complain, or when they praise."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tenor._utils.arrays import Array
from tenor.report.terms import Terms

MAX_THEMES = 300
_MAX_TERMS = 2000
# A term joins a larger theme if it means much the same, or mostly appears in that theme's sentences.
_ALIKE, _INSIDE, _LARGE = 0.7, 0.34, 0.6
_PROMINENT, _ALIKE_ON_THE_WHOLE = 40, 0.62
_CONTEXT, _SPELLING, _SCARCE, _SCARCITY = 0.7, 0.15, 200, 0.17
# A term in this share of all reviews is what they are all about, unless it leans well to one side.
_SUBJECT, _SUBJECT_LEAN = 0.35, 1.3
_MIN_LEAN = 0.8
_QUOTE_CHARACTERS = 60
_WORDS, _MINOR_WORD, _COMPANIONS, _RIVALS = 6, 25, 4, 15


class Sentences(NamedTuple):
    reviews: Array  # each one's review, from 0
    sides: Array  # 1 for praise, -1 for a complaint, else 0
    strengths: Array
    lengths: Array
    first_copy: Array  # whether its review is the first with that text


class Theme(NamedTuple):
    words: list[str]  # the first is its name
    companions: list[str]  # other terms that are typical of its sentences
    sentences: Array  # the most telling first
    reviews: Array  # sorted


def _by_review(sentences: Sentences, rows: Array, matrix: sparse.spmatrix) -> Array:
    """For each column, in how many reviews the sentences `rows` have it."""
    owners = sparse.csr_matrix(
        (np.ones(len(rows), np.float32), (sentences.reviews[rows], rows)),
        (sentences.reviews.max() + 1, matrix.shape[0]),
    )
    return np.asarray((owners @ matrix).getnnz(axis=0))


def _candidates(terms: Terms, sentences: Sentences, side: int) -> Array:
    """Terms that lean to this side, the most widespread first. Copies of a review make no theme."""
    counted = sentences.first_copy
    own, reviews = counted & (sentences.sides == side), len(np.unique(sentences.reviews[counted]))
    spread = _by_review(sentences, np.flatnonzero(own), terms.sentences)
    everywhere = _by_review(sentences, np.flatnonzero(counted), terms.sentences) / reviews
    ours, others = own @ terms.sentences, (counted & (sentences.sides == -side)) @ terms.sentences
    # Where nearly every sentence is on one side, no term can lean further.
    usual = min(own.sum() / (counted & (sentences.sides != 0)).sum(), 0.6)
    lean = (ours + usual) / (ours + others + 1) / usual
    wanted = (spread >= (2 if reviews < 500 else 3)) & (
        lean >= np.where((everywhere > _SUBJECT) & (reviews >= 100), _SUBJECT_LEAN, _MIN_LEAN)
    )
    found = np.flatnonzero(wanted)
    return found[np.argsort(-spread[found], kind="stable")][:_MAX_TERMS]


def _contexts(matrix: sparse.csc_matrix) -> Array:
    """How alike the company that two terms keep is. It tells that in this file a server is a waiter."""
    together = (matrix.T @ matrix).toarray()
    counts = together.diagonal().copy()
    np.fill_diagonal(together, 0)
    totals = together.sum(axis=1) + 1
    surprises = np.log((together + 2) / (np.outer(totals, totals) / totals.sum() + 2)).clip(0)
    surprises *= np.sqrt(counts / (counts + 50))[:, None] / (
        np.linalg.norm(surprises, axis=1, keepdims=True) + 1e-6
    )
    return np.asarray(surprises @ surprises.T)


def _likeness(terms: Terms, chosen: Array, counted: Array) -> Array:
    """For each pair of the chosen terms: their meanings, with credit for like company and like spelling."""
    meanings = terms.meanings[chosen]
    likeness = meanings @ meanings.T + _CONTEXT * (_contexts(terms.sentences[:, chosen][counted]) - 0.2).clip(
        0
    )
    for letters in (3, 5):
        starts = np.array([[terms.names[term].split()[end][:letters] for term in chosen] for end in (0, -1)])
        likeness += _SPELLING * (starts[:, None, :, None] == starts[None, :, None, :]).any(axis=(0, 1))
    # Rare terms have little company to go by, and a new complaint is often spread over several of them.
    scarcity = _SCARCE / (_SCARCE + terms.sentences[:, chosen].getnnz(axis=0))
    likeness += _SCARCITY * np.minimum.outer(scarcity, scarcity)
    return np.asarray(likeness)


def _group(matrix: sparse.csc_matrix, likeness: Array) -> list[list[int]]:
    together = (matrix.T @ matrix).toarray()
    inside = together / (together.diagonal()[:, None] + 4)
    bonds = np.maximum(inside / _INSIDE, (likeness + inside / 2) / _ALIKE)
    groups: dict[int, list[int]] = {}
    heads: dict[int, int] = {}  # of the terms that others may join: each group's head and its large members
    for term, count in enumerate(together.diagonal()):
        anchors = list(heads)
        head = (
            heads[anchors[bonds[term, anchors].argmax()]]
            if anchors and bonds[term, anchors].max() >= 1
            else term
        )
        groups.setdefault(head, []).append(term)
        if count >= _LARGE * together[head, head]:
            heads[term] = head
    return list(groups.values())


def _merged(groups: list[list[int]], weighted: Array) -> list[list[int]]:
    """Joins the leading groups whose terms mean the same on the whole, though no two of them quite do."""
    kept: list[list[int]] = []
    for group in groups[:_PROMINENT]:
        centres = np.array([weighted[own].sum(axis=0) for own in (group, *kept)])
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-6
        if (likeness := centres[1:] @ centres[0]).max(initial=0) >= _ALIKE_ON_THE_WHOLE:
            kept[likeness.argmax()] = sorted(kept[likeness.argmax()] + group)
        else:
            kept.append(group)
    return kept + groups[_PROMINENT:]


def find_themes(terms: Terms, sentences: Sentences, side: int) -> list[Theme]:
    """By the number of reviews affected."""
    rows = np.flatnonzero(sentences.sides == side)
    if not len(rows) or not terms.names:
        return []
    chosen = _candidates(terms, sentences, side)
    matrix, crowding = terms.sentences[:, chosen][rows], terms.sentences.getnnz(axis=1)[rows]
    # A quote should be sure, short but whole, and about little else.
    lengths = np.log(sentences.lengths[rows] / _QUOTE_CHARACTERS)
    merits = 2 * sentences.strengths[rows] - 0.7 * lengths**2 - 0.15 * np.abs(crowding - 2)
    groups = _group(matrix[sentences.first_copy[rows]], _likeness(terms, chosen, sentences.first_copy))
    groups = _merged(groups, terms.meanings[chosen] * np.sqrt(matrix.getnnz(axis=0))[:, None])
    members = [np.unique(matrix[:, group].indices) for group in groups]
    affected = [np.unique(sentences.reviews[rows[own]]) for own in members]
    by_sentence, counts, themes = matrix.tocsr(), matrix.getnnz(axis=0), []
    ranking = np.argsort([-len(own) for own in affected], kind="stable")[:MAX_THEMES]
    for place in ranking[:_RIVALS]:  # a sentence that raises several large themes speaks well for none
        merits[members[place]] -= 0.6
    for place in ranking:
        group, own = groups[place], members[place]
        shared = by_sentence[own][sentences.first_copy[rows[own]]].getnnz(axis=0)
        typical = (shared - 1).clip(0) * np.log(shared.clip(1) * len(rows) / (2 * len(own) * counts))
        typical[group] = 0
        companions = [term for term in np.argsort(-typical, kind="stable")[:_COMPANIONS] if typical[term] > 2]
        bonus = (by_sentence[own][:, group[:1]].getnnz(axis=1) > 0) + 0.3 * (
            by_sentence[own][:, companions].getnnz(axis=1) > 0
        )
        words = [term for term in group if counts[term] * _MINOR_WORD >= counts[group[0]]][:_WORDS]
        names, others = ([terms.names[chosen[term]] for term in part] for part in (words, companions))
        themes.append(
            Theme(
                names, others, rows[own[np.argsort(-(merits[own] + bonus), kind="stable")]], affected[place]
            )
        )
    return themes
