"""Q_h from a user's torch.nn.Module, with a set of weights for each seed."""

import math
import warnings
from collections.abc import Iterator

import torch
from torch import Tensor

from rl_sweeps.core.arrays import rows_by_seed
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.places import Array, to_host
from rl_sweeps.networks import backend
from rl_sweeps.networks.adam import Adam
from rl_sweeps.networks.batches import as_tensor, fit_data
from rl_sweeps.networks.fitting import Fit
from rl_sweeps.networks.function_class import Effort
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.networks.mlp import PREDICTION_ROWS, as_values, select
from rl_sweeps.networks.modules.rules import Maker, own_draws, seeded, tensors_of
from rl_sweeps.networks.tensor_descent import TensorDescent
from rl_sweeps.rng.draws import Draws

Tensors = dict[str, Tensor]


def _seed_torch(seed: int, device: torch.device) -> None:
    """`torch.manual_seed` takes far longer, since it prepares every kind of device."""
    (torch.cuda.manual_seed if device.type == "cuda" else torch.default_generator.manual_seed)(seed)


class QModule:
    """Q is the module's output plus a constant, which a full fit first sets to the mean residual.

    The seeds run as one batch, unless the module draws random numbers or branches on its data.
    """

    def __init__(
        self,
        make: Maker,
        ends: tuple[int, int],
        effort: Effort,
        finite: bool,
        draws: Draws,
    ) -> None:
        self._ends, self._effort, self._finite, self._draws = ends, effort, finite, draws
        self._device = torch.device(draws.place.device)
        with own_draws():
            modules = [seeded(make, ends[0], seed) for seed in self._fresh_seeds()]
        self._module = modules[0].to(self._device)
        own = list(map(tensors_of, modules))
        self._fixed = {
            name: torch.stack([one[name].detach().to(self._device) for one in own])
            for name in own[0]
        }
        self._shapes = {name: part.shape for name, part in own[0].items() if part.requires_grad}
        trained = [self._fixed.pop(name).reshape(draws.seeds, -1) for name in self._shapes]
        self._weights = torch.cat(trained, dim=1)
        self._offsets = self._weights.new_zeros(draws.seeds, 1, 1)
        self._is_fitted = torch.tensor(False)
        self._seeds = self._fresh_seeds()
        self.is_batched = self._can_batch()

    def _fresh_seeds(self) -> list[int]:
        return list(to_host(self._draws.integers(2**52)).tolist())

    def _call(self, weights: Tensor, fixed: Tensors, inputs: Tensor) -> Tensor:
        """For one seed."""
        parts = weights.split_with_sizes([math.prod(shape) for shape in self._shapes.values()])
        named = {k: part.view(s) for (k, s), part in zip(self._shapes.items(), parts, strict=True)}
        outputs: Tensor = torch.func.functional_call(self._module, (named, fixed), inputs)
        return outputs

    def _can_batch(self) -> bool:
        inputs = self._weights.new_zeros(len(self._weights), 2, self._ends[0])
        spare = {name: part.clone() for name, part in self._fixed.items()}
        try:
            with warnings.catch_warnings(action="error", category=UserWarning):
                for training in (True, False):
                    self._module.train(training)
                    torch.vmap(self._call)(self._weights, spare, inputs)
        except (RuntimeError, UserWarning):
            return False
        return True

    def _outputs(self, weights: Tensor, inputs: Tensor, salt: int = 0) -> Tensor:
        """[seeds, n, actions]. Any random draw follows from the seed and from `salt`."""
        if self.is_batched:
            return self._offsets + torch.vmap(self._call)(weights, self._fixed, inputs)
        outputs = []
        for index, (seed, own) in enumerate(zip(self._seeds, weights.unbind(), strict=True)):
            _seed_torch(seed + salt, self._device)
            fixed = {name: part[index] for name, part in self._fixed.items()}
            outputs.append(self._call(own, fixed, inputs[index]))
        return self._offsets + torch.stack(outputs)

    def _every_state(self) -> Tensor:
        return torch.eye(self._ends[0], device=self._device).expand(len(self._weights), -1, -1)

    def _residuals(
        self, weights: Tensor, batch: tuple[Tensor | None, Tensor, Tensor], salt: int
    ) -> tuple[Tensor, Tensor]:
        """With the share of the loss that each has."""
        inputs, targets, shares = batch
        states = self._every_state() if inputs is None else inputs.mT
        n = states.shape[1]
        # Batch normalisation refuses a single row, which is all that the first fit has.
        outputs = self._outputs(weights, states.expand(-1, max(n, 2), -1), salt)[:, :n]
        return outputs - targets.mT, shares.mT

    def fit(self, loss: SquaredError, share: float, checkpoint: Checkpoint) -> None:
        n, weights = loss.actions.shape[1], self._weights
        data, pace = fit_data(loss, self._finite, self._ends, self._effort.pace(n, share))
        fit = Fit(pace, data.targets.shape[1], weights.numel())
        optimiser = Adam(weights, torch.full_like(weights, pace.learning_rate))
        steps: Iterator[int] = iter(())

        def gradient(first: Array) -> Tensor:
            leaf, batch = weights.detach().requires_grad_(), select(data, first, pace.batch_size)
            residuals, shares = self._residuals(leaf, batch, n * pace.steps + next(steps))
            return torch.autograd.grad((shares * residuals.square()).sum() / 2, leaf)[0]

        descent = TensorDescent(gradient, optimiser)
        self._module.train()
        with own_draws(), backend.training(), torch.enable_grad():
            for block in fit.blocks(self._draws.place, checkpoint, optimiser.state):
                if block.steps.start == 0 and share >= 1:
                    residuals, shares = self._residuals(
                        weights, select(data, 0, pace.batch_size), n
                    )
                    self._offsets -= (residuals * shares).sum((1, 2), True) / shares.sum(
                        (1, 2), True
                    )
                steps = iter(block.steps)
                descent.run(block.firsts, block.factors)
        self._is_fitted.fill_(True)

    def state(self) -> State:
        return self._weights, self._offsets, self._is_fitted, *self._fixed.values()

    def predict(self, states: Array) -> Array:
        place = self._draws.place
        if not self._is_fitted:  # So that the first play is uniform.
            return place.zeros((*states.shape[:2], self._ends[1]), "float32")
        inputs = self._every_state() if self._finite else as_tensor(states)
        self._module.eval()
        with own_draws(), torch.no_grad():
            parts = [
                self._outputs(self._weights, part)
                for part in torch.split(inputs, PREDICTION_ROWS, 1)
            ]
        values = as_values(torch.cat(parts, dim=1), place)
        return rows_by_seed(values, states) if self._finite else values
