"""Running the teacher's dense layers in 8 bits, which labels far more text in the same time."""

from collections.abc import Callable

import numpy as np
import torch

from tenor._jit.decorators import kernel
from tenor._jit.float32x16 import LANES, cumulative_max, full, last_lane, load, maximum, store


@kernel
def _quantize_rows(inputs, smoothing, quantized, steps):
    for row in range(len(inputs)):
        largest = full(1e-6)
        for at in range(0, len(smoothing), LANES):
            values = load(inputs[row], at) * load(smoothing, at)
            largest = maximum(largest, maximum(values, 0 - values))
        steps[row] = last_lane(cumulative_max(largest)) / 127
        for at in range(0, len(smoothing), LANES):
            store(quantized[row], at, load(inputs[row], at) * load(smoothing, at) * (1 / steps[row]))


@kernel
def _dequantize(sums, row_steps, column_steps, biases, outputs):
    for row in range(len(sums)):
        for at in range(0, len(biases), LANES):
            values = load(sums[row], at) * row_steps[row] * load(column_steps, at)
            store(outputs[row], at, values + load(biases, at))


class Int8Linear(torch.nn.Module):
    """A few of RoBERTa's channels are huge, so part of their range moves into the weights (SmoothQuant)."""

    def __init__(self, layer: torch.nn.Linear, input_ranges: torch.Tensor) -> None:
        super().__init__()
        factors = (input_ranges.float().clamp(1e-2) / layer.weight.float().abs().amax(0)).sqrt()
        weights = layer.weight.float() * factors
        steps = weights.abs().amax(1) / 127
        self.weights = (weights / steps[:, None]).round().to(torch.int8).T
        self.smoothing, self.steps, self.biases = (
            own.numpy() for own in (1 / factors, steps, layer.bias.float())
        )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.flatten(0, 1).float().contiguous().numpy()
        quantized, steps = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
        _quantize_rows(rows, self.smoothing, quantized, steps)
        sums = torch._int_mm(torch.from_numpy(quantized), self.weights).numpy()
        _dequantize(sums, steps, self.steps, self.biases, outputs := sums.view(np.float32))
        return torch.from_numpy(outputs).unflatten(0, inputs.shape[:2])


@torch.inference_mode()
def quantize(encoder: torch.nn.Module, run_sample: Callable[[], object]) -> None:
    """In place. `run_sample` passes typical texts through it."""
    encoder.float()
    layers = {name: layer for name, layer in encoder.named_modules() if isinstance(layer, torch.nn.Linear)}
    ranges = {layer: torch.zeros(layer.in_features) for layer in layers.values()}

    def record(layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        ranges[layer] = ranges[layer].maximum(inputs[0].abs().amax((0, 1)))

    for layer in layers.values():
        layer.register_forward_pre_hook(record)
    run_sample()
    for name, layer in layers.items():
        encoder.set_submodule(name, Int8Linear(layer, ranges[layer]))
