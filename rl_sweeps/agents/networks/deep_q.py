"""DQN's online and target networks, for every seed."""

import math

import numpy as np
import torch

from rl_sweeps.agents.networks.adam import Adam
from rl_sweeps.agents.networks.batches import as_tensor, sample_data
from rl_sweeps.agents.networks.device import gradient_for, outputs, training
from rl_sweeps.agents.networks.mlp import Parameters
from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.streams import Generators


class DeepQ:
    def __init__(
        self,
        sizes: tuple[int, ...],
        learning_rate: float,
        batch_size: int,
        rngs: Generators,
        device: str,
    ) -> None:
        seeds, self._device = len(rngs), torch.device(device)
        self.online = Parameters(seeds, sizes, self._device)
        for index, block in enumerate(self.online.blocks):
            limit = 1 / math.sqrt(sizes[index // 2])  # As in torch.nn.Linear.
            draws = np.stack([rng.uniform(-limit, limit, block.shape[1:]) for rng in rngs])
            block.copy_(as_tensor(draws, self._device))
        self._target = self.online.zeros_like()
        flat = self.online.flat
        self._rows = torch.arange(batch_size, device=self._device).repeat(seeds, 1)
        self._optimiser = Adam(flat, torch.full_like(flat, learning_rate))
        self.state = flat, self._target.flat, *self._optimiser.state

    def values(self, inputs: Floats) -> Floats:
        return outputs(self.online, inputs)

    def target_values(self, inputs: Floats) -> Floats:
        return outputs(self._target, inputs)

    def update_target(self) -> None:
        self._target.flat.copy_(self.online.flat)

    @training()
    def train(self, first_step: int, inputs: Floats, actions: Ints, targets: Floats) -> None:
        """An Adam step on half the mean squared error of each batch in [seeds, rows, ...]."""
        size, count = self._rows.shape[1], self.online.sizes[-1]
        data = sample_data(inputs, actions, targets, count, size, self._device)
        loss = gradient_for(self.online, data, size)
        for step in range(actions.shape[1] // size):
            loss.compute(self._rows + step * size)
            self._optimiser.step(loss.gradient.flat, first_step + step, 1.0)
