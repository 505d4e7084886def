"""The sentences that the teacher labels, and its labels."""

import random
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from recipes.corpora import Row, read, titles
from tenor.text import kinds
from tenor.text.build import english_scanner
from tenor.text.clauses import SAME_SENTENCE
from tenor.text.corpus import Corpus, scan_corpus

SENTENCES_FROM = {
    "imdb": 85_000, "yelp_restaurants": 110_000, "amazon_24": 50_000, "amazon_categories": 45_000,
    "amazon_stars": 25_000, "hotels_tripadvisor": 40_000, "games_steam": 35_000, "apps_stars": 35_000,
    "clothing": 15_000, "tweeteval": 45_000, "pros_cons": 10_000, "titles": 20_000, "sst": 5_000,
}  # fmt: skip
_LONGEST = 36
_ALTERED = 0.25
_PART = 20_000
_NEGATION = re.compile(
    r"(?<=\b(?:is|do))n't|(?<=\b(?:was|did|are|has))n't|(?<=\b(?:does|were|have))n't| not\b| never\b"
)
_VERB = re.compile(r"\b(?:is|was|are|were|am|will|would|it's|I'm)\b(?= )", re.IGNORECASE)
_NEGATORS = ("not", "not", "not", "never", "not really", "hardly", "no longer", "not at all", "far from")
# Here what follows is no clause of its own.
_BOUND = re.compile(r"\b(?:(?:nothing|anything|everything|all|help|choice) but|except|despite)\b", re.I)
_WORD = re.compile(r"[a-z]+")


def _sample(texts: list[str], count: int, random: np.random.Generator) -> list[str]:
    """Sentences with negation are likelier, as are a review's first and last, which hold its verdict."""
    corpus = scan_corpus(texts, english_scanner())
    opening = np.flatnonzero(corpus.links != SAME_SENTENCE)
    bounds = corpus.clause_bounds[np.append(opening, len(corpus.links))]
    rows, sizes = np.searchsorted(corpus.text_bounds, opening, "right") - 1, np.diff(bounds)
    negated = np.add.reduceat(corpus.kinds == kinds.NEGATOR, bounds[:-1]) > 0
    outer = (np.diff(rows, prepend=-1) > 0) | (np.diff(rows, append=len(texts)) > 0)
    shares = (1 + negated) * (1 + 2 * outer) / (sizes + 12)
    order = np.argsort(random.exponential(size=len(sizes)) / shares)
    found = {}
    for at in order[sizes[order] <= _LONGEST]:
        sentence = (
            texts[rows[at]].encode()[corpus.starts[bounds[at]] : corpus.ends[bounds[at + 1] - 1]].decode()
        )
        found.setdefault(sentence.lower().rstrip(".!"), sentence)
        if len(found) == count:
            break
    return list(found.values())


def _counterfactuals(sentences: list[str], lexicon: dict[str, str], draw: random.Random) -> list[str]:
    """Copies with a negation added or removed, or an opinion word swapped, which show what each does."""
    counts = Counter(word for text in sentences for word in _WORD.findall(text) if word in lexicon)
    alike = {}  # by label and ending, which stands in for the part of speech
    for word, count in counts.items():
        alike.setdefault((lexicon[word], word[-2:] in ("ly", "ed") and word[-2:]), []).extend(
            [word] * round(count**0.5)
        )
    copies = []
    for text in draw.sample(sentences, int(_ALTERED * len(sentences))):
        opinion_words = [found for found in _WORD.finditer(text) if found[0] in lexicon]
        if len(text) > 100 or not opinion_words:
            continue
        if _NEGATION.search(text) and draw.random() < 0.5:
            copies.append(_NEGATION.sub("", text, count=1))
        elif _VERB.search(text) and not _NEGATION.search(text) and draw.random() < 0.5:
            copies.append(_VERB.sub(rf"\g<0> {draw.choice(_NEGATORS)}", text, count=1))
        else:
            found = draw.choice(opinion_words)
            opposite = "negative" if lexicon[found[0]] == "positive" else "positive"
            swap = draw.choice(alike[opposite, found[0][-2:] in ("ly", "ed") and found[0][-2:]])
            copies.append(text[: found.start()] + swap + text[found.end() :])
    return copies


