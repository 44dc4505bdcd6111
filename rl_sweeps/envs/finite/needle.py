"""The needle: a worst case in T, H, states and actions at once.

An episode starts in any of S states. Every action then leads to WIN or to LOSE with equal chance,
but one secret action a state adds `gap` to the chance of WIN. WIN pays 1 at each later step. Each
state is a bandit that gets T / S pulls, so the worst gap is about sqrt(S A / T), and no agent has
less regret than about H sqrt(S A T).
"""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rl_sweeps.core.settings import Count, Integer, Real, Seed
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.hardness import halvings, no_member
from rl_sweeps.envs.interface import EpisodeLength
from rl_sweeps.rng.streams import Purpose, stream

LARGEST_GAP = 1 / 2


class Needle(EpisodicFiniteEnv):
    numbers_version = 1
    size_keys: ClassVar[tuple[str, ...]] = ("states", "actions")

    H: EpisodeLength = 4
    states: Count = 4
    actions: Annotated[Integer, Field(ge=2)] = 4
    gap: Annotated[Real, Field(gt=0, le=LARGEST_GAP)] | None = None
    instance: Seed | None = None

    def known_myopia(self) -> int:
        return 1

    def hard_grid(self, T: int) -> list[dict[str, Any]]:
        smallest = math.sqrt(self.states * self.actions / T) / 4
        return [{"gap": gap} for gap in halvings(LARGEST_GAP, smallest) if self.gap is None]

    def shape(self) -> tuple[int, int, int]:
        return self.states + 2, self.actions, 2 * (self.states + 1) * self.actions

    def reward_range(self) -> float:
        return 1.0

    def random_rewards(self) -> str:
        return ""

    def input_digest(self) -> str:
        return ""

    def mdp(self) -> FiniteMDP:
        if self.gap is None:
            raise no_member("env.gap")
        win, lose = self.states, self.states + 1
        secrets = stream(self.instance or 0, Purpose.INSTANCE).integers(
            self.actions, size=self.states
        )
        wins = np.full((lose + 1, self.actions), 1 / 2)
        wins[np.arange(self.states), secrets] += self.gap
        wins[win], wins[lose] = 1, 0
        rewards = np.zeros_like(wins)
        rewards[win] = 1
        return FiniteMDP.from_entries(
            np.tile(np.arange(wins.size), 2),
            np.repeat([win, lose], wins.size),
            np.concatenate([wins, 1 - wins]).ravel(),
            rewards,
            start=(np.arange(lose + 1) < win) / self.states,
        )
