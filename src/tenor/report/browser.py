"""The reviews that go into the page's browser."""

from collections import defaultdict
from typing import Any

import numpy as np

from tenor.evaluation.metrics import Metrics
from tenor.report.findings import SECTIONS, Findings, shortened

_MAX_REVIEWS, _MAX_BYTES, _MAX_TEXT_LENGTH, _EXAMPLES_PER_THEME = 8000, 5_000_000, 5000, 12
_MARKS = {1: 1, -1: 2}  # by side


def _by_priority(findings: Findings) -> list[int]:
    """Quoted reviews, then a few of each theme, then the rest at random."""
    figures = findings.figures
    sections = (figures[name] for name in SECTIONS)
    cited = [quote for entries in sections for entry in entries for quote in entry["quotes"]]
    cited += figures["stars"]["conflicts"] if figures["stars"] else []
    owners = findings.sentences["review_row"].to_numpy() - 1
    examples = [
        row for theme in findings.themes for row in owners[theme.sentences[:_EXAMPLES_PER_THEME]].tolist()
    ]
    rest = np.random.default_rng(0).permutation(len(findings.texts))[:_MAX_REVIEWS].tolist()
    return list(dict.fromkeys([*(quote["row"] - 1 for quote in cited), *examples, *rest]))[:_MAX_REVIEWS]


def browsable(findings: Findings) -> list[Metrics]:
    """Each review's text is in pieces: [text], or for an opinion [text, mark, its themes]."""
    owners, rows, room = findings.sentences["review_row"].to_numpy() - 1, [], _MAX_BYTES
    for row in _by_priority(findings):
        text = findings.texts[row][:_MAX_TEXT_LENGTH]
        # Markup and control characters take six bytes in the page, and each sentence some more.
        room -= (
            len(text.encode(errors="replace"))
            + 5 * sum(map(text.count, "<>&'"))
            + (0 if text.isprintable() else 5 * sum(char < " " for char in text))
        )
        room -= 200 + 15 * min(np.diff(np.searchsorted(owners, (row, row + 1)))[0], len(text) // 2)
        if room < 0:
            break
        rows.append(row)
    indices = np.flatnonzero(np.isin(owners, rows))
    themes = defaultdict(list)
    for number, theme in enumerate(findings.themes):
        for index in theme.sentences[np.isin(theme.sentences, indices)].tolist():
            themes[index].append(number)
    opinions = defaultdict(list)
    for index, sentence in zip(indices.tolist(), findings.sentences.take(indices).to_pylist(), strict=True):
        if (mark := _MARKS.get(findings.sides[index])) and sentence["sentence_start"] < _MAX_TEXT_LENGTH:
            opinions[owners[index]].append(
                (sentence["sentence_start"], sentence["sentence_end"], mark, themes[index])
            )

    def review(row: int) -> Metrics:
        text, at = shortened(findings.texts[row], _MAX_TEXT_LENGTH), 0
        pieces: list[list[Any]] = []
        for start, end, mark, own in opinions[row]:
            pieces += [[text[at:start]], [text[start:end], mark, own]]
            at = end
        details = {name: shortened(cells[row], 60) for name, cells in findings.details.items()}
        return {
            "row": row + 1,
            "sentiment": int(findings.answers.sentiments[row]),
            "pieces": [*pieces, [text[at:]]],
            **details,
        }

    return [review(row) for row in sorted(rows)]
