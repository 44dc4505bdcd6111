"""Q_h for every seed: a batch of networks, and the warm-started argmin of Eq. 5."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
import torch

from rl_sweeps.agents.function_class import Effort, FunctionClass
from rl_sweeps.agents.networks.adam import Adam, rate_schedule
from rl_sweeps.agents.networks.batches import Batch, as_tensor, sample_batches, table_batches
from rl_sweeps.agents.networks.mlp import Parameters, backward, forward
from rl_sweeps.agents.networks.path_norm import PathNormBall, idle_units
from rl_sweeps.agents.networks.sparsity import SparseBox
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.streams import Generators

PREDICTION_ROWS = 1024
# Layers wider than this learn more slowly, so that one learning rate serves every width.
_REFERENCE_WIDTH = 16


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Adam's moments for idle weights decay into denormals, which slow a CPU many times over."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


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

    def _batches(self, states: States, actions: Ints, y: Floats, shuffles: Ints) -> Iterator[Batch]:
        d, *_, outputs = self.limits.sizes
        if self._finite:
            return table_batches(states, actions, y, (outputs, d), self._device)
        size = self._effort.batch_size
        return sample_batches(states, actions, y, outputs, size, shuffles, self._device)

    def _solve_offset(self, batch: Batch) -> None:
        """Values reach H, which is far for Adam's small steps, so a fit starts with their mean."""
        residuals = (forward(self.network, batch.inputs)[-1] - batch.targets) * batch.weights
        self.network.biases[-1].sub_(residuals.sum((1, 2), True) / batch.weights.sum((1, 2), True))

    @_flushing_denormals()
    @torch.inference_mode()
    def fit(self, states: States, actions: Ints, targets: Floats, checkpoint: Checkpoint) -> None:
        network, gradient = self.network, self.network.zeros_like()
        steps = self._effort.steps(actions.shape[1])
        constraint = self._constraint(steps)
        optimiser = Adam(network.flat, self._learning_rates())
        shuffles = np.array([rng.integers(2**63) for rng in self._rngs])
        state = shuffles, *optimiser.state, *(constraint.state if constraint else ())
        batches = None
        for step in checkpoint.loop(steps, *state):
            # Made inside the loop, which may have resumed part of the way through.
            batches = batches or islice(
                self._batches(states, actions, targets, shuffles), step, None
            )
            batch = next(batches)
            if step == 0:
                self._solve_offset(batch)
            layers = forward(network, batch.inputs)
            delta = layers[-1].sub_(batch.targets).mul_(batch.weights)
            backward(network, batch.inputs, layers, delta, gradient)
            optimiser.step(gradient.flat, step, rate_schedule(step, steps))
            if constraint is not None:
                constraint.enforce(step, optimiser.step_sizes)
        self._table = None

    def state(self) -> State:
        return self.network.flat, self._dense.flat

    def _outputs(self, inputs: torch.Tensor | None) -> Floats:
        outputs = forward(self.network, inputs)[-1].mT
        # Clipping would pass an overflow off as a value of H.
        return outputs.where(outputs.isfinite(), math.nan).cpu().numpy()

    def predict(self, states: States) -> Floats:
        if self._finite:
            if self._table is None:
                self._table = self._outputs(None)
            return np.asarray(self._table[np.arange(len(states))[:, None], states])
        parts = np.split(states, range(PREDICTION_ROWS, states.shape[1], PREDICTION_ROWS), axis=1)
        return np.concatenate([self._outputs(as_tensor(p, self._device).mT) for p in parts], axis=1)
