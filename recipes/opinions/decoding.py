"""tenor's own decoder, applied to the outputs of a PyTorch tagger."""

from collections.abc import Iterator

import numpy as np

from recipes.opinions.annotations import Annotation
from recipes.opinions.examples import LINK, Example, Tokenized
from tenor._jit.decorators import kernel
from tenor._jit.float32x16 import LANES
from tenor._jit.matvec import padded
from tenor._jit.references import by_reference
from tenor.opinions.decoder import (
    IMPLIED,
    MAX_TARGETS,
    OPINION,
    Decoder,
    DecoderBuffers,
    decode,
    link_logit,
    new_decoder_buffers,
    sentence_end,
)
from tenor.opinions.spans import find_spans
from tenor.opinions.tags import PHRASE, TARGET

_MAX_TOKENS = 4096
# Links are taught between any spans that the student might find.
_CANDIDATE = 0.35

Tagged = tuple[Tokenized, np.ndarray, np.ndarray]  # with its tags' probabilities, and its link vectors


def _outputs(tags: np.ndarray, link_vectors: np.ndarray) -> np.ndarray:
    return np.concatenate([padded(tags, LANES).reshape(-1, 2 * LANES), link_vectors], 1, dtype=np.float32)


def _buffers(texts: list[Tagged]) -> DecoderBuffers:
    return by_reference(new_decoder_buffers(_MAX_TOKENS, texts[0][2].shape[1] // 2))


@kernel
def _decode(decoder, tokens, outputs, buffers, opinions):
    return decode(decoder, tokens, outputs, -np.inf, buffers, opinions, 0)


def opinions_of(texts: list[Tagged], decoder: Decoder) -> Iterator[list[Annotation]]:
    """Every review counts as negative, so all complaints have one threshold."""
    buffers = _buffers(texts)
    decoder, opinions = by_reference(decoder), np.empty(MAX_TARGETS * _MAX_TOKENS, OPINION)
    for tokens, tags, link_vectors in texts:
        count = _decode(decoder, tokens.records, _outputs(tags, link_vectors), buffers, opinions)
        yield [
            Annotation(None if target[0] == IMPLIED else target[:2], phrase[:2], polarity)
            for target, phrase, _, polarity in opinions[:count].tolist()
        ]


@kernel
def _candidate_links(position_bias, tokens, outputs, buffers, links):
    count, stop = 0, 0
    while stop < len(tokens):
        start, stop = stop, sentence_end(tokens, stop)
        phrases = find_spans(tokens, outputs, start, stop, PHRASE, _CANDIDATE, buffers.phrases)
        targets = find_spans(tokens, outputs, start, stop, TARGET, _CANDIDATE, buffers.targets)
        for pair in range(min(targets * phrases, len(links) - count)):
            (target, phrase), link = divmod(pair, phrases), links[count]
            logit, link.position = link_logit(position_bias, buffers, targets, target, phrases, phrase)
            link.probability = 1 / (1 + np.exp(-logit))
            for side in range(2):
                link.target[side] = buffers.targets.bounds[target, side]
                link.phrase[side] = buffers.phrases.bounds[phrase, side]
            count += 1
    return count


def soft_examples(texts: list[Tagged], position_bias: np.ndarray) -> Iterator[Example]:
    """Examples whose labels are a teacher's probabilities."""
    buffers, links = _buffers(texts), np.empty(_MAX_TOKENS, LINK)
    for tokens, tags, link_vectors in texts:
        count = _candidate_links(position_bias, tokens.records, _outputs(tags, link_vectors), buffers, links)
        yield Example(tokens, tags.astype(np.float16), links[:count].copy(), "teacher")
