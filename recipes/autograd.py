"""tenor's own pooling and hidden CRF as PyTorch operations, so that they are written once and run fast."""

import numpy as np
import torch

from tenor._jit.decorators import kernel
from tenor._jit.float32x16 import LANES
from tenor._jit.matvec import padded, round_up
from tenor.crf.hcrf import new_trellis
from tenor.stages.careful.clause_head import MAX_POOL, SUM_POOL, pool_states, reset_pooling
from tenor.stages.careful.features import ClauseOutput
from tenor.training.careful.backward import pooling_backward
from tenor.training.careful.review_loss import review_logits, review_logits_backward
from tenor.training.hcrf_loss import GradientBuffers


def _whole_vectors(tensor: torch.Tensor) -> np.ndarray:
    return padded(tensor.detach().contiguous().numpy(), round_up(tensor.shape[-1], LANES))


@kernel
def _pool(states, starts, sizes, pooled):
    for clause in range(len(starts)):
        reset_pooling(pooled[clause])
        pool_states(states, starts[clause], starts[clause] + sizes[clause], pooled[clause])


@kernel
def _pool_backward(states, starts, sizes, d_pooled, d_states):
    for clause in range(len(starts)):
        start, stop, own = starts[clause], starts[clause] + sizes[clause], d_pooled[clause]
        pooling_backward(states[start:stop], 0, own[MAX_POOL], own[SUM_POOL], d_states[start:stop])


class ClausePooling(torch.autograd.Function):
    """From (tokens, width) states to each clause's maximum and mean, (clauses, 2, width)."""

    @staticmethod
    def forward(context, states, starts, sizes):
        context.inputs = _whole_vectors(states), starts, sizes
        pooled = np.empty((len(starts), 2, context.inputs[0].shape[1]), np.float32)
        _pool(*context.inputs, pooled)
        pooled[:, SUM_POOL] /= sizes[:, None]
        return torch.from_numpy(pooled[..., : states.shape[1]])

    @staticmethod
    def backward(context, d_pooled):
        d_states = np.zeros_like(context.inputs[0])
        _pool_backward(*context.inputs, _whole_vectors(d_pooled), d_states)
        return torch.from_numpy(d_states[:, : d_pooled.shape[2]]), None, None


@kernel
def _review_logits(outputs, offsets, links, transitions, position_bias, crf, logits, d_transitions):
    for review in range(len(logits)):
        first, end = offsets[review], offsets[review + 1]
        own = GradientBuffers(crf.scores[first:end], crf.d_scores[first:end], crf.trellis)
        logits[review, 0], logits[review, 1] = review_logits(
            outputs[first:end], links[first:end], transitions, position_bias, own
        )
        for index in range(crf.trellis.counts.size):
            d_transitions[review, index] = crf.trellis.counts.flat[index] / np.sqrt(end - first)


@kernel
def _review_logits_backward(outputs, offsets, position_bias, crf, d_logits, d_outputs):
    for review in range(len(d_logits)):
        first, end = offsets[review], offsets[review + 1]
        own = GradientBuffers(crf.scores[first:end], crf.d_scores[first:end], crf.trellis)
        review_logits_backward(
            outputs[first:end],
            position_bias,
            own,
            d_logits[review, 0],
            d_logits[review, 1],
            d_outputs[first:end],
        )


class ReviewLogits(torch.autograd.Function):
    """Each review's logit and mixed logit, (reviews, 2). Review i has the clauses from `offsets[i]` on."""

    @staticmethod
    def forward(context, outputs, log_transitions, position_bias, offsets, links):
        outputs, position_bias = (
            outputs.detach().contiguous().numpy(),
            position_bias.detach().double().numpy(),
        )
        crf = GradientBuffers(*np.empty((2, len(outputs), 3)), new_trellis(np.diff(offsets).max()))
        logits = np.empty((len(offsets) - 1, 2))
        context.d_transitions = np.empty((len(logits), log_transitions.numel()))
        transitions = log_transitions.detach().double().exp().numpy()
        _review_logits(
            outputs, offsets, links, transitions, position_bias, crf, logits, context.d_transitions
        )
        context.inputs = outputs, offsets, position_bias, crf
        return torch.from_numpy(logits).float()

    @staticmethod
    def backward(context, d_logits):
        outputs, offsets, _, crf = context.inputs
        d_logits, d_outputs = d_logits.double().contiguous().numpy(), np.empty_like(outputs)
        _review_logits_backward(*context.inputs, d_logits, d_outputs)
        # Not `@`, whose BLAS threads would fight PyTorch's.
        d_transitions = np.einsum("r,rt->t", d_logits[:, 0], context.d_transitions).reshape(
            crf.trellis.counts.shape
        )
        d_attention = d_outputs[:, ClauseOutput.ATTENTION_LOGIT]
        d_position_bias = [d_attention[offsets[:-1]].sum(), d_attention[offsets[1:] - 1].sum()]
        return (
            torch.from_numpy(d_outputs),
            torch.tensor(d_transitions).float(),
            torch.tensor(d_position_bias),
            None,
            None,
        )
