"""The tagger's network in PyTorch, and its export. The tests hold the kernels to it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from tenor._jit.activations import MAX_LOGIT
from tenor._jit.decorators import inlined, kernel
from tenor._jit.float32x16 import LANES, equal, full, load, maximum, store
from tenor._jit.matmul import Dense, quantize
from tenor._jit.matvec import padded, round_up
from tenor.opinions.features import FIRST_WORD
from tenor.opinions.network import Network, advance, hard_sigmoid
from tenor.opinions.tags import LINK_VECTORS, OUTSIDE, POSITIONS, TAGS

# So rare an activation may be clipped, for the sake of finer steps.
_CLIPPED_QUANTILE = 0.99995
# A clipped gate has no gradient, so it gets this share of one that would lead it back into its range.
_LEAK = 0.1
# Batches are padded to a multiple of this, since PyTorch compiles a product for each new shape.
_SHAPE_STEP = 128


class Sizes(NamedTuple):
    width: int = 64  # a multiple of TILE_OUTPUTS
    states: int = 32  # of a block's recurrence, in both directions together
    units: int = 64  # of a block's hidden layer, the first of which read the states
    blocks: int = 5
    link: int = 16


@kernel
def _recur(expanded, bounds, states, hidden):
    size = states.shape[1]
    for text in range(len(bounds) - 1):
        for unit in range(0, hidden.shape[1], LANES):
            token, step = (bounds[text], 1) if 2 * unit < size else (bounds[text + 1] - 1, -1)
            state = full(0)
            for _ in range(bounds[text + 1] - bounds[text]):
                row = expanded[token]
                store(hidden[token], unit, maximum(load(row, 2 * size + unit) + state, 0))
                if unit < size:
                    store(states[token], unit, state)
                    state = advance(state, load(row, unit), load(row, size + unit))
                token += step


@inlined
def _is_positive(values):
    return 1 - equal(maximum(values, 0), full(0))


@kernel
def _recur_backward(expanded, bounds, states, hidden, d_hidden, d_expanded):
    size = states.shape[1]
    for text in range(len(bounds) - 1):
        for unit in range(0, hidden.shape[1], LANES):
            token, step = (bounds[text + 1] - 1, -1) if 2 * unit < size else (bounds[text], 1)
            d_state = full(0)
            for _ in range(bounds[text + 1] - bounds[text]):
                row, d_row = expanded[token], d_expanded[token]
                d_local = load(d_hidden[token], unit) * _is_positive(load(hidden[token], unit))
                store(d_row, 2 * size + unit, d_local)
                if unit < size:
                    gate = load(row, size + unit)
                    share, d_share = (
                        hard_sigmoid(gate),
                        d_state * (load(row, unit) - load(states[token], unit)),
                    )
                    leads_back = _is_positive(d_share * (gate - share))
                    store(d_row, unit, d_state * share)
                    store(d_row, size + unit, d_share * (equal(gate, share) + _LEAK * leads_back))
                    d_state = d_state * (1 - share) + d_local
                token += step


class Recurrence(torch.autograd.Function):
    """From a block's c, g and u to relu(u + s). Text i has the tokens from `bounds[i]` on."""

    @staticmethod
    def forward(context, expanded, bounds, size):
        states, hidden = (
            np.empty((len(expanded), own), np.float32) for own in (size, expanded.shape[1] - 2 * size)
        )
        context.arrays = expanded.detach().numpy(), bounds, states, hidden
        _recur(*context.arrays)
        return torch.from_numpy(hidden)

    @staticmethod
    def backward(context, d_hidden):
        d_expanded = np.empty_like(context.arrays[0])
        _recur_backward(*context.arrays, d_hidden.contiguous().numpy(), d_expanded)
        return torch.from_numpy(d_expanded), None, None


