"""A random MDP: the typical case, which is far easier in the horizon than `leaky`.

Each pair leads to `branching` distinct states, with probabilities uniform on the simplex, and pays
a reward uniform on [0, 1]. Episodes start in a uniform state. The myopia is taken as H.
"""

from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from rl_sweeps.core.arrays import Ints
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.settings import Count, Seed
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.interface import EpisodeLength
from rl_sweeps.rng.streams import Purpose, stream

DEFAULT_BRANCHING = 5


def _distinct_states(rows: int, count: int, states: int, rng: np.random.Generator) -> Ints:
    """`count` distinct states a row, in memory that follows the result."""
    if 4 * count >= states:
        return rng.permuted(np.tile(np.arange(states), (rows, 1)), axis=1)[:, :count]
    chosen = rng.integers(states, size=(rows, count))
    while True:
        chosen.sort(axis=1)
        repeated = chosen[:, 1:] == chosen[:, :-1]
        if not repeated.any():
            return chosen
        chosen[:, 1:][repeated] = rng.integers(states, size=repeated.sum())


class Garnet(EpisodicFiniteEnv):
    numbers_version = 1
    size_keys: ClassVar[tuple[str, ...]] = ("states", "actions")

    H: EpisodeLength = 5
    states: Count = 20
    actions: Count = 4
    branching: Count | None = None
    instance: Seed | None = None

    @model_validator(mode="after")
    def _branches_fit(self) -> Self:
        if self.branching and self.branching > self.states:
            raise InputError(
                f"env.branching={self.branching} is not valid: "
                f"it must be from 1 to env.states={self.states}"
            )
        return self

    @property
    def _branches(self) -> int:
        return self.branching or min(DEFAULT_BRANCHING, self.states)

    def shape(self) -> tuple[int, int, int]:
        return self.states, self.actions, self.states * self.actions * self._branches

    def reward_range(self) -> float:
        return 1.0

    def random_rewards(self) -> str:
        return ""

    def input_digest(self) -> str:
        return ""

    def mdp(self) -> FiniteMDP:
        rng = stream(self.instance or 0, Purpose.INSTANCE)
        pairs, branches = self.states * self.actions, self._branches
        return FiniteMDP.from_entries(
            np.repeat(np.arange(pairs), branches),
            _distinct_states(pairs, branches, self.states, rng).ravel(),
            rng.dirichlet(np.ones(branches), pairs).ravel(),
            rewards=rng.random((self.states, self.actions)),
            start=np.full(self.states, 1 / self.states),
        )
