"""What the report knows of English words: which are generic, their stems, and what they mean."""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
import snowballstemmer

from tenor._utils.arrays import Array
from tenor.text.hashing import indices_in

_FOLDER = Path(__file__).parent
MEANINGS = _FOLDER / "meanings.safetensors"
_IRREGULAR = {
    "paid": "pay",
    "broke": "break",
    "broken": "break",
    "froze": "freeze",
    "frozen": "freeze",
    "stolen": "steal",
    "stole": "steal",
}


def stems(words: list[str]) -> list[str]:
    found: list[str] = snowballstemmer.stemmer("english").stemWords(
        [_IRREGULAR.get(word, word) for word in words]
    )
    return found


@cache
def generic_words(section: str = "") -> frozenset[str]:
    """Those under the headings that start with `section`. Stemming would take "usable" with "use"."""
    parts = (_FOLDER / "generic_words.txt").read_text("utf-8").split("# ")
    words = {word for part in parts if part.startswith(section) for word in part.partition("\n")[2].split()}
    roots = {
        root for word in words if len(word) > 2 for root in (word, word.removesuffix("e"), word + word[-1])
    }
    inflected = {root + ending for root in roots for ending in ("ed", "ing")} | {
        word + "s" for word in words if len(word) > 2
    }
    return frozenset(
        words
        | inflected
        | {word[:-1] + ending for word in words if word.endswith("y") for ending in ("ies", "ied")}
    )


@cache
def _meanings() -> dict[str, Array]:
    return safetensors.numpy.load_file(MEANINGS)


def meanings_of(keys: Array) -> Array:
    """A unit vector for each word's key, or zeros. Words of like meaning have a large dot product."""
    places = indices_in(_meanings()["keys"], keys)
    vectors = _meanings()["vectors"][places].astype(np.float32)
    found: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True) * (places >= 0)[:, None]
    return found
