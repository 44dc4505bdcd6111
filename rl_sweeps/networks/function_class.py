"""The function classes of Eqs. 3 and 4, and the effort spent on an argmin over one."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

MOST_TABLE_EPISODES = 2**20
"""A table does not grow with the data, so past this many episodes nor do Adam's steps on it."""


@dataclass(frozen=True)
class FunctionClass:
    """ReLU networks from a state to a value per action. A limit of None is not enforced."""

    sizes: tuple[int, ...]
    """Inputs, the units of each hidden layer, outputs."""
    path_norm: float | tuple[float, ...] | None = None
    """For all seeds, or for each."""
    nonzeros: int | None = None
    weight_bound: float | None = None

    @property
    def layer_parameters(self) -> list[int]:
        return [(inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes)]


class Pace(NamedTuple):
    steps: int
    batch_size: int
    learning_rate: float


@dataclass(frozen=True)
class Effort:
    learning_rate: float
    batch_size: int
    steps_per_root: float
    min_steps: int
    passes: float = 0.0
    effort: float = 1.0

    def pace(self, n: int, share: float = 1.0) -> Pace:
        """For a fit to n episodes that gets `share` of a full fit's steps.

        Noise in the gradient keeps Adam from the minimum by an amount that falls with the rows that
        it sees. So those must grow as n does, or the optimiser would set the rate.
        """
        full = max(self.min_steps, self.steps_per_root * math.sqrt(n))
        batch = self.batch_size * max(1, round(self.passes * n / full / self.batch_size))
        steps = max(self.min_steps, full * share)
        rate = self.learning_rate * min(1, steps / full) ** 0.5
        return Pace(math.ceil(steps * self.effort), min(n, batch), rate)
