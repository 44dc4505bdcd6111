"""One ReLU network per seed, evaluated and differentiated as a batch.

Activations are [seeds, features, n]. The backward pass is written out, because on networks this
small autograd's bookkeeping costs more than the arithmetic.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from rl_sweeps.core.places import Array, Place
from rl_sweeps.networks.batches import Data, as_tensor

PREDICTION_ROWS = 1024


class Parameters:
    """Weights [seeds, outputs, inputs] and biases [seeds, outputs, 1] as views of one buffer.

    That is `flat`, which has a row for each seed.
    """

    def __init__(self, seeds: int, sizes: Sequence[int], place: Place) -> None:
        self.seeds, self.sizes, self.place = seeds, tuple(sizes), place
        shapes = [(out, fan_in) for into, out in pairwise(sizes) for fan_in in (into, 1)]
        lengths = [math.prod(shape) for shape in shapes]
        self.flat = torch.zeros(seeds, sum(lengths), dtype=torch.float32, device=place.device)
        parts = zip(self.flat.split_with_sizes(lengths, dim=1), shapes, strict=True)
        self.blocks = [part.view(seeds, *shape) for part, shape in parts]
        self.weights, self.biases = self.blocks[0::2], self.blocks[1::2]

    def zeros_like(self) -> "Parameters":
        return Parameters(self.seeds, self.sizes, self.place)


def affine(weight: Tensor, bias: Tensor, inputs: Tensor | None) -> Tensor:
    """`inputs` of None stands for every one-hot vector, in order."""
    return weight + bias if inputs is None else torch.bmm(weight, inputs).add_(bias)


def forward(network: Parameters, inputs: Tensor | None, hot: int = -1) -> list[Tensor]:
    """Each layer's output."""
    weight, bias = network.weights[0], network.biases[0]
    if inputs is not None and hot >= 0:
        weight, bias = weight[:, :, : inputs.shape[1]], bias + weight[:, :, hot, None]
    layers = [affine(weight, bias, inputs)]
    for weight, bias in zip(network.weights[1:], network.biases[1:], strict=True):
        layers.append(affine(weight, bias, layers[-1].relu_()))
    return layers


def as_values(outputs: Tensor, place: Place) -> Array:
    """Clipping would pass an overflow off as a value of H, so it becomes NaN."""
    return place.put(outputs.where(outputs.isfinite(), math.nan))


def tensor_outputs(network: Parameters, inputs: Array, hot: int = -1) -> Array:
    firsts = range(0, inputs.shape[1], PREDICTION_ROWS)
    parts = (as_tensor(inputs[:, first : first + PREDICTION_ROWS]) for first in firsts)
    outputs = torch.cat([forward(network, part.mT, hot)[-1].mT for part in parts], dim=1)
    return as_values(outputs, network.place)


def backward(
    network: Parameters, inputs: Tensor | None, layers: list[Tensor], delta: Tensor, out: Parameters
) -> None:
    """Write the gradient into `out`, given the loss's gradient `delta` at the last layer."""
    for index in reversed(range(len(layers))):
        below = layers[index - 1] if index else inputs
        torch.sum(delta, dim=2, keepdim=True, out=out.biases[index])
        if below is None:
            out.weights[index].copy_(delta)
        else:
            torch.bmm(delta, below.mT, out=out.weights[index])
        if index:
            delta = torch.ops.aten.threshold_backward(
                torch.bmm(network.weights[index].mT, delta), below, 0
            )


def select(data: Data, first: Array, size: int) -> tuple[Tensor | None, Tensor, Tensor]:
    """The inputs, targets and weights of a batch, each [seeds, ..., size]. Its rows wrap around."""
    if data.inputs is None:
        return None, data.targets.mT, data.weights.mT
    rows = (torch.arange(size, device=data.inputs.device) + first) % data.inputs.shape[1]
    return data.inputs[:, rows].mT, data.targets[:, rows].mT, data.weights[:, rows].mT


class BatchedGradient:
    """The gradient of a batch's loss, for all seeds at once, on any device."""

    def __init__(self, network: Parameters, data: Data, batch_size: int) -> None:
        self._network, self._data, self._batch_size = network, data, batch_size
        self._gradient = network.zeros_like()

    def __call__(self, first: Array) -> Tensor:
        inputs, targets, weights = select(self._data, first, self._batch_size)
        layers = forward(self._network, inputs)
        delta = layers[-1].sub_(targets).mul_(weights)
        backward(self._network, inputs, layers, delta, self._gradient)
        return self._gradient.flat
