"""The scanner, the stages and the tagger, in buffers no larger than they ask for."""

from dataclasses import replace
from functools import cache

import numpy as np

import tenor
from tenor._utils.arrays import read_only
from tenor.cascade import cascade
from tenor.model.bundled import english_tagger
from tenor.model.model import cascade_of
from tenor.opinions.decoder import IMPLIED
from tenor.text.batches import Texts
from tenor.text.spans import spans_of
from tests.strategies import PIECES

cascade._USUAL_BYTES = -1  # so that each text gets buffers of its own size
_BROKEN = [
    b"\xf0\x9f",
    b"\xf4\x90\x80\x80",
    b"\xed\xa0\x80",
    b"\xc0\x80",
    b"&#x",
    b"&#99999999;",
    b"\xc3\x83",
]
_PIECES = [piece.encode() for piece in PIECES] + [bytes([byte]) for byte in range(0, 256, 5)] + _BROKEN
_PIECES += [text.encode() for text in ("http", "1/", " stars", "[url=", "<a ", "ﬃ", "\U0010ffff", "🏽", "١")]


def some_bytes(draw):
    if draw.random() < 0.05:
        return draw.randbytes(draw.randrange(200))
    pieces = draw.sample(_PIECES, draw.choice([2, 5, 50]))
    text = b"".join(draw.choices(pieces, k=draw.choice([1, 3, 10, 80])))
    # English among it, or most would stop at the test of language.
    at = draw.choice([0, len(text), draw.randrange(len(text) + 1)])
    return text[:at] + b" this is not what it was " * draw.choice([0, 1, 10]) + text[at:]


def check(cascade, text, mode):
    spans = spans_of(Texts(np.frombuffer(text, np.uint8), read_only(np.array([0, len(text)]))))
    (review,), sentences = cascade.score(spans, mode, with_sentences=True)
    assert abs(review["score"]) <= 1 and 0 <= review["confidence"] <= 1, review
    assert (np.abs(sentences["score"]) <= 1).all()
    # The results copy these bytes by address.
    ends = np.column_stack([sentences["first_byte"], sentences["end_byte"]]).ravel()
    assert (np.diff([0, *ends, len(text)]) >= 0).all(), text
    for opinion in english_tagger().tag(spans)[1]:
        assert 0 < abs(opinion["score"]) <= 1
        assert 0 <= opinion["phrase"]["first_byte"] < opinion["phrase"]["end_byte"] <= len(text), text
        _, _, first_byte, end_byte = opinion["target"].tolist()
        assert first_byte == end_byte == IMPLIED or 0 <= first_byte < end_byte <= len(text), text
    return len(sentences) > 0


@cache
def _with_odd_tables(seed):
    """Tables that pass validation, but that no training made."""
    real, noise = cascade_of(tenor.load()), np.random.default_rng(seed)
    characters = noise.integers(-(1 << 63), 1 << 63, len(real.scanner.characters)) >> noise.integers(0, 60)
    characters[ord(" ")] = 0
    cues = real.scanner.cues ^ noise.integers(0, 1 << 23, len(real.scanner.cues))
    scanner = real.scanner._replace(cues=cues, **({"characters": characters} if seed % 2 else {}))
    scanner = scanner._replace(
        negation_scope=int(noise.integers(63)), max_cue_tokens=int(noise.integers(1, 9))
    )
    scanner.validate()
    return replace(real, scanner=scanner)


def junk(draw, _):
    chosen = cascade_of(tenor.load()) if draw.random() < 0.5 else _with_odd_tables(draw.randrange(20))
    return check(chosen, some_bytes(draw), draw.choice(cascade.MODES))


def repeats(draw, _):
    """Half a megabyte of one pattern, on which quadratic work would pass the cap on time."""
    pattern, start = (b"".join(draw.choices(_PIECES, k=draw.randint(least, 3))) for least in (1, 0))
    return check(cascade_of(tenor.load()), start + pattern * (500_000 // len(pattern)), "fast")
