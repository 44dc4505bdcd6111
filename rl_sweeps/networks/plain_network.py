"""A ReLU network for every seed, with no constraint, that is trained a few steps at a time."""

import math

import torch

from rl_sweeps.networks import backend
from rl_sweeps.networks.adam import Adam, step_factors
from rl_sweeps.networks.batches import Data, as_tensor
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.networks.mlp import Parameters
from rl_sweeps.rng.draws import Draws


class PlainNetwork:
    """Zero, or with `draws` as torch.nn.Linear starts."""

    def __init__(self, parameters: Parameters, draws: Draws | None = None) -> None:
        self.parameters, self.values = parameters, backend.outputs(parameters)
        for index, block in enumerate(parameters.blocks):
            if draws:
                limit = 1 / math.sqrt(parameters.sizes[index // 2])
                block.copy_(as_tensor(limit * (2 * draws.uniform(*block.shape[1:]) - 1)))

    def copy_from(self, other: "PlainNetwork") -> None:
        self.parameters.flat.copy_(other.parameters.flat)


class Trainer:
    """Adam at a constant rate."""

    def __init__(
        self, network: PlainNetwork, learning_rate: float, batch_size: int, most_steps: int
    ) -> None:
        parameters, rows = network.parameters, most_steps * batch_size
        flat, seeds, sizes = parameters.flat, parameters.seeds, parameters.sizes
        self._place = parameters.place
        # Every step of the run reads these buffers, so one CUDA graph serves them all.
        buffers = [flat.new_zeros(seeds, rows, sizes[end]) for end in (0, -1, -1)]
        self._inputs, self._targets, self._weights = map(self._place.put, buffers)
        self._firsts = self._place.arange(0, rows, batch_size)
        self._choices = self._place.arange(sizes[-1])
        optimiser = Adam(flat, torch.full_like(flat, learning_rate))
        self._descent = backend.descent(parameters, Data(*buffers), batch_size, optimiser)
        self.state = optimiser.state

    def run(self, steps: range, loss: SquaredError) -> None:
        """Each of `steps` descends on its own share of the rows of `loss`, in turn."""
        rows = loss.actions.shape[1]
        self._inputs[:, :rows], self._targets[:, :rows] = loss.inputs, loss.targets[..., None]
        self._weights[:, :rows] = loss.actions[..., None] == self._choices
        self._weights[:, :rows] /= rows // len(steps)
        numbers = self._place.arange(steps.start, steps.stop, dtype="float64")
        with backend.training():
            self._descent.run(self._firsts[: len(steps)], step_factors(numbers, 1.0))
