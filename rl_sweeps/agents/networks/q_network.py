"""Q_h for every seed: a batch of networks, and the warm-started argmin of Eq. 5."""

import math
from itertools import islice

import numpy as np
import torch

from rl_sweeps.agents.function_class import Effort, FunctionClass
from rl_sweeps.agents.networks.adam import Adam, rate_schedule
from rl_sweeps.agents.networks.batches import Data, as_tensor, batches, sample_data, table_data
from rl_sweeps.agents.networks.device import gradient_for, outputs, training
from rl_sweeps.agents.networks.mlp import Parameters, forward, select
from rl_sweeps.agents.networks.path_norm import PathNormBall, idle_units
from rl_sweeps.agents.networks.sparsity import SparseBox
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.streams import Generators

# Layers wider than this learn more slowly, so that one learning rate serves every width.
_REFERENCE_WIDTH = 16


class QNetwork:
    def __init__(
        self, limits: FunctionClass, effort: Effort, finite: bool, rngs: Generators, device: str
    ) -> None:
        self.limits, self._effort, self._finite, self._rngs = limits, effort, finite, rngs
        self._device = torch.device(device)
        self.network = network = Parameters(len(rngs), limits.sizes, self._device)
        first = self._first_layer()
        network.weights[0].copy_(first[..., :-1])
        network.biases[0].copy_(first[..., -1:])
        # The last layer stays zero, so that an unfitted Q is zero.
        for weight in network.weights[1:-1]:
            draws = np.stack([rng.normal(size=weight.shape[1:]) for rng in rngs])
            weight.copy_(as_tensor(draws * math.sqrt(2 / weight.shape[2]), self._device))
        self._dense = network.zeros_like()
        self._dense.flat.copy_(network.flat)
        self._table: Floats | None = None

    def _first_layer(self) -> torch.Tensor:
        """Fresh units [seeds, units, d + 1], whose last entry is the bias."""
        d, units = self.limits.sizes[:2]
        layers = np.zeros((len(self._rngs), units, d + 1))
        for layer, rng in zip(layers, self._rngs, strict=True):
            if self._finite:
                layer[:, :-1], layer[:, -1] = 0.3 * rng.normal(size=(units, d)), 0.1
            else:
                # A kink across one axis, inside the cube: its path norm does not grow with d.
                slopes = rng.choice([-2.0, 2.0], units)
                layer[np.arange(units), rng.integers(d, size=units)] = slopes
                layer[:, -1] = -slopes * rng.random(units)
        return as_tensor(layers, self._device)

    def _redraw_idle_units(self) -> None:
        network, idle, fresh = self.network, idle_units(self.network), self._first_layer()
        network.weights[0].copy_(fresh[..., :-1].where(idle, network.weights[0]))
        network.biases[0].copy_(fresh[..., -1:].where(idle, network.biases[0]))
        network.weights[1].masked_fill_(idle.mT, 0)

    def _learning_rates(self) -> torch.Tensor:
        rates = self.network.zeros_like()
        rates.flat.fill_(self._effort.learning_rate)
        for weight in rates.weights[1:]:
            weight.mul_(math.sqrt(_REFERENCE_WIDTH / weight.shape[2]))
        return rates.flat

    def _constraint(self, steps: int) -> PathNormBall | SparseBox | None:
        limits = self.limits
        if limits.path_norm is not None:
            self._redraw_idle_units()
            return PathNormBall(self.network, limits.path_norm)
        if limits.nonzeros is not None:
            return SparseBox(self.network, self._dense, limits, steps)
        return None

    def _data(self, states: States, actions: Ints, targets: Floats, batch_size: int) -> Data:
        d, *_, count = self.limits.sizes
        if self._finite:
            return table_data(states, actions, targets, (d, count), self._device)
        return sample_data(states, actions, targets, count, batch_size, self._device)

    def _solve_offset(self, data: Data, chosen: torch.Tensor) -> None:
        """Values reach H, which is far for Adam's small steps, so a fit starts with their mean."""
        inputs, targets, weights = select(data, chosen)
        residuals = (forward(self.network, inputs)[-1] - targets) * weights
        self.network.biases[-1].sub_(residuals.sum((1, 2), True) / weights.sum((1, 2), True))

    @training()
    def fit(self, states: States, actions: Ints, targets: Floats, checkpoint: Checkpoint) -> None:
        steps = self._effort.steps(actions.shape[1])
        rows = self.limits.sizes[0] if self._finite else actions.shape[1]
        size = rows if self._finite else min(rows, self._effort.batch_size)
        data = self._data(states, actions, targets, size)
        constraint = self._constraint(steps)
        loss = gradient_for(self.network, data, size)
        optimiser = Adam(self.network.flat, self._learning_rates())
        shuffles = np.array([rng.integers(2**63) for rng in self._rngs])
        state = shuffles, *optimiser.state, *(constraint.state if constraint else ())
        order = None
        for step in checkpoint.loop(steps, *state):
            # Made inside the loop, which may have resumed part of the way through.
            order = order or islice(batches(rows, size, shuffles, self._device), step, None)
            chosen = next(order)
            if step == 0:
                self._solve_offset(data, chosen)
            loss.compute(chosen)
            optimiser.step(loss.gradient.flat, step, rate_schedule(step, steps))
            if constraint is not None:
                constraint.enforce(step, optimiser.step_sizes)
        self._table = None

    def state(self) -> State:
        return self.network.flat, self._dense.flat

    def predict(self, states: States) -> Floats:
        if not self._finite:
            return outputs(self.network, states)
        if self._table is None:
            self._table = outputs(self.network, None)
        return np.asarray(self._table[np.arange(len(states))[:, None], states])
