"""The construction behind the continuous envs: two fixed densities, mixed by a known function.

States lie in [0,1]^d. Each action a has two functions u_a and v_a with values in [-1, 1]:

    r(s, a)      = 0.7 s_1 + 0.15 (1 + u_a(s))
    P(. | s, a)  = p mu_high + (1 - p) mu_low,    p = 0.5 + 0.4 v_a(s)

mu_high is uniform on the half-cube s_1 > 1/2, and mu_low on the other half. So the Bellman image
of any bounded V is a constant plus a combination of s_1, u_a and v_a, and lies in their function
class (Assumptions 1 and 2). An action trades reward now against a better state next.

The myopia K is 1: under any policy the state's density is at least 0.2 everywhere, so one
exploratory action reaches every state-action pair.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from rl_sweeps.core.arrays import Floats, Ints, max_over_actions
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.jit import compiled
from rl_sweeps.core.places import Array, Place, on_host, place_of
from rl_sweeps.core.settings import Integer, Seed
from rl_sweeps.envs.interface import EpisodeLength, EpisodicEnv, EpisodicProblem, Playable, shares

STATE_REWARD = 0.7
ACTION_REWARD = 0.15
STEERING = 0.4
LOG2_NODES = 15


def _move_to_half(points: Array, high: Array | float) -> Array:
    moved = place_of(points).xp.asarray(points, copy=True)
    moved[:, 0] = (points[:, 0] + high) / 2
    return moved


@lru_cache(maxsize=1)
def _nodes(d: int) -> Floats:
    from scipy.stats import qmc  # Takes most of a second, and planning seldom needs it.

    points = qmc.Sobol(d, seed=0).random_base2(LOG2_NODES)
    return np.concatenate([_move_to_half(points, 0.0), _move_to_half(points, 1.0)])


@compiled
def _advance(
    states: Floats,
    actions: Ints,
    both: Floats,
    integrals: Floats,
    noise: Floats,
    q_star: Floats,
    rewards: Floats,
) -> None:
    """It turns all but the first column of `noise` into the next states."""
    n, count = q_star.shape
    for i in range(n):
        own = i // (n // len(integrals))
        low, high = integrals[own, 0], integrals[own, 1]
        for a in range(count):
            reward = STATE_REWARD * states[i, 0] + ACTION_REWARD * (1 + both[i, a])
            p_high = 0.5 + STEERING * both[i, count + a]
            q_star[i, a] = reward + low + (high - low) * p_high
            if a == actions[i]:
                rewards[i], noise[i, 1] = reward, (noise[i, 1] + (noise[i, 0] < p_high)) / 2


def _compiled_step(
    states: Floats, actions: Ints, noise: Floats, both: Floats, integrals: Floats
) -> tuple[Floats, Floats, Floats]:
    q_star, rewards, moved = (
        np.empty((len(both), both.shape[1] // 2)),
        np.empty(len(both)),
        noise.copy(),
    )
    _advance(states.copy(), actions, np.ascontiguousarray(both), integrals, moved, q_star, rewards)
    return q_star, rewards, moved[:, 1:]


def _model(states: Array, both: Array) -> tuple[Array, Array]:
    """Each action's reward, and its chance of the high half."""
    u, v = both[:, : both.shape[1] // 2], both[:, both.shape[1] // 2 :]
    return STATE_REWARD * states[:, :1] + ACTION_REWARD * (1 + u), 0.5 + STEERING * v


def _outcome(model: tuple[Array, Array], actions: Array, noise: Array) -> tuple[Array, Array]:
    (rewards, p_high), taken = model, (place_of(actions).arange(len(actions)), actions)
    return rewards[taken], _move_to_half(noise[:, 1:], noise[:, 0] < p_high[taken])


def _image(model: tuple[Array, Array], integrals: Array) -> Array:
    """Each row of `integrals` [instances, 2] serves an equal share of the states."""
    rewards, p_high = (shares(part, len(integrals)) for part in model)
    low, high = integrals[:, 0, None, None], integrals[:, 1, None, None]
    return (rewards + low + (high - low) * p_high).reshape(model[0].shape)


@on_host(_compiled_step)
def _scored_step(
    states: Array, actions: Array, noise: Array, both: Array, integrals: Array
) -> tuple[Array, Array, Array]:
    model = _model(states, both)
    return _image(model, integrals), *_outcome(model, actions, noise)


class MixtureProblem(EpisodicProblem):
    """`functions` maps states [n, d] to [n, 2 * actions]: every u_a, then every v_a."""

    def __init__(self, functions: Callable[[Array], Array], d: int, H: int) -> None:
        self._functions = functions
        self.noise_size = d + 1
        self.nodes = _nodes(d)
        # Row h holds the integrals of V*_h against mu_low and mu_high.
        self.integrals = np.zeros((H + 1, 2))
        rewards, p_high = self._model(self.nodes)
        for h in reversed(range(H)):
            low, high = self.integrals[h + 1]
            self.integrals[h] = self._integrate(
                max_over_actions(rewards + low + (high - low) * p_high)
            )

    @classmethod
    def side_by_side(cls, problems: Sequence[EpisodicProblem]) -> Playable:
        mixtures = [problem for problem in problems if type(problem) is MixtureProblem]
        return _Mixtures(mixtures) if mixtures == problems else super().side_by_side(problems)

    def moved_to(self, place: Place) -> Self:
        moved = copy(self)
        moved.nodes, moved.integrals = place.put(self.nodes), place.put(self.integrals)
        return moved

    def _model(self, states: Array) -> tuple[Array, Array]:
        return _model(states, self._functions(states))

    def _later(self, h: int) -> Array:
        """The integrals of V*_{h+1}, [instances, 2]."""
        return self.integrals[None, h + 1]

    @staticmethod
    def _integrate(values: Array) -> Array:
        return values.reshape(2, -1).mean(axis=1, dtype=place_of(values).xp.float64)

    def start(self, noise: Array) -> Array:
        return noise[:, 1:]

    def step(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array]:
        return _outcome(self._model(states), actions, noise)

    def backup(self, states: Array, values: Array) -> Array:
        return _image(self._model(states), self._integrate(values)[None])

    def q_star(self, h: int, states: Array) -> Array:
        return _image(self._model(states), self._later(h))

    def scored_step(
        self, h: int, states: Array, actions: Array, noise: Array
    ) -> tuple[Array, Array, Array]:
        return _scored_step(states, actions, noise, self._functions(states), self._later(h))

    def q_star_weights(self) -> tuple[Floats, Floats]:
        """c and k, each [H], in Q*_h(s, a) = c_h + 0.7 s_1 + 0.15 u_a(s) + k_h v_a(s)."""
        low, high = self.integrals[1:].T
        return ACTION_REWARD + (low + high) / 2, STEERING * (high - low)


class _Mixtures(MixtureProblem):
    """Instances side by side. Only their functions are called one by one."""

    def __init__(self, problems: Sequence[MixtureProblem]) -> None:
        self._each, self.noise_size = [one._functions for one in problems], problems[0].noise_size
        self._xp = place_of(problems[0].integrals).xp
        self._integrals = self._xp.stack([one.integrals for one in problems], axis=1)
        self._functions = self._all_functions

    def _all_functions(self, states: Array) -> Array:
        own = zip(self._each, shares(states, len(self._each)), strict=True)
        return self._xp.concatenate([functions(part) for functions, part in own])

    def _later(self, h: int) -> Array:
        return self._integrals[h + 1]


class MixtureEnv(EpisodicEnv):
    """A continuous env. Subclasses choose the function class of u and v."""

    H: EpisodeLength = 3
    d: int
    actions: Annotated[Integer, Field(ge=2, le=32)] = 3
    instance: Seed | None = None

    @abstractmethod
    def functions(self, states: Array) -> Array:
        """Every u_a, then every v_a, at `states` [n, d]: [n, 2 * actions], within [-1, 1]."""

    def memory(self) -> float:
        return 8.0 * (1 << LOG2_NODES) * (6 * self.d + 16 * self.actions)

    def episodic(self) -> MixtureProblem:
        return MixtureProblem(self.functions, self.d, self.H)

    def _facts(self, alpha: float | None, barron: bool, norm: float | None) -> EpisodicFacts:
        return EpisodicFacts(
            H=self.H,
            actions=self.actions,
            d=self.d,
            finite=False,
            alpha=alpha,
            barron=barron,
            norm=norm,
            myopia=1,
        )

    def _q_star_norm(self, coefficients: Floats, feature_norms: Floats) -> float:
        """A Barron bound for Q*, where u and v are features @ `coefficients` [features, 2A]."""
        u, v = np.split(coefficients, 2, axis=1)
        norms = [
            np.sqrt(self.actions) * (constant + STATE_REWARD)
            + feature_norms @ np.linalg.norm(ACTION_REWARD * u + steering * v, axis=1)
            for constant, steering in zip(*self.episodic().q_star_weights(), strict=True)
        ]
        # Rounded up, so that the last bits of a machine's arithmetic do not reach the agent.
        return float(np.ceil(10 * max(norms)) / 10)