class Student(torch.nn.Module):
    """An embedding is a projection of the word's pretrained vector, for rare words, plus its own part."""

    def __init__(self, vectors: np.ndarray, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.vectors = torch.from_numpy(np.pad(vectors, ((FIRST_WORD, 0), (0, 0))))
        self.projection = torch.nn.Linear(vectors.shape[1], sizes.width, bias=False)
        self.own = torch.nn.Embedding.from_pretrained(
            torch.zeros(len(self.vectors), sizes.width), False, sparse=True
        )
        self.expand, self.project = (
            torch.nn.ModuleList(torch.nn.Linear(*shape) for _ in range(sizes.blocks))
            for shape in ((sizes.width, 2 * sizes.states + sizes.units), (sizes.units, sizes.width))
        )
        for layer in self.expand:  # gates start between long memories and the last token alone
            gates = slice(sizes.states, 2 * sizes.states)
            layer.weight.data[gates] /= 2
            layer.bias.data[gates] = torch.linspace(0.1, 0.95, sizes.states // 2).repeat(2)
        self.output = torch.nn.Linear(sizes.width, 2 * TAGS + 2 * sizes.link)
        self.position_bias = torch.nn.Parameter(torch.zeros(POSITIONS))

    def embeddings(self, rows: torch.Tensor) -> torch.Tensor:
        return self.own(rows) + self.projection(self.vectors[rows])

    def forward(self, features: np.ndarray, bounds: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """From each token's three rows of the embeddings to its tags' logits and its link vectors."""
        count, features = len(features), padded(features, round_up(len(features), _SHAPE_STEP), 3)
        bounds, (rows, indices) = np.append(bounds, len(features)), np.unique(features, return_inverse=True)
        rows, indices = map(torch.from_numpy, (padded(rows, round_up(len(rows), _SHAPE_STEP)), indices))
        residual = torch.nn.functional.embedding_bag(
            indices.view(features.shape), self.embeddings(rows), mode="sum"
        )
        for expand, project in zip(self.expand, self.project, strict=True):
            residual = residual + project(
                Recurrence.apply(expand(residual).float(), bounds, self.sizes.states)
            )
        logits, link_vectors = self.output(residual)[:count].float().tensor_split([2 * TAGS], dim=1)
        return logits.reshape(-1, 2, TAGS), link_vectors

    def _weights_and_biases(self, layer: torch.nn.Linear) -> tuple[np.ndarray, np.ndarray]:
        """The output layer is laid out as tags.py says, with OUTSIDE's logit at 0 for the softmax's sake."""
        if layer is not self.output:
            return layer.weight.numpy(), layer.bias.numpy()
        learned = torch.column_stack([layer.weight, layer.bias]).numpy()
        tags = np.zeros((2, LANES, learned.shape[1]), np.float32)
        tags[:, :TAGS] = learned[: 2 * TAGS].reshape(2, TAGS, -1)
        tags[:, :TAGS] -= tags[:, [OUTSIDE]]
        tags[:, TAGS:, -1] = -MAX_LOGIT
        rows = np.vstack([tags.reshape(LINK_VECTORS, -1), learned[2 * TAGS :]])
        return rows[:, :-1], rows[:, -1]

    @torch.no_grad()
    def export(self, features: np.ndarray, bounds: np.ndarray) -> Network:
        """The arguments are a sample, from which each layer's input gets its range."""
        largest = {}

        def record(layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
            largest[layer] = float(np.quantile(inputs[0].abs().numpy(), _CLIPPED_QUANTILE))

        hooks = [
            layer.register_forward_pre_hook(record) for layer in (*self.expand, *self.project, self.output)
        ]
        self(features, bounds)
        for hook in hooks:
            hook.remove()

        def stacked(layers: Iterable[torch.nn.Linear]) -> Dense:
            own = (quantize(*self._weights_and_biases(layer), largest[layer]) for layer in layers)
            return Dense(*map(np.stack, zip(*own, strict=True)))

        embeddings = self.embeddings(torch.arange(len(self.vectors))).numpy()
        scale = np.array([np.quantile(np.abs(embeddings), _CLIPPED_QUANTILE) / 127], np.float32)
        return Network(
            self.sizes.states,
            np.rint(embeddings / scale).clip(-127, 127).astype(np.int8),
            scale,
            stacked(self.expand),
            stacked(self.project),
            stacked([self.output]),
        )
