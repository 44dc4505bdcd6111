"""The constraints of Eq. 4: at most S non-zero parameters, none larger than B.

A full fit frees all weights, prunes each layer gradually, and takes most of its steps on a fixed
mask. Keeping the largest S of all weights at every step would instead cut whole layers off. A
weight is ranked by its size times the typical size of its gradient, since size alone mostly
reflects the random start.
"""

from collections.abc import Sequence

from torch import Tensor

from rl_sweeps.networks.function_class import FunctionClass
from rl_sweeps.networks.mlp import Parameters

# Pruning runs between these shares of a fit's steps.
_PRUNING_START, _PRUNING_END = 0.05, 0.2
_ROUNDS = 8


def layer_budgets(sizes: Sequence[int], total: int) -> list[int]:
    """Equal shares of `total`. A layer smaller than its share passes the rest on."""
    budgets = [0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        budgets[index] = min(sizes[index], total // (len(sizes) - done))
        total -= budgets[index]
    return budgets


class SparseBox:
    """With no steps to prune in, it keeps the zeros that the network has."""

    def __init__(self, network: Parameters, limits: FunctionClass, steps: int | None) -> None:
        self._network, self.bound = network, limits.weight_bound
        self.mask = network.zeros_like()
        self.mask.flat.fill_(1)
        if steps is None:
            for mask, weight in zip(self.mask.weights, network.weights, strict=True):
                mask.copy_(weight != 0)
        self.state: tuple[Tensor, ...] = (self.mask.flat,)
        self._sizes = [weight[0].numel() for weight in network.weights]
        nonzeros = limits.nonzeros or sum(limits.layer_parameters)
        self._budgets = layer_budgets(self._sizes, nonzeros - sum(limits.sizes[1:]))
        span = (_PRUNING_END - _PRUNING_START) / (_ROUNDS - 1)
        # A cubic schedule: the share of the surplus left after each round.
        self._surplus = {
            int(steps * (_PRUNING_START + span * k)): (1 - (k + 1) / _ROUNDS) ** 3
            for k in range(_ROUNDS)
            if steps is not None
        }
        self.rounds = sorted(self._surplus)
        """The steps after which it prunes."""

    def _prune(self, surplus: float, step_sizes: Tensor) -> None:
        worth = self._network.zeros_like()
        # Adam's step size is inverse to the gradient's root mean square.
        worth.flat.copy_(self._network.flat).div_(step_sizes).abs_()
        worth.flat.masked_fill_(self.mask.flat == 0, -1)
        layers = worth.weights, self.mask.weights, self._sizes, self._budgets
        for scores, mask, size, budget in zip(*layers, strict=True):
            if (kept := budget + int((size - budget) * surplus)) < size:
                largest = scores.flatten(1).topk(kept, sorted=False).indices
                mask.zero_().flatten(1).scatter_(1, largest, 1.0)

    def project(self, step_sizes: Tensor) -> None:
        self._network.flat.mul_(self.mask.flat)
        if self.bound is not None:
            self._network.flat.clamp_(-self.bound, self.bound)

    def prune_if_due(self, step: int, step_sizes: Tensor) -> None:
        if step in self._surplus:
            self._prune(self._surplus[step], step_sizes)
            self.project(step_sizes)
