"""The kernel that takes each text of a batch from its bytes to its opinions."""

from typing import NamedTuple

import numpy as np

from tenor._jit.decorators import inlined, kernel
from tenor._jit.pointers import bytes_at
from tenor._utils.arrays import Array
from tenor.cascade.kernel import MAX_TEXT_BYTES, Workspace
from tenor.cascade.language_id import is_foreign
from tenor.opinions.decoder import Decoder, DecoderBuffers, decode
from tenor.opinions.features import CONTINUES_WORD, OPENS_SENTENCE, fill_tokens
from tenor.opinions.network import Network, NetworkBuffers, run_network
from tenor.stages.fast.forward import fast_forward
from tenor.stages.fast.weights import FastStage
from tenor.text.scanner import Scanner, scan_text


class TaggerWeights(NamedTuple):
    vocabulary: Array  # like the careful stage's
    pronouns: int  # see `fill_tokens`
    passage_tokens: int  # the most that the network reads in one go
    network: Network
    decoder: Decoder


class TaggerBuffers(NamedTuple):
    """One thread's."""

    network: NetworkBuffers
    decoder: DecoderBuffers


@inlined
def _passage_end(tokens: Array, start: int, max_tokens: int) -> int:
    """It holds as many whole sentences as fit or, failing that, whole words."""
    limit = start + max_tokens
    if limit >= len(tokens):
        return len(tokens)
    word_end = start
    for end in range(limit, start, -1):
        if tokens[np.uint64(end)].shape & OPENS_SENTENCE:
            return end
        if not tokens[np.uint64(end)].flags & CONTINUES_WORD:
            word_end = max(word_end, end)
    return word_end if word_end > start else limit


@kernel
def tag_texts(
    addresses: Array,
    sizes: Array,
    scanner: Scanner,
    fast: FastStage,
    misspellings: Array,
    work: Workspace,
    tagger: TaggerWeights,
    buffers: TaggerBuffers,
    tokens: Array,
    counts: Array,
    opinions: Array,
) -> int:
    """Fill `counts` with each text's number of opinions, and `opinions` as far as it has room.

    Returns the total. The fast stage tells whether a text is in the tagger's language, and how positive it
    is. `work` and `tokens` must fit each text within MAX_TEXT_BYTES.
    """
    scan, written = work.scan, 0
    for row in range(len(counts)):
        counts[row] = 0
        if sizes[row] > MAX_TEXT_BYTES:
            continue
        clauses = scan_text(bytes_at(addresses[row], sizes[row]), scanner, scan, True)
        if clauses == 0:
            continue
        logit = fast_forward(fast, scan, clauses, work.sums, work.trellis, work.head_features)[3]
        if is_foreign(fast.language, misspellings, scan, clauses, work.sums):
            continue
        count = fill_tokens(tagger.vocabulary, tagger.pronouns, scan, clauses, tokens)
        before, end = written, 0
        while end < count:
            start, end = end, _passage_end(tokens[:count], end, tagger.passage_tokens)
            run_network(tagger.network, tokens[start:end], buffers.network)
            written = decode(
                tagger.decoder,
                tokens[start:end],
                buffers.network.outputs,
                logit,
                buffers.decoder,
                opinions,
                written,
            )
        counts[row] = written - before
    return written
