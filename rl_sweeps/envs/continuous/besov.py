"""Functions of Besov smoothness alpha and no more, in all d dimensions at once.

u_a and v_a (see `mixture`) sum bumps over dyadic levels j. Level j is a grid of spacing 2^-j, at
a random offset, with an infinitely smooth product bump of random sign and height 2^(-j alpha) at
each node. A level has about 2^(jd) independent signs, which is the curse of dimension: to halve
the error takes 2^(d/alpha) times as many of them.

With `spots` > 0 the roughness is local. Each level keeps only the bumps around that many fixed
points, at height 2^(-j (alpha - d/p)). The function then has smoothness alpha in L^p, but only
alpha - d/p in the sup norm: the case in which deep networks should beat linear smoothers.
"""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.places import Array, Constants, place_of
from rl_sweeps.core.settings import Integer, Positive, Real
from rl_sweeps.envs.continuous.bump_sums import Levels, sum_bumps
from rl_sweeps.envs.continuous.mixture import MixtureEnv
from rl_sweeps.rng.streams import Purpose, stream
from rl_sweeps.theory.regret import besov_embeds_in_barron


class Besov(MixtureEnv):
    numbers_version = 1

    d: Annotated[Integer, Field(ge=1, le=10)] = 1
    alpha: Positive = 1.0
    spots: Annotated[Integer, Field(ge=0, le=16)] = 0
    p: Annotated[Real, Field(ge=1)] = 2.0

    @model_validator(mode="after")
    def _spots_stay_bounded(self) -> Self:
        if self.spots and self.alpha <= self.d / self.p:
            raise InputError(
                f"env.alpha={self.alpha:g} is not valid with env.spots={self.spots}: "
                f"it must exceed env.d / env.p = {self.d / self.p:g}"
            )
        return self

    def unused_keys(self, task: object) -> dict[str, str]:
        return {} if self.spots else {"env.p": "it shapes the spots, and env.spots is 0"}

    @cached_property
    def _levels(self) -> Constants:
        # Networks see states in single precision, and no run resolves 2^80 cells.
        count = min(24, 80 // self.d)
        decay = self.alpha - self.d / self.p if self.spots else self.alpha
        heights = 2.0 ** (-decay * np.arange(count))
        rng = stream(self.instance or 0, Purpose.INSTANCE)
        offsets = rng.random((count, self.d))
        salts = rng.integers(2**64, size=(count, self.d + 1), dtype=np.uint64)
        scales = 2.0 ** np.arange(count)
        spots = rng.random((self.spots, self.d)) * scales[:, None, None] + offsets[:, None]
        heights /= heights.sum()
        return Constants(*Levels(scales, heights, offsets, salts.view(np.int64), np.floor(spots)))

    def functions(self, states: Array) -> Array:
        return sum_bumps(states, Levels(*self._levels.at(place_of(states))), 2 * self.actions)

    def episodic_facts(self) -> EpisodicFacts:
        # The embedding needs smoothness in L^2, which local roughness with p < 2 loses in part.
        lost = self.d * max(0.0, 1 / self.p - 1 / 2) if self.spots else 0.0
        barron = besov_embeds_in_barron(self.alpha - lost, self.d)
        return self._facts(alpha=self.alpha, barron=barron, norm=None)
