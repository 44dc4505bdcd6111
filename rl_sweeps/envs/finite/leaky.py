"""The hard instance for sample complexity in the horizon h = 1/(1-gamma).

A state pays 1 and stays with probability (4 gamma - 1) / (3 gamma), or else falls into an
absorbing state that pays 0. Its value is 3h/4, and a single backup has variance of order h. With
one action the noise averages out, and SeqTQ needs h^3 samples. With `ties` identical actions the
max turns noise into bias, and it needs h^4. So ties change the problem and are never a size axis;
`copies`, which sets independent replicas side by side, scales the size alone.
"""

from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.settings import Count, Positive, Real
from rl_sweeps.envs.finite.base import FiniteEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP


class Leaky(FiniteEnv):
    numbers_version = 1
    size_keys: ClassVar[tuple[str, ...]] = ("copies",)

    gamma: Annotated[Real, Field(gt=0.25, lt=1)] = 0.9
    ties: Count = 1
    copies: Count = 1

    def shape(self) -> tuple[int, int, int]:
        return 2 * self.copies, self.ties, 3 * self.copies * self.ties

    def reward_range(self) -> float:
        return 1.0

    def input_digest(self) -> str:
        return ""

    def leak(self) -> float:
        return (1 - self.gamma) / (3 * self.gamma)

    def mdp(self) -> FiniteMDP:
        """State 2i pays, and 2i + 1 is its absorbing state."""
        states = 2 * self.copies
        pays = np.arange(states) % 2 == 0
        pairs = np.arange(states * self.ties)
        owners = pairs // self.ties
        leak = pays[owners] * self.leak()
        return FiniteMDP.from_entries(
            np.tile(pairs, 2),
            np.concatenate([owners, owners | 1]),
            np.concatenate([1 - leak, leak]),
            rewards=np.repeat(1.0 * pays[:, None], self.ties, axis=1),
            start=pays / self.copies,
        )


class Sieve(Leaky):
    """It leaks `holes` times in h steps, which is hard for the inner loop of `vr_tq`.

    A loop of far under h steps seldom sees a leak, and then in just one of the tied actions. So
    the noise that their max turns into bias is as large as the correction itself. With m ties an
    epoch can leave 1 - 1/m of the error, where it should leave a half.
    """

    numbers_version = 1

    ties: Count = 16
    holes: Positive = 8.0

    @model_validator(mode="after")
    def _leak_is_a_chance(self) -> Self:
        if self.leak() > 1:
            raise InputError(
                f"env.holes={self.holes:g} is not valid with env.gamma={self.gamma:g}: "
                f"it must be at most 1 / (1 - gamma) = {1 / (1 - self.gamma):g}"
            )
        return self

    def leak(self) -> float:
        return self.holes * (1 - self.gamma)
