"""Each language's cue words, in a TOML file that is named for its ISO 639-1 code.

A cue is written as people write it, in any script. It is read as a text would be, so its case and its
apostrophes do not matter. A cue of several tokens, such as "sin embargo" or 但是, becomes one token, and the
longest cue that matches wins. A file may leave out any of these lists:

negators           Negate the tokens that follow.
contrasts          Start a new clause.
concessions        Contrasts that, at the start of a sentence, open a clause that ends at the next comma.
set_phrases        Ordinary words that hold a cue but are none, such as "not only" or 非常.
titles             Never end a sentence, though a full stop follows.
abbreviations      End a sentence only before a sentence starter with a capital.
sentence_starters  See abbreviations.
doubled_letters    Keep two letters when an elongation is undone: "goood" is "good", but "looove" is "love".
"""

from pathlib import Path

from tenor.text import cues, kinds

# What each list adds to a cue's value in the table.
CUE_LISTS = {
    "negators": kinds.NEGATOR,
    "contrasts": kinds.CONTRAST,
    "concessions": kinds.CONTRAST | cues.CONCESSION,
    "set_phrases": kinds.WORD,
    "titles": cues.TITLE,
    "abbreviations": cues.ABBREVIATION,
    "sentence_starters": cues.STARTER,
    "doubled_letters": cues.DOUBLED,
}


def language_file(code: str) -> Path:
    return Path(__file__).parent / f"{code}.toml"
