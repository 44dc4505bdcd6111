"""Envs given by a transition table."""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.facts import EpisodicFacts, OracleFacts
from rl_sweeps.core.settings import Real
from rl_sweeps.envs.base import Env, EpisodeLength, EpisodicEnv, EpisodicProblem
from rl_sweeps.envs.mdp import FiniteMDP
from rl_sweeps.envs.solvers import finite_horizon_values

Discount = Annotated[Real, Field(gt=0, lt=1)]


class FiniteProblem(EpisodicProblem):
    """H steps of a finite MDP. Rewards outside [0, 1] are mapped into it, a sink's included.

    Every episode has H rewards, so the map changes no policy's rank, and it scales every gap by
    1 / `reward_unit`.
    """

    noise_size = 1

    def __init__(self, mdp: FiniteMDP, H: int) -> None:
        self.reward_offset = lowest = min(0.0, float(mdp.rewards.min()))
        self.reward_unit = max(1.0, float(mdp.rewards.max())) - lowest
        self._mdp = replace(mdp, rewards=(mdp.rewards - lowest) / self.reward_unit)
        self._values = finite_horizon_values(self._mdp, H)
        self._cumulative = np.concatenate([[0.0], np.cumsum(mdp.transitions.data)])
        self._start_cumulative = np.cumsum(mdp.start)
        self.nodes = np.arange(mdp.states)

    def start(self, noise: Floats) -> States:
        cumulative = self._start_cumulative
        return np.asarray(np.searchsorted(cumulative, noise[:, 0] * cumulative[-1], side="right"))

    def step(self, states: States, actions: Ints, noise: Floats) -> tuple[Floats, States]:
        table = self._mdp.transitions
        pairs = states * self._mdp.actions + actions
        first, end = table.indptr[pairs], table.indptr[pairs + 1]
        after = np.searchsorted(self._cumulative, self._cumulative[first] + noise[:, 0], "right")
        next_states = table.indices[np.minimum(after, end) - 1]
        return self._mdp.rewards[states, actions], next_states.astype(np.int64)

    def backup(self, states: States, values: Floats) -> Floats:
        return np.asarray((self._mdp.rewards + self._mdp.expected(values))[states])

    def q_star(self, h: int, states: States) -> Floats:
        return self.backup(states, self._values[h + 1])


class FiniteEnv(Env):
    """A finite MDP with a discount."""

    size_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that scale |S||A| and leave the kind of problem as it is."""

    gamma: Discount = 0.9

    @abstractmethod
    def mdp(self) -> FiniteMDP: ...

    @cached_property
    def _summary(self) -> tuple[tuple[int, int, int], float, str]:
        mdp = self.mdp()
        span = float(max(mdp.rewards.max(), 0) - min(mdp.rewards.min(), 0))
        return (mdp.states, mdp.actions, mdp.transitions.nnz), span or 1.0, mdp.digest()

    # An env whose table is costly to build, and follows from its settings, overrides these three.
    def shape(self) -> tuple[int, int, int]:
        """States, actions and non-zero transitions."""
        return self._summary[0]

    def reward_range(self) -> float:
        """See `OracleFacts`."""
        return self._summary[1]

    def input_digest(self) -> str:
        return self._summary[2]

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
        )

    def episodic(self) -> FiniteProblem:
        return FiniteProblem(self.mdp(), self.H)
