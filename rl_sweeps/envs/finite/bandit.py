"""Bernoulli arms: episodes of one step, in one state.

Each arm pays 1 with chance 1/2, but a secret one has 1/2 + `gap`. On one bandit a good agent loses
about arms ln T / gap. The worst gap is about sqrt(arms / T), where all lose about sqrt(arms T).
"""

import math
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from rl_sweeps.core.settings import Integer, Real, Seed
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.hardness import halvings, no_member
from rl_sweeps.rng.streams import Purpose, stream

LARGEST_GAP = 1 / 2


class Bandit(EpisodicFiniteEnv):
    numbers_version = 1
    size_keys: ClassVar[tuple[str, ...]] = ("arms",)

    H: Literal[1] = 1
    arms: Annotated[Integer, Field(ge=2, le=10**6)] = 2
    gap: Annotated[Real, Field(gt=0, le=LARGEST_GAP)] | None = None
    instance: Seed | None = None

    def known_myopia(self) -> int:
        return 1

    def scale_keys(self) -> dict[str, str]:
        return {"arms": "actions"}

    def tosses_to_resolve(self) -> float | None:
        return 1 / max(self.gap**2, 1e-30) if self.gap else None

    def hard_grid(self, T: int) -> list[dict[str, Any]]:
        smallest = math.sqrt(self.arms / T) / 4
        return [{"gap": gap} for gap in halvings(LARGEST_GAP, smallest) if self.gap is None]

    def random_rewards(self) -> str:
        return "Bernoulli"

    def input_digest(self) -> str:
        return ""

    def mdp(self) -> FiniteMDP:
        if self.gap is None:
            raise no_member("env.gap")
        wins = np.full(self.arms, 1 / 2)
        wins[stream(self.instance or 0, Purpose.INSTANCE).integers(self.arms)] += self.gap
        arms, payoffs = np.tile(np.arange(self.arms), 2), np.repeat([0.0, 1.0], self.arms)
        chances = np.concatenate([1 - wins, wins])
        return FiniteMDP.from_outcomes(arms, np.zeros_like(arms), chances, payoffs, np.ones(1))

    def shape(self) -> tuple[int, int, int]:
        return 1, self.arms, 2 * self.arms

    def reward_range(self) -> float:
        return 1.0