def choose(data: Path, corpora: dict[str, list[Row]], seed: int) -> list[str]:
    sources, numbers, draw = (
        corpora | {"titles": titles(corpora)},
        np.random.default_rng(seed),
        random.Random(seed),
    )
    sentences = [
        sentence
        for name, count in SENTENCES_FROM.items()
        for sentence in _sample([row["text"] for row in sources[name]], count, numbers)
    ]
    lexicon = {row["word"]: row["label"] for row in read(data, "opinion_lexicon")}
    sentences = list(dict.fromkeys(sentences + _counterfactuals(sentences, lexicon, draw)))
    draw.shuffle(sentences)
    return sentences


def _teacher_inputs(sentences: list[str]) -> list[str]:
    """What the teacher reads for each clause, with the whole sentence in the last one's place."""
    corpus, inputs = scan_corpus(sentences, english_scanner()), []
    for text, first, end in zip(sentences, corpus.text_bounds, corpus.text_bounds[1:], strict=False):
        for clause in range(first, end - 1):
            start, stop = (
                corpus.starts[corpus.clause_bounds[clause]],
                corpus.ends[corpus.clause_bounds[clause + 1] - 1],
            )
            inputs.append(text.encode()[start:stop].decode().rstrip(","))
        inputs += [text] * int(end > first)
    return inputs


def _endings(sentences: list[str], corpus: Corpus) -> dict[int, str]:
    """The last clauses that can be read without the rest of their sentence, by number."""
    found = {}
    for row in np.flatnonzero(np.diff(corpus.text_bounds) > 1):
        clause, text = corpus.text_bounds[row + 1] - 1, sentences[row].encode()
        first, end = corpus.clause_bounds[clause : clause + 2]
        first += corpus.kinds[first] == kinds.CONTRAST
        if end - first > 3 and not _BOUND.search(sentences[row]):
            found[clause] = text[corpus.starts[first] :].decode().lstrip(", ")
    return found


class TeacherLabels(NamedTuple):
    sentences: list[str]
    offsets: np.ndarray  # each sentence's first clause, and the total
    logits: np.ndarray  # the teacher's, for each clause
    sentence_logits: np.ndarray  # and for each sentence

    def clause_probs(self) -> np.ndarray:
        """Each clause's P(positive), P(negative) and P(neutral)."""
        return softmax(self.logits[:, :3], axis=1)

    def confident_sentences(self) -> dict[str, list[str]]:
        """Short sentences of one clause that the teacher is sure of, by label."""
        sure = self.clause_probs()[self.offsets[:-1]] > (0.96, 0.96, 0.9)
        plain = (np.diff(self.offsets) == 1) & [12 < len(text) < 60 for text in self.sentences]
        return {
            label: [self.sentences[row] for row in np.flatnonzero(plain & sure[:, place])]
            for place, label in enumerate(("positive", "negative", "neutral"))
        }


def _cached_logits(teacher, inputs: list[str], path: Path) -> np.ndarray:
    if not path.exists():
        print(f"  teacher: {path.stem}", flush=True)
        np.save(path, teacher.logits(inputs))
    return np.load(path)


def label(sentences: list[str], teacher, folder: Path) -> TeacherLabels:
    """Parts that are already in `folder` are not labelled again."""
    logits = np.concatenate(
        [
            _cached_logits(
                teacher, _teacher_inputs(sentences[start : start + _PART]), folder / f"labels-{start}.npy"
            )
            for start in range(0, len(sentences), _PART)
        ]
    )
    corpus = scan_corpus(sentences, english_scanner())
    sentence_logits, endings = logits[corpus.text_bounds[1:] - 1], _endings(sentences, corpus)
    # A complaint after "but" must show, whichever way its sentence goes.
    logits[list(endings)] = _cached_logits(teacher, list(endings.values()), folder / "endings.npy")
    return TeacherLabels(sentences, corpus.text_bounds, logits, sentence_logits)
