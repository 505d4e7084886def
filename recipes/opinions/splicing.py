"""Reviews into which a sentence of the opposite side is put.

Few real reviews praise everything and make one blunt complaint. So a student learns to doubt any complaint
amid praise, and misses those that matter most.
"""

import random

import numpy as np

from recipes.opinions.examples import Example, Tokenized, joined_links
from tenor.opinions.features import OPENS_SENTENCE
from tenor.opinions.tags import BEGIN, FIRST, INSIDE, NEGATIVE, PHRASE, POSITIVE, TARGET

# A sentence that is moved must make sense anywhere: it is short, and the teacher is sure of its two spans.
_MAX_TOKENS, _SURE_PHRASE, _SURE_TARGET = 14, 0.95, 0.7


def _sentence_bounds(example: Example) -> list[int]:
    return [*np.flatnonzero(example.tokens.records["shape"] & OPENS_SENTENCE), len(example.tags)]


def _part(example: Example, first: int, end: int) -> Example:
    starts = example.links["phrase"][:, FIRST]
    links = example.links[(first <= starts) & (starts < end)]
    links["target"] -= first
    links["phrase"] -= first
    return Example(
        Tokenized("", example.tokens.records[first:end]), example.tags[first:end], links, "spliced"
    )


def _peaks(tags: np.ndarray) -> np.ndarray:
    """By part and polarity, the highest probability that a token has it."""
    return (tags[..., BEGIN:INSIDE].astype(np.float32) + tags[..., INSIDE:]).max(axis=0)


def spliced(examples: list[Example], counts: dict[int, int], seed: int) -> list[Example]:
    """`counts` says how many sentences of each polarity to move."""
    draw, hosts, sentences = random.Random(seed), {side: [] for side in counts}, {side: [] for side in counts}
    for example in examples:
        peaks, bounds = _peaks(example.tags), _sentence_bounds(example)
        for side, other in ((POSITIVE, NEGATIVE), (NEGATIVE, POSITIVE)):
            if peaks[PHRASE, side] > _SURE_PHRASE and peaks[PHRASE, other] < 0.5 and len(bounds) > 2:
                hosts[other].append(example)
            first, end = bounds[(at := draw.randrange(len(bounds) - 1)) : at + 2]
            if end - first <= _MAX_TOKENS:
                own = _peaks(example.tags[first:end])
                if own[PHRASE, side] > _SURE_PHRASE and own[TARGET, side] > _SURE_TARGET:
                    sentences[side].append(_part(example, first, end))
    found = []
    for side, count in counts.items():
        for host, sentence in zip(
            *(draw.choices(own[side], k=count) for own in (hosts, sentences)), strict=True
        ):
            at = draw.choice(_sentence_bounds(host)[1:])
            parts = [_part(host, 0, at), sentence, _part(host, at, len(host.tags))]
            tokens = Tokenized("", np.concatenate([part.tokens.records for part in parts]))
            found.append(
                Example(tokens, np.concatenate([part.tags for part in parts]), joined_links(parts), "spliced")
            )
    return found
