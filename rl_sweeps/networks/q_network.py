"""Q_h for every seed: a batch of networks, and the warm-started argmin of Eq. 5."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Self

import numpy as np
import torch

from rl_sweeps.core.arrays import Ints, rows_by_seed
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.places import Array
from rl_sweeps.networks import backend
from rl_sweeps.networks.adam import Adam
from rl_sweeps.networks.batches import Data, as_tensor, fit_data
from rl_sweeps.networks.fitting import Fit
from rl_sweeps.networks.function_class import Effort, FunctionClass, Pace
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.networks.mlp import Parameters, affine, as_values, forward, select
from rl_sweeps.networks.path_norm import PathNormBall, idle_units
from rl_sweeps.networks.sparsity import SparseBox
from rl_sweeps.rng.draws import Draws

# Layers wider than this learn more slowly, so that one learning rate serves every width.
_REFERENCE_WIDTH = 16
# A unit is tried on the first of the rows. With very few, most units would only seem idle.
_PROBING_ROWS, _FEWEST_TO_REVIVE = 256, 64


class QNetwork:
    def __init__(self, limits: FunctionClass, effort: Effort, finite: bool, draws: Draws) -> None:
        self.limits, self._effort, self._finite, self._draws = limits, effort, finite, draws
        self._place = draws.place
        self.network = network = Parameters(draws.seeds, limits.sizes, self._place)
        for block, fresh in zip(network.blocks, self._first_layer(), strict=False):
            block.copy_(fresh)
        # The last layer stays zero, so that an unfitted Q is zero.
        for weight in network.weights[1:-1]:
            weight.copy_(self._hidden_layer(weight))
        radii = self._place.put(np.resize(limits.path_norm or 0.0, (draws.seeds, 1, 1)), "float32")
        self._radii = as_tensor(radii)

    def _hidden_layer(self, like: torch.Tensor) -> torch.Tensor:
        return as_tensor(self._draws.normal(*like.shape[1:]) * math.sqrt(2 / like.shape[2]))

    def _first_layer(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The weights and biases of fresh units."""
        (d, units), draws = self.limits.sizes[:2], self._draws
        if self._finite:
            weights = as_tensor(0.3 * draws.normal(units, d))
            return weights, weights.new_full((draws.seeds, units, 1), 0.1)
        # A kink across one axis, inside the cube: its path norm does not grow with d.
        slopes = 4 * draws.integers(2, units, 1) - 2
        on_axis = draws.integers(d, units, 1) == self._place.arange(d)
        return as_tensor(slopes * on_axis), as_tensor(-slopes * draws.uniform(units, 1))

    def _fresh_units(self, layer: int, below: torch.Tensor | None) -> tuple[torch.Tensor, ...]:
        """Weights and biases. Past the first layer, a kink lies between two rows of the data."""
        if below is None or layer == 0:
            return self._first_layer()
        weights = self._hidden_layer(self.network.weights[layer])
        rows = torch.as_tensor(self._draws.integers(below.shape[2], weights.shape[1], 2))
        return weights, -torch.bmm(weights, below).gather(2, rows).mean(2, True)

    def _revive(self, data: Data) -> None:
        """Draws anew each unit that does nothing, since no gradient would ever bring it back."""
        network = self.network
        below = select(data, 0, min(data.targets.shape[1], _PROBING_ROWS))[0]
        for layer, above in enumerate(network.weights[1:]):
            weight, bias = network.weights[layer], network.biases[layer]
            is_idle = (affine(weight, bias, below) <= 0).all(2, True) | (above == 0).all(1, True).mT
            if self.limits.path_norm is not None:
                is_idle |= idle_units(network)
            for block, fresh in zip((weight, bias), self._fresh_units(layer, below), strict=True):
                block.copy_(fresh.where(is_idle, block))
            above.masked_fill_(is_idle.mT, 0)
            below = affine(weight, bias, below).relu_()

    def _learning_rates(self, rate: float) -> torch.Tensor:
        rates = self.network.zeros_like()
        rates.flat.fill_(rate)
        for weight in rates.weights[1:]:
            weight.mul_(math.sqrt(_REFERENCE_WIDTH / weight.shape[2]))
        # The last layer's steps all add up in one output, so its rate falls as the whole width.
        rates.weights[-1].mul_(min(1, math.sqrt(_REFERENCE_WIDTH / self.limits.sizes[-2])))
        return rates.flat

    def _constraint(self, pruning_steps: int | None) -> PathNormBall | SparseBox | None:
        if self.limits.path_norm is not None:
            return PathNormBall(self.network, self._radii)
        if self.limits.nonzeros is not None:
            return SparseBox(self.network, self.limits, pruning_steps)
        return None

    def _solve_offset(self, data: Data, size: int) -> None:
        """Values reach H, which is far for Adam's small steps, so a fit starts with their mean."""
        inputs, targets, weights = select(data, 0, size)
        residuals = (forward(self.network, inputs)[-1] - targets) * weights
        self.network.biases[-1].sub_(residuals.sum((1, 2), True) / weights.sum((1, 2), True))

    def fit(self, loss: SquaredError, share: float, checkpoint: Checkpoint) -> None:
        n, (d, *_, actions) = loss.actions.shape[1], self.limits.sizes
        data, pace = fit_data(loss, self._finite, (d, actions), self._effort.pace(n, share))
        self.descend(data, pace, share >= 1, checkpoint, n >= _FEWEST_TO_REVIVE)

    def descend(
        self, data: Data, pace: Pace, is_full: bool, checkpoint: Checkpoint, revives: bool
    ) -> None:
        """Only a full fit changes which units and weights are in use."""
        if is_full and revives:
            self._revive(data)
        network, constraint = self.network, self._constraint(pace.steps if is_full else None)
        optimiser = Adam(network.flat, self._learning_rates(pace.learning_rate))
        descent = backend.descent(network, data, pace.batch_size, optimiser, constraint)
        box = constraint if isinstance(constraint, SparseBox) else None
        fit = Fit(pace, data.targets.shape[1], network.flat.numel())
        state = *optimiser.state, optimiser.step_sizes, *(constraint.state if constraint else ())
        with backend.training():
            for block in fit.blocks(self._place, checkpoint, state, box.rounds if box else ()):
                if block.steps.start == 0 and is_full:
                    self._solve_offset(data, pace.batch_size)
                descent.run(block.firsts, block.factors)
                if box:
                    box.prune_if_due(block.steps[-1], optimiser.step_sizes)

    @contextmanager
    def only(self, seeds: Ints) -> Iterator[Self]:
        """A batch of those seeds alone. What it learns is kept."""
        some, counters = copy(self), self._draws.counters
        some.network = Parameters(len(seeds), self.limits.sizes, self._place)
        some.network.flat.copy_(self.network.flat[seeds])
        some._draws, some._radii = Draws(counters[seeds]), self._radii[seeds]
        yield some
        self.network.flat[seeds], counters[seeds] = some.network.flat, some._draws.counters

    def state(self) -> State:
        return (self.network.flat,)

    def predict(self, states: Array) -> Array:
        if not self._finite:
            return backend.outputs(self.network)(states)
        return rows_by_seed(as_values(forward(self.network, None)[-1].mT, self._place), states)
