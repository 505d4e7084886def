"""The loss that the teacher and the student share: cross-entropy on the tags and on the links."""

import numpy as np
import torch

from tenor.opinions.tags import END, FIRST


def _span_means(vectors: torch.Tensor, spans: np.ndarray) -> torch.Tensor:
    sizes = spans[:, END] - spans[:, FIRST]
    offsets = sizes.cumsum() - sizes
    tokens = np.arange(sizes.sum()) + (spans[:, FIRST] - offsets).repeat(sizes)
    return torch.nn.functional.embedding_bag(torch.from_numpy(tokens), vectors, torch.from_numpy(offsets))


def tagging_loss(
    tag_logits: torch.Tensor,
    link_vectors: torch.Tensor,
    position_bias: torch.Tensor,
    tags: np.ndarray,
    links: np.ndarray,
) -> torch.Tensor:
    """Summed over the tokens. `link_vectors` has each one's key, as a target, and its query, as a phrase."""
    # PyTorch's softmax is several times faster along the first axis, where that is short.
    log_probs = tag_logits.permute(2, 1, 0).contiguous().log_softmax(0)
    loss = -(log_probs * torch.from_numpy(tags).float().permute(2, 1, 0)).sum()
    if len(links):
        keys, queries = link_vectors.chunk(2, dim=1)
        logits = (_span_means(keys, links["target"]) * _span_means(queries, links["phrase"])).sum(1)
        loss += torch.nn.functional.binary_cross_entropy_with_logits(
            logits + position_bias[links["position"].copy()],
            torch.from_numpy(links["probability"].copy()),
            reduction="sum",
        )
    return loss
