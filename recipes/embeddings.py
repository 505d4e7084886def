"""The careful stage's vocabulary, and the pretrained vectors that its words start from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from sklearn.decomposition import PCA
from transformers import AutoModel, AutoTokenizer

from recipes.teacher import Teacher, even_batches
from tenor.stages.careful.vocabulary import MISSPELLING, fill_table
from tenor.text.corpus import Corpus, scan_corpus
from tenor.text.hashing import ascii_hash
from tenor.text.scanner import english_scanner

BASE = "sentence-transformers/all-MiniLM-L6-v2"
_LEAST, _SLOTS = 5, 1 << 18
# The commonest words get misspellings, which may replace corpus words this many times rarer.
_MISSPELT, _RARER = 5000, 60


class Words(NamedTuple):
    """Row 0 stands for unknown words, and the others are in order of frequency."""

    table: np.ndarray
    vectors: np.ndarray


def _misspellings(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        before, letter, after = word[:at], word[at], word[at + 1 :]
        yield from (before + after, before + after[:1] + letter + after[1:], before + 2 * letter + after)
        if letter in "aeiou":
            yield from (before + vowel + after for vowel in "aei")


def spelled(texts: list[str], corpus: Corpus, extra: list[str]) -> dict[int, tuple[str, int]]:
    """The spelling and count of each common key, commonest first, then of the `extra` words."""
    hashes, places, counts = np.unique(corpus.hashes[::-1], return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")[: (counts >= _LEAST).sum()]
    places = len(corpus.hashes) - 1 - places[order]
    rows = np.searchsorted(corpus.clauses[corpus.texts], places, "right") - 1
    words = {
        int(key): (texts[row].encode()[corpus.starts[at] : corpus.ends[at]].decode().lower(), int(count))
        for key, row, at, count in zip(hashes[order], rows, places, counts[order], strict=True)
        if row < len(texts)  # else it is the corpus's padding
    }
    more = scan_corpus(extra, english_scanner())
    for word, key in zip(extra, more.hashes[more.clauses[more.texts[:-1]]].tolist(), strict=True):
        words[key] = word, words.get(key, ("", 0))[1]
    return words


@torch.inference_mode()
def meanings(words: list[str], tokenizer) -> np.ndarray:
    model = AutoModel.from_pretrained(BASE, dtype=torch.bfloat16).eval()
    found = np.empty((len(words), model.config.hidden_size), np.float32)
    for rows, tokens in even_batches(tokenizer(words, truncation=True, max_length=12)["input_ids"], 2048):
        found[rows] = torch.nn.functional.normalize(model(tokens).last_hidden_state.float().mean(1))
    return found


def choose_words(texts: list[str], teacher: Teacher, width: int) -> Words:
    """A vector is MiniLM's view of the word alone, reduced, then the teacher's opinion of it."""
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    known = sorted(word for word in tokenizer.get_vocab() if word.isascii() and word.isalpha())
    words = spelled(texts, scan_corpus(texts, english_scanner()), known)
    real, meant = set(known), {}
    for key, (word, count) in list(words.items())[:_MISSPELT]:
        if len(word) >= 5 and word in real:
            for typo in _misspellings(word):
                if typo not in real and words.get(ascii_hash(typo), ("", 0))[1] * _RARER < count:
                    meant.setdefault(ascii_hash(typo), key)
    # Misspellings that people did make come before those that they might.
    seen = [key for key in words if key in meant]
    numbers = {key: row for row, key in enumerate((key for key in words if key not in meant), 1)}
    hashes = [*numbers, *seen, *meant]
    table = np.zeros(_SLOTS, np.int64)
    fill_table(
        table,
        np.array(hashes),
        np.array([numbers.get(key) or numbers[meant[key]] | MISSPELLING for key in hashes]),
    )

    spellings = [words[key][0] for key in numbers]
    reduced = PCA(width - 3, random_state=0).fit_transform(meanings(spellings, tokenizer))
    reduced /= np.sqrt(reduced.std(axis=0))
    opinions = torch.from_numpy(teacher.logits(spellings)[:, :3]).softmax(1).numpy()
    vectors = np.column_stack([0.4 * reduced / reduced.std(), 1.5 * (opinions - (0, 0, 1))])
    return Words(table, np.vstack([np.zeros(width), vectors]).astype(np.float32))
