"""The careful stage's vocabulary, and the pretrained vectors that its words start from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.decomposition import PCA
from transformers import AutoModel, AutoTokenizer

from recipes.teacher import Teacher, even_batches
from tenor.stages.careful.vocabulary import MISSPELLING, fill_table
from tenor.text.build import english_scanner
from tenor.text.corpus import Corpus, scan_corpus
from tenor.text.hashing import ascii_hash

BASE = "sentence-transformers/all-MiniLM-L6-v2"
_MIN_COUNT, _SLOTS = 5, 1 << 18
# The commonest words get misspellings, which may replace corpus words this many times rarer.
_WORDS_WITH_MISSPELLINGS, _RARER = 5000, 60


class Vocabulary(NamedTuple):
    """Row 0 stands for unknown words, and the others are in order of frequency."""

    table: np.ndarray
    vectors: np.ndarray


def _misspellings(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        before, letter, after = word[:at], word[at], word[at + 1 :]
        yield from (before + after, before + after[:1] + letter + after[1:], before + 2 * letter + after)
        if letter in "aeiou":
            yield from (before + vowel + after for vowel in "aei")


def common_spellings(texts: list[str], corpus: Corpus, extra: list[str]) -> dict[int, tuple[str, int]]:
    """The spelling and count of each common hash, commonest first, then of the `extra` words."""
    hashes, indices, counts = np.unique(corpus.hashes[::-1], return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")[: (counts >= _MIN_COUNT).sum()]
    indices = len(corpus.hashes) - 1 - indices[order]
    rows = np.searchsorted(corpus.clause_bounds[corpus.text_bounds], indices, "right") - 1
    words = {
        int(word_hash): (
            texts[row].encode()[corpus.starts[at] : corpus.ends[at]].decode().lower(),
            int(count),
        )
        for word_hash, row, at, count in zip(hashes[order], rows, indices, counts[order], strict=True)
        if row < len(texts)  # else it is the corpus's padding
    }
    more = scan_corpus(extra, english_scanner())
    for word, word_hash in zip(
        extra, more.hashes[more.clause_bounds[more.text_bounds[:-1]]].tolist(), strict=True
    ):
        words[word_hash] = word, words.get(word_hash, ("", 0))[1]
    return words


@torch.inference_mode()
def embed_words(words: list[str]) -> np.ndarray:
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModel.from_pretrained(BASE, dtype=torch.bfloat16).eval()
    found = np.empty((len(words), model.config.hidden_size), np.float32)
    for rows, tokens in even_batches(tokenizer(words, truncation=True, max_length=12)["input_ids"], 2048):
        found[rows] = torch.nn.functional.normalize(model(tokens).last_hidden_state.float().mean(1))
    return found


def word_table(texts: list[str], first: Sequence[str] = ()) -> tuple[np.ndarray, list[str]]:
    """The table of token ids, and the spellings of the words from id 1 on, which start with `first`."""
    pieces = AutoTokenizer.from_pretrained(BASE).get_vocab()
    known = sorted(word for word in pieces if word.isascii() and word.isalpha())
    words = {ascii_hash(word): (word, len(texts)) for word in first}
    words |= common_spellings(texts, scan_corpus(texts, english_scanner()), known)
    real, corrections = set(known), {}
    for word_hash, (word, count) in list(words.items())[:_WORDS_WITH_MISSPELLINGS]:
        if len(word) >= 5 and word in real:
            for typo in _misspellings(word):
                if typo not in real and words.get(ascii_hash(typo), ("", 0))[1] * _RARER < count:
                    corrections.setdefault(ascii_hash(typo), word_hash)
    # Misspellings that people did make come before those that they might.
    seen = [word_hash for word_hash in words if word_hash in corrections]
    numbers = {
        word_hash: row
        for row, word_hash in enumerate((word_hash for word_hash in words if word_hash not in corrections), 1)
    }
    hashes = [*numbers, *seen, *corrections]
    table = np.zeros(_SLOTS, np.int64)
    fill_table(
        table,
        np.array(hashes),
        np.array(
            [numbers.get(word_hash) or numbers[corrections[word_hash]] | MISSPELLING for word_hash in hashes]
        ),
    )
    return table, [words[word_hash][0] for word_hash in numbers]


def choose_words(texts: list[str], teacher: Teacher, width: int) -> Vocabulary:
    """A vector is MiniLM's view of the word alone, reduced, then the teacher's opinion of it."""
    table, spellings = word_table(texts)
    reduced = PCA(width - 3, random_state=0).fit_transform(embed_words(spellings))
    reduced /= np.sqrt(reduced.std(axis=0))
    opinions = torch.from_numpy(teacher.logits(spellings)[:, :3]).softmax(1).numpy()
    vectors = np.column_stack([0.4 * reduced / reduced.std(), 1.5 * (opinions - (0, 0, 1))])
    return Vocabulary(table, np.vstack([np.zeros(width), vectors]).astype(np.float32))
