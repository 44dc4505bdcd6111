"""Training steps on batched tensors, on any device."""

from collections.abc import Callable

from torch import Tensor

from rl_sweeps.core.places import Array
from rl_sweeps.networks.adam import Adam
from rl_sweeps.networks.graph import Graphed


class TensorDescent:
    def __init__(
        self,
        gradient: Callable[[Array], Tensor],
        optimiser: Adam,
        project: Callable[[Tensor], None] | None = None,
        graphed: bool = False,
    ) -> None:
        def step(first: Array, factors: Array) -> None:
            optimiser.step(gradient(first), factors)
            if project:
                project(optimiser.step_sizes)

        self._step = Graphed(step) if graphed else step

    def run(self, firsts: Array, factors: Array) -> None:
        for first, own in zip(firsts, factors, strict=True):
            self._step(first, own)
