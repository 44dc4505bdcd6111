"""Functions of Besov smoothness alpha and no more, in all d dimensions at once.

u_a and v_a (see `mixture`) sum bumps over dyadic levels j. Level j is a grid of spacing 2^-j, at
a random offset, with an infinitely smooth product bump of random sign and height 2^(-j alpha) at
each node. A level has about 2^(jd) independent signs, which is the curse of dimension: to halve
the error takes 2^(d/alpha) times as many of them.

With `spots` > 0 the roughness is local. Each level keeps only the bumps around that many fixed
points, at height 2^(-j (alpha - d/p)). The function then has smoothness alpha in L^p, but only
alpha - d/p in the sup norm: the case in which deep networks should beat linear smoothers.
"""

import math
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.jit import compiled, inlined
from rl_sweeps.core.settings import Integer, Positive, Real
from rl_sweeps.core.streams import Purpose, stream
from rl_sweeps.envs.mixture import MixtureEnv
from rl_sweeps.theory.regret import besov_embeds_in_barron


@inlined
def _smooth_step(x: float) -> float:
    """Rises from 0 to 1 on [0, 1] with every derivative zero at both ends."""
    return 1.0 / (1.0 + math.exp(1.0 / x - 1.0 / (1.0 - x)))


@inlined
def _scramble(key: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser. It gives a node its signs, so no level needs a table."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@inlined
def _kept(cell: Floats, corner: int, spot_cells: Floats) -> bool:
    """Whether a corner of `cell` is also a corner of some spot's cell; always, with no spots."""
    for spot in range(len(spot_cells)):
        shared = True
        for axis in range(len(cell)):
            shared &= 0 <= cell[axis] + ((corner >> axis) & 1) - spot_cells[spot, axis] <= 1
        if shared:
            return True
    return len(spot_cells) == 0


@compiled
def _sum_bumps(
    states: Floats, heights: Floats, offsets: Floats, salts: Ints, spots: Floats, out: Floats
) -> None:
    d = states.shape[1]
    cell = np.empty(d)
    weights = np.empty(2**d)
    keys = np.empty(2**d, np.uint64)
    for level in range(len(heights)):
        scale = 2.0**level
        spot_cells = np.floor(spots * scale + offsets[level])
        for n in range(len(states)):
            # Only the 2^d corners of a state's cell reach it, with weights that sum to 1.
            weights[0], keys[0] = heights[level], salts[level, d]
            for axis in range(d):
                position = states[n, axis] * scale + offsets[level, axis]
                cell[axis] = math.floor(position)
                rise = _smooth_step(position - cell[axis])
                for low in range(1 << axis):
                    high = low + (1 << axis)
                    weights[high] = weights[low] * rise
                    weights[low] -= weights[high]
                    keys[low] += np.uint64(cell[axis]) * salts[level, axis]
                    keys[high] = keys[low] + salts[level, axis]
            for corner in range(2**d):
                if _kept(cell, corner, spot_cells):
                    bits = np.int64(_scramble(keys[corner]))
                    for function in range(out.shape[1]):
                        out[n, function] += weights[corner] * (2 * ((bits >> function) & 1) - 1)


class Besov(MixtureEnv):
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

    @cached_property
    def _levels(self) -> tuple[Floats, Floats, Ints, Floats]:
        # Networks see states in single precision, and no run resolves 2^80 cells.
        count = min(24, 80 // self.d)
        decay = self.alpha - self.d / self.p if self.spots else self.alpha
        heights = 2.0 ** (-decay * np.arange(count))
        rng = stream(self.instance, Purpose.INSTANCE)
        offsets = rng.random((count, self.d))
        salts = rng.integers(2**64, size=(count, self.d + 1), dtype=np.uint64)
        return heights / heights.sum(), offsets, salts, rng.random((self.spots, self.d))

    def functions(self, states: Floats) -> Floats:
        out = np.zeros((len(states), 2 * self.actions))
        _sum_bumps(np.ascontiguousarray(states, dtype=np.float64), *self._levels, out)
        return out

    def episodic_facts(self) -> EpisodicFacts:
        # The embedding needs smoothness in L^2, which local roughness with p < 2 loses in part.
        lost = self.d * max(0.0, 1 / self.p - 1 / 2) if self.spots else 0.0
        barron = besov_embeds_in_barron(self.alpha - lost, self.d)
        return self._facts(alpha=self.alpha, barron=barron, norm=None)
