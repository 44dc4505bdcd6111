"""Any Gymnasium env that publishes its transition table, such as FrozenLake, Taxi, CliffWalking.

A transition that ends the episode goes to an added sink that pays 0, since the goals of Taxi and
CliffWalking do not absorb. Gymnasium's time limit is not used.
The myopia is not known, so it is taken as H, the worst case.
"""

import warnings
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from pydantic import Field

from rl_sweeps.core.errors import OWN_TRIAL_HINT, InputError
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.interface import EpisodeLength

_CHOICES = "Envs with a transition table include FrozenLake-v1, Taxi-v4 and CliffWalking-v1"
_ROW_SUM_TOLERANCE = 1e-6


class Gymnasium(EpisodicFiniteEnv):
    numbers_version = 1

    H: EpisodeLength = 20
    id: str = "FrozenLake-v1"
    kwargs: dict[str, Any] = Field(default_factory=dict)

    def mdp(self) -> FiniteMDP:
        return self._mdp

    @cached_property
    def _mdp(self) -> FiniteMDP:
        mdp = self._read_table()
        if mdp.digest() != self._read_table().digest():
            raise InputError(
                f"env.kwargs={self.kwargs} gives {self.id} another table each time it is made, so "
                "its runs could not be compared. Fix the layout, as with env.kwargs.desc"
            )
        return mdp

    def _make(self) -> Any:
        try:
            # Gymnasium warns of a retired id just before it raises the same words.
            with warnings.catch_warnings(record=True):
                env = gymnasium.make(self.id, disable_env_checker=True, **self.kwargs).unwrapped
        except Exception as error:
            given = f"env.id={self.id}" + (f" env.kwargs={self.kwargs}" if self.kwargs else "")
            cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
            raise InputError(f"Gymnasium cannot make {given} ({cause}). {_CHOICES}") from None
        if not (hasattr(env, "P") and hasattr(env, "initial_state_distrib")):
            raise InputError(
                f"env.id={self.id} has no transition table and start distribution. {_CHOICES}. "
                + OWN_TRIAL_HINT
            )
        if getattr(env, "fickle_passenger", False):
            raise InputError(
                "env.kwargs.fickle_passenger must be false: Taxi's table leaves that rule out"
            )
        return env

    def _read_table(self) -> FiniteMDP:
        env = self._make()
        sink, actions = int(env.observation_space.n), int(env.action_space.n)
        entries = [(sink * actions + action, sink, 1.0, 0.0) for action in range(actions)]
        for state, action in np.ndindex(sink, actions):
            outcomes = env.P[state][action]
            chances = [outcome[0] for outcome in outcomes]
            if not (abs(sum(chances) - 1) <= _ROW_SUM_TOLERANCE and min(chances) >= 0):
                raise InputError(
                    f"env.id={self.id} with env.kwargs={self.kwargs} gives state {state}, action "
                    f"{action} the probabilities {chances}: they must be >= 0 and sum to 1"
                )
            for probability, next_state, reward, terminated in outcomes:
                target = sink if terminated else next_state
                entries.append((state * actions + action, target, probability, reward))
        start = np.append(env.initial_state_distrib, 0.0)
        pairs, next_states, probabilities, rewards = zip(*entries, strict=True)
        if not (np.isfinite(rewards).all() and np.isclose(start.sum(), 1)):
            raise InputError(
                f"env.id={self.id} with env.kwargs={self.kwargs} needs finite rewards and a start"
            )
        return FiniteMDP.from_outcomes(pairs, next_states, probabilities, rewards, start, 1)
