"""Kinds of token. The order matters: kernels test ranges of it."""

from tenor.text.hashing import ascii_hash

# Content: a sentence needs one of these.
WORD = 0
NEGATOR = 1
NUMBER = 2
RATING = 3  # "2/10", "4 out of 5", a row of stars
LINK = 4  # a URL, an e-mail address or an @name
EMOJI = 5  # emoticons too
# Where a clause or a sentence may end.
CONTRAST = 6  # "but", "however"
STOP = 7  # a run of full stops, question marks and exclamation marks
BREAK = 8  # a line break or a block tag; it belongs to no sentence
# Other punctuation.
PAUSE = 9
CLOSER = 10  # a quotation mark or a closing bracket
SIGN = 11
# Spaces and inline tags, which leave no token.
SKIP = 12

DOT_HASH = ascii_hash(".")
ELLIPSIS_HASH = ascii_hash("...")
