"""Seeded junk for the kernels, in buffers no larger than they ask for. Run it with NUMBA_BOUNDSCHECK=1."""

import random
import sys
from pathlib import Path

import numpy as np

import tenor
from tenor.cascade import engine
from tenor.cascade.engine import Cascade
from tenor.cli.app import app
from tenor.text.batches import Texts
from tenor.text.spans import spans_of
from tests.strategies import PIECES

assert Path(tenor.__file__).is_relative_to(Path.cwd())
app(["score", sys.argv[1], "-o", "scored.csv"], standalone_mode=False)

# Training and the report, whose kernels size their own buffers.
app(["train", sys.argv[1], "-o", "mine.tenor"], standalone_mode=False)
app(["report", sys.argv[1], "-o", "report.html", "--model", "mine.tenor"], standalone_mode=False)

engine._USUAL_BYTES = -1
draw, real = random.Random(0), tenor.load().cascade
pieces = [piece.encode() for piece in PIECES] + [bytes([byte]) for byte in range(0, 256, 5)]
stages = [real]
for seed in range(20):  # tables that pass validation but that no training made
    noise = np.random.default_rng(seed)
    characters = noise.integers(-(1 << 63), 1 << 63, len(real.alphabet.characters)) >> noise.integers(0, 60)
    characters[ord(" ")] = 0
    cues = real.alphabet.cues ^ noise.integers(0, 1 << 23, len(real.alphabet.cues))
    alphabet = real.alphabet._replace(cues=cues, **({"characters": characters} if seed % 2 else {}))
    assert alphabet.fault() is None
    stages.append(Cascade(alphabet, real.fast, real.careful))
for turn in range(40_000):
    text = b"".join(draw.choices(draw.sample(pieces, draw.choice([2, 5, 50])), k=draw.choice([1, 3, 10, 80])))
    reviews, _ = (real if turn % 2 else draw.choice(stages)).score(
        spans_of(Texts(np.frombuffer(text, np.uint8), np.array([0, len(text)]))),
        draw.choice(["fast", "auto", "careful"]),
        with_sentences=True,
    )
    assert abs(reviews["score"][0]) <= 1
