"""The spellings that the scanner knows by heart, in one open-addressed hash table.

An entry is the top 40 bits of a key over a flag and a 23-bit value. A word's value is its token kind plus the
flags below. Entities and emoticons are keyed apart, and their value is a code point; Windows-1252's
own characters are too, and theirs is a byte. A model file
carries the table it was trained with, so these lists can change without changing its answers.
"""

from html.entities import name2codepoint
from string import punctuation

import numpy as np

from tenor._jit.decorators import inlined
from tenor._jit.int64x8 import Int64x8, gather, where_zero
from tenor._utils.typing import Array
from tenor.text import kinds
from tenor.text.hashing import ascii_hash, packed_hash

KIND = 15
TITLE, ABBREVIATION, STARTER, DOMAIN, DOUBLED, TAG, BLOCK_TAG, CONCESSION = (16 << bit for bit in range(8))
ENTITY_SALT, EMOTICON_SALT, GARBLED_SALT = map(ascii_hash, ["<entity>", "<emoticon>", "<garbled>"])
# Set in a slot that some other key had to pass, so that most searches need one look.
PASSED = 1 << 23
_LOW = 2 * PASSED - 1
_SLOT_SHIFT = 4  # with these bits of a key, the smallest table is enough

_KINDS = {
    kinds.NEGATOR: """not no never nothing nobody none neither nor nowhere without hardly barely scarcely
        rarely cannot cant couldnt wont wouldnt dont doesnt didnt isnt arent wasnt werent aint hasnt havent
        hadnt shouldnt""",
    kinds.CONTRAST: "but however although though except whereas despite",
    kinds.STOP: ". ! ?",
    kinds.PAUSE: ", ; : (",
    kinds.CLOSER: "\" ' ) ] }",
}
_FLAGS = {
    # Never the end of a sentence.
    TITLE: "mr mrs dr prof vs cf approx mt sgt capt lt rev messrs incl esp",
    # The end of a sentence only before a STARTER with a capital.
    ABBREVIATION: """ms st jr sr etc inc ltd co corp dept est ave blvd rd ft oz lb lbs min mins hr hrs sq vol
        pp ch ed fig jan feb apr jul aug sep sept oct nov dec ph eg ie misc appt pkg qty yr yrs""",
    STARTER: """the a an i im ive id ill it its this that thats these those there they theyre we he she you my
        our his her their but and so if when then however also what why how not no very overall after
        in on at as for all do dont would will now just great good highly""",
    DOMAIN: "com net org edu gov io co uk de ly tv exe jpg png gif pdf txt html dll js",
    # An elongated word shrinks to single letters ("looove") unless it is one of these ("goood").
    DOUBLED: """good cool too sweet well all off feel need really soon food poor look looks see been
        will still small smooth free cheesy sleep deep keep kill hell less miss mess boo woo ooh yummy happy
        pretty sorry funny terrible horrible excellent better annoying crappy buggy laggy stuff dull noob
        ass pass full chill wee tall totally finally fee speed fool boom oops agree""",
    TAG: "a b i u s em strong span font img small big sub sup code strike url spoiler noparse color size",
    TAG | BLOCK_TAG: """br p div li ul ol tr td th table tbody h1 h2 h3 h4 h5 h6 hr blockquote pre list olist
        quote html body""",
    # Opens a clause that ends at the next comma.
    CONCESSION: "although though despite whereas",
}
_EMOTICONS = {
    "🙂": ":) :-) =) :] :-] =] :o) :^) :') (: (-: ^_^ ^^ ^.^ :3",
    "😀": ":D :-D =D ;D",
    "😉": ";) ;-)",
    "😛": ":P :-P :p :-p ;P ;p =P",
    "🙁": ":( :-( =( :[ :-[ :o( ;( :'( :'-( ;-; ;_;",
    "😠": ">:( >:-( >_< >.<",
    "😕": ":/ :-/ =/ :\\ :-\\ :| :-| :S :s -_- -.- -__-",
    "❤": "<3",
    "💔": "</3",
}


def _values() -> dict[int, int]:
    values = {ascii_hash(sign): kinds.SIGN for sign in punctuation}
    for kind, words in _KINDS.items():
        values |= {ascii_hash(word): kind for word in words.split()}
    for flag, words in _FLAGS.items():
        for token_hash in map(ascii_hash, words.split()):
            values[token_hash] = values.get(token_hash, 0) | flag
    for name, point in (name2codepoint | {"apos": ord("'")}).items():
        values[ascii_hash(name) ^ ENTITY_SALT] = point
    for emoji, faces in _EMOTICONS.items():
        values |= {ascii_hash(face) ^ EMOTICON_SALT: ord(emoji) for face in faces.split()}
    for byte in range(0x80, 0xA0):
        if char := bytes([byte]).decode("cp1252", "ignore"):
            values[packed_hash(ord(char)) ^ GARBLED_SALT] = byte
    return values


def build_cues() -> Array:
    """Grows the table until each word with a kind sits in its first slot, which `kinds_of` relies on."""
    with_kind = {ascii_hash(word) for word in [*punctuation, *" ".join(_KINDS.values()).split()]}
    size = 2048
    while len({(token_hash >> _SLOT_SHIFT) % size for token_hash in with_kind}) < len(with_kind):
        size *= 2
    table = np.zeros(size, np.int64)
    for token_hash, value in _values().items():
        slot = (token_hash >> _SLOT_SHIFT) % size
        while table[slot]:
            table[slot] |= PASSED
            slot = (slot + 1) % size
        table[slot] = token_hash & ~_LOW | value
    return table


@inlined
def kinds_of(cues: Array, hashes: Int64x8) -> Int64x8:
    entries = gather(cues, hashes >> _SLOT_SHIFT & len(cues) - 1)
    return where_zero((entries ^ hashes) & ~_LOW, entries & KIND, kinds.WORD)


@inlined
def find_cue(cues: Array, token_hash: int) -> int:
    """The value stored under `token_hash`, or 0."""
    slot = token_hash >> _SLOT_SHIFT & len(cues) - 1
    while (cues[np.uint64(slot)] & PASSED != 0) & ((cues[np.uint64(slot)] ^ token_hash) & ~_LOW != 0):
        slot = slot + 1 & len(cues) - 1
    entry = cues[np.uint64(slot)]
    return int((entry & PASSED - 1) * ((entry ^ token_hash) & ~_LOW == 0))
