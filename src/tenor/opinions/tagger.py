"""The tagger as Python sees it: this sizes the buffers and calls the kernel."""

import threading

import numpy as np

from tenor._jit.references import by_reference
from tenor._utils.arrays import Array, all_read_only
from tenor.cascade.cascade import Cascade, buffers_for
from tenor.cascade.kernel import MAX_TEXT_BYTES
from tenor.opinions.decoder import OPINION, new_decoder_buffers
from tenor.opinions.features import TOKEN
from tenor.opinions.kernel import TaggerBuffers, TaggerWeights, tag_texts
from tenor.opinions.network import new_network_buffers, pack_network
from tenor.opinions.tags import LINK_VECTORS
from tenor.text.spans import Spans

# A first guess at the room that a batch needs. Reviews have an opinion in about 70 bytes.
_BYTES_PER_OPINION = 16


class Tagger:
    """`cascade` lends its scanner, and says which texts are in the tagger's language."""

    def __init__(self, weights: TaggerWeights, cascade: Cascade) -> None:
        self._link_size = (weights.network.output.biases.shape[-1] - LINK_VECTORS) // 2
        self._weights = by_reference(all_read_only(weights._replace(network=pack_network(weights.network))))
        self._cascade, self._thread = cascade, threading.local()

    def _buffers(self) -> TaggerBuffers:
        if not hasattr(self._thread, "buffers"):
            size = self._weights.passage_tokens
            self._thread.buffers = by_reference(
                TaggerBuffers(
                    new_network_buffers(self._weights.network, size),
                    new_decoder_buffers(size, self._link_size),
                )
            )
        buffers: TaggerBuffers = self._thread.buffers
        return buffers

    def tag(self, texts: Spans) -> tuple[Array, Array]:
        """The number of opinions in each text, and the OPINION records of all."""
        sizes = texts.sizes[texts.sizes <= MAX_TEXT_BYTES]
        longest, counts = int(sizes.max(initial=0)), np.empty(len(texts.sizes), np.int32)
        work, tokens = buffers_for(longest).work, np.empty(longest, TOKEN)
        room = len(sizes) + int(sizes.sum()) // _BYTES_PER_OPINION
        while True:
            opinions = np.empty(room, OPINION)
            room = tag_texts(
                texts.addresses, texts.sizes, *self._cascade.fast_pass, work, self._weights, self._buffers(),
                tokens, counts, opinions,
            )  # fmt: skip
            if room <= len(opinions):
                return counts, opinions[:room]
