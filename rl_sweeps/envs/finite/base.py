"""Envs given by a transition table."""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import EpisodicFacts, OracleFacts
from rl_sweeps.core.settings import Real
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.envs.finite.solvers import finite_horizon_values
from rl_sweeps.envs.interface import Env, EpisodeLength, EpisodicEnv

Discount = Annotated[Real, Field(gt=0, lt=1)]


class FiniteEnv(Env):
    """A finite MDP with a discount."""

    size_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that scale |S||A| and leave the kind of problem as it is."""

    gamma: Discount = 0.9

    @abstractmethod
    def mdp(self) -> FiniteMDP: ...

    @cached_property
    def _summary(self) -> tuple[tuple[int, int, int], float, str, str]:
        mdp = self.mdp()
        span = float(max(mdp.rewards.max(), 0) - min(mdp.rewards.min(), 0))
        moves = len(mdp.random_moves.chances) if mdp.random_moves else mdp.transitions.nnz
        return (mdp.states, mdp.actions, moves), span or 1.0, mdp.digest(), mdp.rewards_digest()

    # An env whose table is costly to build, and follows from its settings, overrides these four.
    def shape(self) -> tuple[int, int, int]:
        """States, actions and non-zero transitions."""
        return self._summary[0]

    def reward_range(self) -> float:
        """See `OracleFacts`."""
        return self._summary[1]

    def input_digest(self) -> str:
        return self._summary[2]

    def random_rewards(self) -> str:
        """A digest of their law. It is empty if each pair always pays the same."""
        return self._summary[3]

    def checked_mdp(self) -> FiniteMDP:
        """The table that the input digest was taken of. A file behind it may have been edited."""
        mdp = self.mdp()
        if "_summary" in vars(self) and (mdp.digest(), mdp.rewards_digest()) != self._summary[2:]:
            raise InputError("the env's table has changed since this sweep was planned")
        return mdp

    def memory(self) -> float:
        states, actions, transitions = self.shape()
        return 100.0 * (transitions + states * actions) + 600.0 * states

    def oracle_facts(self) -> OracleFacts:
        states, actions, transitions = self.shape()
        return OracleFacts(states, actions, self.gamma, self.reward_range(), transitions)


class EpisodicFiniteEnv(FiniteEnv, EpisodicEnv):
    """A finite MDP that online agents can play too, for H undiscounted steps."""

    H: EpisodeLength = 10

    def known_myopia(self) -> int | None:
        return None

    def tosses_to_resolve(self) -> float | None:
        """For a family whose members differ in a coin's bias: about 1 / bias^2.

        Long runs then share their luck between members and budgets, at matching numbers of tosses.
        """
        return None

    @cached_property
    def largest_regret(self) -> float:
        mdp = self.mdp()
        best, least = (
            finite_horizon_values(replace(mdp, rewards=s * mdp.rewards), self.H)[0] for s in (1, -1)
        )
        return float(mdp.start @ (best + least))

    def scale_keys(self) -> dict[str, str]:
        return dict.fromkeys(self.size_keys, "states") | super().scale_keys()

    def episodic_memory(self) -> float:
        return self.memory() + 8.0 * (self.H + 1) * self.shape()[0]

    def episodic_facts(self) -> EpisodicFacts:
        states, actions, _ = self.shape()
        myopia = self.known_myopia()
        return EpisodicFacts(
            H=self.H,
            actions=actions,
            d=states,
            finite=True,
            alpha=math.inf,
            barron=True,
            # One ReLU a state holds any table with entries in [0, H].
            norm=states * math.sqrt(actions) * self.H,
            myopia=myopia or self.H,
            myopia_known=myopia is not None,
            random_rewards=bool(self.random_rewards()),
        )

    def episodic(self) -> FiniteProblem:
        return FiniteProblem(self.checked_mdp(), self.H, self.tosses_to_resolve())


class FixedLengthEnv(EpisodicFiniteEnv):
    """One whose other settings say how long an episode must be, which is H unless that is set."""

    H: EpisodeLength = Field(default=None)  # type: ignore[assignment]

    @abstractmethod
    def shortest_episode(self) -> int: ...

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in values.items() if key != "H" or value is not None}

    @model_validator(mode="after")
    def _episode_is_long_enough(self) -> Self:
        object.__setattr__(self, "H", self.H or self.shortest_episode())
        if self.shortest_episode() > self.H:
            raise InputError(
                f"env.H={self.H} is not valid: it must be >= {self.shortest_episode()}"
            )
        return self
