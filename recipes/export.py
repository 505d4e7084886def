"""The trained network as the careful stage's weights."""

import numpy as np

from recipes.network import Network
from tenor.stages.careful.weights import EMBEDDING_ONE, CarefulWeights, Layers, blank_weights


def careful_weights(network: Network, vectors: np.ndarray, table: np.ndarray) -> CarefulWeights:
    """Until it is calibrated, it answers as the network does."""
    learned = {name: weights.numpy() for name, weights in network.state_dict().items()}

    def both_ways(name: str) -> np.ndarray:
        return np.stack([learned[f"lstm.{name}_l0"], learned[f"lstm.{name}_l0_reverse"]])

    layers = Layers(
        table,
        np.rint(vectors * EMBEDDING_ONE).clip(-127, 127).astype(np.int8),
        both_ways("weight_ih")[..., : vectors.shape[1]].copy(),
        both_ways("weight_hh"),
        both_ways("bias_ih") + both_ways("bias_hh"),
        *(learned[f"{layer}.{name}"] for layer in ("hidden", "output") for name in ("weight", "bias")),
    )
    judgement = blank_weights(0).judgement
    judgement.transitions[:], judgement.edges[:] = np.exp(learned["transitions"]), learned["edges"]
    judgement.blend[0] = judgement.mix[:2] = judgement.head[0, 0] = 1
    return CarefulWeights(layers, judgement)
