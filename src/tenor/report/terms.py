"""The terms of each sentence: stems and set phrases that could name a theme."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from tenor._utils.arrays import Array
from tenor.report.vocabulary import generic_words, meanings_of, stems
from tenor.text import kinds
from tenor.text.batches import batches, to_texts
from tenor.text.build import english_scanner
from tenor.text.corpus import scan_corpus

_LONGEST_WORD, _NAME_SHARE = 24, 0.25
_JOINABLE = {
    "customer", "user", "time", "life", "line", "number", "home", "app", "game", "name", "area", "level",
    "side", "top", "high", "low", "small", "big", "half", "phone",
}  # fmt: skip
_DETERMINERS = {"the", "my", "our", "their", "your"}
# Two words are a set phrase if they stand together this often, and in this share of the rarer one's uses.
_MIN_PAIRS, _PAIR_SHARE = 3, 0.25


class Terms(NamedTuple):
    names: list[str]  # each term as it is most often written
    meanings: Array
    sentences: sparse.csc_matrix  # (sentences, terms) of 0 and 1


class _Uses(NamedTuple):
    sentences: Array
    words: Array
    follows: Array  # whether the word comes straight after the one before it here
    capitals: Array  # whether it follows, and has a capital before a small letter


def _read(sentences: pa.ChunkedArray) -> tuple[_Uses, list[str], Array]:
    """The words of each sentence's last clause, which decides it: their uses, spellings and keys."""
    numbers: dict[int, int] = {}
    spellings: list[str] = []
    parts, before = [_Uses(np.empty(0, np.int32), np.empty(0, np.int32), *np.empty((2, 0), bool))], 0
    for batch in batches(sentences):
        corpus = scan_corpus(batch, english_scanner())
        tokens = np.flatnonzero(corpus.kinds <= kinds.NEGATOR)
        clauses = np.searchsorted(corpus.clause_bounds, tokens, "right") - 1
        owners = np.searchsorted(corpus.text_bounds, clauses, "right") - 1
        last = clauses == corpus.text_bounds[owners + 1] - 1
        tokens, owners = tokens[last], owners[last]
        keys, firsts, places = np.unique(corpus.hashes[tokens], return_index=True, return_inverse=True)
        data, offsets = to_texts(batch)
        starts, ends = (offsets[owners] + column[tokens] for column in (corpus.starts, corpus.ends))
        for key, at in zip(keys.tolist(), firsts.tolist(), strict=True):
            if key not in numbers:
                numbers[key] = len(spellings)
                spellings.append(data[starts[at] : ends[at]].tobytes().decode(errors="replace").lower())
        words = np.array([numbers[key] for key in keys.tolist()], np.int32)[places]
        follows = (np.diff(tokens, prepend=0) == 1) & (np.diff(owners, prepend=-1) == 0)
        letters = [data.take(starts + place, mode="clip") for place in (0, 1)]
        capitals = follows & (letters[0] >= ord("A")) & (letters[0] <= ord("Z")) & (letters[1] >= ord("a"))
        parts.append(_Uses((owners + before).astype(np.int32), words, follows, capitals))
        before += len(batch)
    return _Uses(*map(np.concatenate, zip(*parts, strict=True))), spellings, np.array(list(numbers), np.int64)


def _commonest(owners: Array, values: Array) -> Array:
    """For owners 0, 1 and so on, the value that each has most often."""
    return np.asarray(sparse.csr_matrix((np.ones(len(owners)), (owners, values))).argmax(axis=1)).ravel()


def find_terms(sentences: pa.ChunkedArray) -> Terms:
    uses, spellings, keys = _read(sentences)
    plain = [word.replace("'", "").replace("’", "") for word in spellings]
    counts = np.bincount(uses.words, minlength=len(plain))
    usable = np.array(
        [
            count > 1 and 1 < len(word) <= _LONGEST_WORD and word.isalpha()
            for word, count in zip(plain, counts, strict=True)
        ],
        bool,
    )
    telling = usable & np.array([word not in generic_words() for word in plain], bool)
    # Names, such as the brand's own, say whom a review is about and not what is wrong.
    inner, capitals = (np.bincount(uses.words, flags, len(plain)) for flags in (uses.follows, uses.capitals))
    telling &= capitals < _NAME_SHARE * inner + 1
    if not telling.any():
        return Terms([], np.empty((0, 1)), sparse.csc_matrix((len(sentences), 0)))
    roots = np.zeros(len(plain), np.int32)
    roots[usable] = (
        1 + np.unique(stems([plain[word] for word in np.flatnonzero(usable)]), return_inverse=True)[1]
    )
    own, is_telling, size = roots[uses.words], telling[uses.words], int(roots.max()) + 1
    verbs = usable & [word in generic_words("Verbs") and word not in generic_words("Nouns") for word in plain]
    after_determiner = (
        np.roll(np.array([word in _DETERMINERS for word in plain])[uses.words], 1) & uses.follows
    )
    is_telling |= verbs[uses.words] & after_determiner

    # A phrase may hold one generic noun or adjective, as "battery life" and "customer service" do.
    joinable = np.array([word in _JOINABLE for word in plain], bool)[uses.words] | is_telling
    seconds = 1 + np.flatnonzero(
        uses.follows[1:] & joinable[1:] & joinable[:-1] & (is_telling[1:] | is_telling[:-1])
    )
    pairs, places, together = np.unique(
        own[seconds - 1].astype(np.int64) * size + own[seconds], return_inverse=True, return_counts=True
    )
    apart = np.where((totals := np.bincount(own[is_telling], minlength=size)) > 0, totals, len(own))
    is_set = (together >= _MIN_PAIRS) & (
        together >= _PAIR_SHARE * np.minimum(apart[pairs // size], apart[pairs % size])
    )
    seconds, places = seconds[is_set[places]], places[is_set[places]]
    single = is_telling.copy()
    single[seconds], single[seconds - 1] = False, False

    ends = np.concatenate([np.flatnonzero(single), seconds])
    _, terms = np.unique(np.concatenate([own[single], size + places]), return_inverse=True)
    written, ways = np.unique(
        np.concatenate([np.full(single.sum(), -1), uses.words[seconds - 1]]).astype(np.int64) * len(plain)
        + uses.words[ends],
        return_inverse=True,
    )
    firsts, lasts = np.divmod(written[_commonest(terms, ways)], len(plain))
    meanings = meanings_of(keys[lasts]) * np.where(telling[lasts], 1, 0.5)[:, None]
    meanings += meanings_of(keys[firsts]) * (np.where(telling[firsts], 1, 0.5) * (firsts >= 0))[:, None]
    matrix = sparse.csc_matrix(
        (np.ones(len(ends), np.float32), (uses.sentences[ends], terms)), (len(sentences), len(firsts))
    )
    return Terms(
        [
            f"{spellings[first]} {spellings[last]}" if first >= 0 else spellings[last]
            for first, last in zip(firsts, lasts, strict=True)
        ],
        meanings / np.maximum(np.linalg.norm(meanings, axis=1, keepdims=True), 1e-6),
        matrix.sign(),
    )
