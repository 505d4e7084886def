"""Making a scanner from Unicode's data, `markup.toml` and languages' files.

A model file carries the scanner that it was trained with, so these can change without changing its answers.
"""

import tomllib
from functools import cache
from html.entities import name2codepoint
from itertools import accumulate
from pathlib import Path
from string import punctuation

from tenor.text import cues, kinds
from tenor.text.characters import build_characters
from tenor.text.corpus import scan_corpus
from tenor.text.hashing import ascii_hash, extend_hash, packed_hash
from tenor.text.languages import CUE_LISTS, language_file
from tenor.text.scanner import MAX_CUE_TOKENS, Scanner, new_scanner

NEGATION_SCOPE = 6
_SIGN_KINDS = {kinds.SIGN: punctuation, kinds.STOP: ".!?", kinds.PAUSE: ",;:(", kinds.CLOSER: "\"')]}"}
_MARKUP_FLAGS = {"domains": cues.DOMAIN, "inline_tags": cues.TAG, "block_tags": cues.TAG | cues.BLOCK_TAG}


def _common_cues() -> dict[int, int]:
    """The values, by hash, of the cues that belong to no one language."""
    markup = tomllib.loads((Path(__file__).parent / "markup.toml").read_text("utf-8"))
    values = {ascii_hash(sign): kind for kind, signs in _SIGN_KINDS.items() for sign in signs}
    for name, flags in _MARKUP_FLAGS.items():
        for word_hash in map(ascii_hash, markup[name]):
            values[word_hash] = values.get(word_hash, 0) | flags
    for name, point in (name2codepoint | {"apos": ord("'")}).items():
        values[ascii_hash(name) ^ cues.ENTITY_SALT] = point
    for emoji, faces in markup["emoticons"].items():
        values |= {ascii_hash(face) ^ cues.EMOTICON_SALT: ord(emoji) for face in faces}
    for byte in range(0x80, 0xA0):
        if character := bytes([byte]).decode("cp1252", "ignore"):
            values[packed_hash(ord(character)) ^ cues.GARBLED_SALT] = byte
    return values


def _read_language(path: Path) -> list[tuple[str, int]]:
    lists = tomllib.loads(path.read_text("utf-8"))
    if unknown := lists.keys() - CUE_LISTS.keys():
        raise ValueError(f"{path.name} has the lists {sorted(unknown)}, but may have only {list(CUE_LISTS)}.")
    return [(cue, CUE_LISTS[name]) for name, own in lists.items() for cue in own]


def build_scanner(*language_files: Path) -> Scanner:
    values, unprobed = _common_cues(), set(map(ascii_hash, punctuation))
    bare = new_scanner(build_characters(), cues.new_cue_table(values, unprobed), NEGATION_SCOPE, 1)
    listed = [cue for path in language_files for cue in _read_language(path)]
    corpus, max_tokens = scan_corpus([cue for cue, _ in listed], bare), 1
    bounds = corpus.clause_bounds[corpus.text_bounds]
    for (cue, value), first, end in zip(listed, bounds, bounds[1:], strict=False):
        if not 1 <= end - first <= MAX_CUE_TOKENS:
            raise ValueError(f"The cue {cue!r} must have from 1 to {MAX_CUE_TOKENS} tokens.")
        *prefixes, cue_hash = accumulate(corpus.hashes[first:end].tolist(), extend_hash)
        old_value = values.get(cue_hash, 0)
        if len({old_value & cues.KIND, value & cues.KIND} - {kinds.WORD}) > 1:
            raise ValueError(f"The cue {cue!r} cannot be both a negator and a contrast.")
        values[cue_hash] = old_value | value | (cues.PHRASE if prefixes else 0)
        values |= {prefix: values.get(prefix, 0) | cues.PHRASE_PREFIX for prefix in prefixes}
        if value & cues.KIND and not prefixes:
            unprobed.add(cue_hash)
        max_tokens = max(max_tokens, len(prefixes) + 1)
    return new_scanner(bare.characters, cues.new_cue_table(values, unprobed), NEGATION_SCOPE, max_tokens)


@cache
def english_scanner() -> Scanner:
    """The scanner of the bundled model's recipe, of the papers' estimators and of the report's themes."""
    return build_scanner(language_file("en"))
