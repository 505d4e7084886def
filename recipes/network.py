"""The careful stage's network in PyTorch, and its export. The tests hold the kernels to it."""

import numpy as np
import torch

from recipes.autograd import ClausePooling, ReviewLogits
from recipes.batching import EXTRA_INPUTS, Grid
from tenor.stages.careful.features import ClauseOutput, StackingFeature
from tenor.stages.careful.forward import NETWORK_POLARITY
from tenor.stages.careful.weights import (
    HEAD_SHAPES,
    CarefulHeads,
    CarefulStage,
    ClauseHeadWeights,
    EncoderWeights,
    NetworkConfig,
    quantize_embeddings,
)
from tenor.stages.heads import MARGIN_ROW, HeadFeature
from tenor.training.fast.sgd import initial_transitions


class Network(torch.nn.Module):
    """The embeddings are kept outside, since PyTorch updates them slowly."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.lstm = torch.nn.LSTM(config.embedding_size + EXTRA_INPUTS, config.lstm_units, bidirectional=True)
        self.hidden = torch.nn.Linear(4 * config.lstm_units, config.hidden_units)
        self.output = torch.nn.Linear(config.hidden_units, len(ClauseOutput))
        self.log_transitions = torch.nn.Parameter(torch.tensor(np.log(initial_transitions())).float())
        self.position_bias = torch.nn.Parameter(torch.zeros(2))

    def encode(self, inputs: torch.Tensor) -> torch.Tensor:
        """From what `embed` gives to a state for each cell of the flat grid."""
        for weights in (self.lstm.weight_ih_l0, self.lstm.weight_ih_l0_reverse):
            weights.data[:, self.config.embedding_size] = -40  # a gap shuts every gate
        return self.lstm(inputs)[0].transpose(0, 1).flatten(0, 1).float()

    def clause_head(self, states: torch.Tensor, grid: Grid) -> torch.Tensor:
        pooled = ClausePooling.apply(states, grid.starts, grid.sizes)
        return self.output(self.hidden(pooled.flatten(1)).relu())

    def review_logits(self, outputs: torch.Tensor, grid: Grid, links: np.ndarray) -> torch.Tensor:
        return ReviewLogits.apply(
            outputs, self.log_transitions, self.position_bias, grid.offsets, links[grid.clauses]
        )

    def export(self, vocabulary: np.ndarray, embeddings: np.ndarray) -> CarefulStage:
        """Until it is calibrated, the stage answers as the network does."""
        learned = {name: weights.numpy() for name, weights in self.state_dict().items()}

        def both_directions(name: str) -> np.ndarray:
            return np.stack([learned[f"lstm.{name}_l0"], learned[f"lstm.{name}_l0_reverse"]])

        encoder = EncoderWeights(
            vocabulary,
            quantize_embeddings(embeddings),
            both_directions("weight_ih")[..., : self.config.embedding_size],
            both_directions("weight_hh"),
            both_directions("bias_ih") + both_directions("bias_hh"),
        )
        clause_head = ClauseHeadWeights(
            *(learned[f"{layer}.{name}"] for layer in ("hidden", "output") for name in ("weight", "bias"))
        )
        heads = CarefulHeads(*map(np.zeros, HEAD_SHAPES))
        heads.transitions[:], heads.position_bias[:] = (
            np.exp(learned["log_transitions"]),
            learned["position_bias"],
        )
        heads.polarity_weights[NETWORK_POLARITY] = 1
        heads.stacking_weights[[StackingFeature.SCALED_CRF_LOGIT, StackingFeature.POOLED_LOGIT]] = 1
        heads.review_head[MARGIN_ROW, HeadFeature.ABS_LOGIT] = 1
        return CarefulStage(self.config, encoder, clause_head, heads)
