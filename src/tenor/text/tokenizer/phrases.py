"""Joining each cue of several tokens into one token, so that later steps need not know of such cues."""

from tenor._jit.decorators import jit_internal
from tenor._utils.arrays import Array
from tenor.text.cues import KIND, PHRASE, PHRASE_PREFIX, find_cue
from tenor.text.hashing import extend_hash
from tenor.text.tokenizer.tokenize import FIRST_TOKEN, Tokens


@jit_internal
def join_phrases(cues: Array, max_tokens: int, tokens: Tokens, end: int) -> int:
    """Rewrite the tokens before `end` in place. Returns their new end."""
    first, written = FIRST_TOKEN, FIRST_TOKEN
    while first < end:
        token_hash, kind, last = tokens.hashes[first], tokens.kinds[first], first
        phrase_hash, value = token_hash, find_cue(cues, token_hash)
        for following in range(first + 1, min(first + max_tokens, end)):
            if not value & PHRASE_PREFIX:
                break
            phrase_hash = extend_hash(phrase_hash, tokens.hashes[following])
            value = find_cue(cues, phrase_hash)
            if value & PHRASE:
                token_hash, kind, last = phrase_hash, value & KIND, following
        tokens.hashes[written], tokens.kinds[written] = token_hash, kind
        tokens.starts[written], tokens.ends[written] = tokens.starts[first], tokens.ends[last]
        first, written = last + 1, written + 1
    return written
