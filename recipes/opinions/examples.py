"""Texts as the scanner's tokens, with the tags and links that a tagger should give them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recipes.opinions.annotations import Annotated, Span
from recipes.opinions.pronouns import PRONOUNS
from tenor._jit.decorators import kernel
from tenor._jit.pointers import bytes_at
from tenor._jit.references import by_reference
from tenor._utils.arrays import read_only
from tenor.opinions.features import OPENS_SENTENCE, TOKEN, fill_tokens
from tenor.opinions.tags import BEGIN, INSIDE, OUTSIDE, PHRASE, TAGS, TARGET, relative_position
from tenor.text.build import english_scanner
from tenor.text.scanner import new_scan, scan_text
from tenor.text.spans import to_spans

# `target` and `phrase` are spans of tokens, and `probability` is that of the phrase judging the target.
LINK = np.dtype([("target", "i4", 2), ("phrase", "i4", 2), ("position", "i4"), ("probability", "f4")])


class Tokenized(NamedTuple):
    text: str
    records: np.ndarray  # TOKEN


class Example(NamedTuple):
    tokens: Tokenized
    tags: np.ndarray  # float16 (tokens, 2, TAGS): probabilities, which are all 0 where the tag is unknown
    links: np.ndarray  # LINK
    corpus: str


@kernel
def _scan(address, size, scanner, vocabulary, scan, found):
    count = scan_text(bytes_at(address, size), scanner, scan, True)
    return fill_tokens(vocabulary, len(PRONOUNS), scan, count, found) if count else 0


def tokenize(texts: list[str], vocabulary: np.ndarray) -> Iterator[Tokenized]:
    spans, scanner = to_spans(texts), by_reference(english_scanner())
    scan, found = by_reference(new_scan(spans.sizes.max())), np.empty(spans.sizes.max(), TOKEN)
    for text, address, size in zip(texts, spans.addresses, spans.sizes, strict=True):
        yield Tokenized(
            text, found[: _scan(address, size, scanner, read_only(vocabulary), scan, found)].copy()
        )


def _token_span(tokens: Tokenized, span: Span | None) -> Span | None:
    if span is None:
        return None
    first = np.searchsorted(tokens.records["end"], span[0], "right")
    end = np.searchsorted(tokens.records["start"], span[1])
    return (int(first), int(end)) if first < end else None


def _without_overlaps(spans: set[Span]) -> list[Span]:
    """Tags cannot hold spans that overlap, so the shorter one stays."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        if all(span[1] <= other[0] or other[1] <= span[0] for other in kept):
            kept.append(span)
    return sorted(kept)


def _example(row: Annotated, tokens: Tokenized) -> Example:
    opinions = [
        (_token_span(tokens, target), _token_span(tokens, phrase), polarity)
        for target, phrase, polarity in row.opinions
    ]
    sentences = (tokens.records["shape"] & OPENS_SENTENCE).cumsum()
    tags = np.zeros((len(sentences), 2, TAGS), np.float16)
    # A corpus that leaves an opinion's phrase out does not say that the text has none.
    has_every_phrase = all(opinion[PHRASE] for opinion in opinions)
    tags[:, TARGET, OUTSIDE], tags[:, PHRASE, OUTSIDE] = 1, has_every_phrase
    spans = [_without_overlaps({opinion[part] for opinion in opinions} - {None}) for part in (TARGET, PHRASE)]
    for part in (TARGET, PHRASE):
        for first, end in spans[part]:
            polarities = list({opinion[2] for opinion in opinions if opinion[part] == (first, end)})
            tags[first:end, part] = 0
            tags[first, part, np.add(BEGIN, polarities)] = 1 / len(polarities)
            tags[first + 1 : end, part, np.add(INSIDE, polarities)] = 1 / len(polarities)
    linked, arrays = {opinion[:2] for opinion in opinions}, [np.array(part) for part in spans]
    links = [
        (target, phrase, relative_position(arrays[TARGET], i, arrays[PHRASE], j), (target, phrase) in linked)
        for i, target in enumerate(spans[TARGET])
        for j, phrase in enumerate(spans[PHRASE])
        if sentences[target[0]] == sentences[phrase[0]]
    ]
    return Example(tokens, tags, np.array(links, LINK), row.corpus)


def to_examples(rows: list[Annotated], vocabulary: np.ndarray) -> list[Example]:
    tokenized = tokenize([row.text for row in rows], vocabulary)
    return [_example(row, tokens) for row, tokens in zip(rows, tokenized, strict=True) if len(tokens.records)]


def joined_links(examples: list[Example]) -> np.ndarray:
    """Their links, with the tokens counted through from the first example's."""
    links = np.frombuffer(bytearray().join(example.links.data for example in examples), LINK)
    before = np.cumsum([0, *(len(example.tags) for example in examples[:-1])])
    shifts = before.repeat([len(example.links) for example in examples])[:, None]
    links["target"] += shifts
    links["phrase"] += shifts
    return links
