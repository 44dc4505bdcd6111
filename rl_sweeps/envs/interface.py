"""The interface that online agents are measured on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.errors import OWN_TRIAL_HINT, InputError
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.places import HOST, Array, Place, place_of, to_host
from rl_sweeps.core.settings import Component, Integer

EpisodeLength = Annotated[Integer, Field(ge=1, le=1000)]


class Playable(ABC):
    """Episodes with rewards in [0, 1] and a known Q*. Steps h count from 0.

    Sampling is a pure function of uniform draws [n, noise_size], which the caller supplies.
    """

    noise_size: int

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if missing := ", ".join(sorted(cls.__abstractmethods__)):
            raise InputError(f"{cls.__name__} must define {missing}. {OWN_TRIAL_HINT}")
        return super().__new__(cls)

    @abstractmethod
    def start(self, noise: Floats) -> States:
        """Initial states."""

    @abstractmethod
    def step(self, states: States, actions: Ints, noise: Floats) -> tuple[Floats, States]:
        """Rewards [n] and next states."""

    @abstractmethod
    def q_star(self, h: int, states: States) -> Floats:
        """Q*_h at `states`, [n, actions]."""

    def scored_step(
        self, h: int, states: States, actions: Ints, noise: Floats
    ) -> tuple[Floats, Floats, States]:
        """`q_star` and `step`, which may share their work."""
        return self.q_star(h, states), *self.step(states, actions, noise)


class EpisodicProblem(Playable):
    """One episodic MDP."""

    nodes: States
    """The states at which `backup` needs a value function."""
    reward_unit: float = 1.0
    """A reward difference of 1 here, in the env's own units."""
    reward_offset: float = 0.0
    """A reward of 0 here, in the env's own units."""

    @abstractmethod
    def backup(self, states: States, values: Floats) -> Floats:
        """The Bellman image r + P V at `states`, [n, actions], of V's `values` on `nodes`."""

    @classmethod
    def side_by_side(cls, problems: Sequence["EpisodicProblem"]) -> Playable:
        """One problem whose arrays hold an equal share of rows for each of `problems`, in turn."""
        return OneByOne(problems)

    def moved_to(self, place: Place) -> "EpisodicProblem":
        """The same problem, taking and giving arrays on a device."""
        return ThroughHost(self, place)


def placed(problems: Sequence[EpisodicProblem], place: Place) -> Sequence[EpisodicProblem]:
    """Seeds that share a problem still do."""
    if place == HOST:
        return problems
    moved = {key: one.moved_to(place) for key, one in {id(p): p for p in problems}.items()}
    return [moved[id(problem)] for problem in problems]


def shares(array: Array, count: int) -> Array:
    """Rows as [count, rows / count, ...]."""
    return array.reshape(count, len(array) // count, *array.shape[1:])


class OneByOne(Playable):
    """Problems side by side, each called for its own share of the rows."""

    def __init__(self, problems: Sequence[EpisodicProblem]) -> None:
        self._problems, self.noise_size = problems, problems[0].noise_size

    def _each(self, method: str, *arrays: Array, before: tuple[int, ...] = ()) -> list[Any]:
        parts = zip(self._problems, *(shares(a, len(self._problems)) for a in arrays), strict=True)
        return [getattr(problem, method)(*before, *own) for problem, *own in parts]

    def start(self, noise: Array) -> Array:
        return place_of(noise).xp.concatenate(self._each("start", noise))

    def step(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array]:
        rewards, next_states = zip(*self._each("step", states, actions, noise), strict=True)
        return place_of(noise).xp.concatenate(rewards), place_of(noise).xp.concatenate(next_states)

    def q_star(self, h: int, states: Array) -> Array:
        return place_of(states).xp.concatenate(self._each("q_star", states, before=(h,)))


class ThroughHost(EpisodicProblem):
    """A problem that knows only NumPy, for a run on a device. Every call waits for the device."""

    def __init__(self, problem: EpisodicProblem, place: Place) -> None:
        self._problem, self._place = problem, place
        self.noise_size, self.nodes = problem.noise_size, self._put(problem.nodes)
        self.reward_unit, self.reward_offset = problem.reward_unit, problem.reward_offset

    def start(self, noise: Array) -> Array:
        return self._put(self._problem.start(to_host(noise)))

    def step(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array]:
        rewards, next_states = self._problem.step(*map(to_host, (states, actions, noise)))
        return self._put(rewards), self._put(next_states)

    def backup(self, states: Array, values: Array) -> Array:
        return self._put(self._problem.backup(to_host(states), to_host(values)))

    def q_star(self, h: int, states: Array) -> Array:
        return self._put(self._problem.q_star(h, to_host(states)))

    def _put(self, array: Array) -> Array:
        # torch takes neither a reversed view nor a read-only one.
        return self._place.put(array.copy())


class Env(Component):
    """The settings of a problem: the keys of the `env` group."""

    @property
    def is_random(self) -> bool:
        """Whether it has a setting `instance` that is null, so that each seed plays its own."""
        return "instance" in type(self).model_fields and getattr(self, "instance") is None  # noqa: B009

    def for_seed(self, seed: int) -> Self:
        """The instance that a seed plays. The first also stands for all when a sweep is planned."""
        if not self.is_random:
            return self
        return self._instance(seed) if seed else self._first_instance

    def _instance(self, number: int) -> Self:
        settings = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self).parse(settings | {"instance": number}, "env")

    @cached_property
    def _first_instance(self) -> Self:
        return self._instance(0)

    def hard_grid(self, T: int) -> Sequence[dict[str, Any]]:
        """If it stands for a whole family: the settings of each member worth trying at T."""
        return ()

    def memory(self) -> float:
        """Roughly the most bytes that building and solving it takes."""
        return 0.0


class EpisodicEnv(Env):
    """An env that online agents can play."""

    H: EpisodeLength

    def scale_keys(self) -> dict[str, str]:
        """The settings that regret gets an exponent in, each with the coordinate that it is."""
        return {
            key: key for key in ("H", "states", "actions", "d") if key in type(self).model_fields
        }

    @cached_property
    def largest_regret(self) -> float:
        """About the most that an episode can cost: the worst action's mean gap at each step."""
        problem = self.episodic()
        nodes = problem.nodes[:: max(1, len(problem.nodes) // 1000)]
        spreads = (np.ptp(problem.q_star(h, nodes), axis=1).mean() for h in range(self.H))
        return float(problem.reward_unit * sum(spreads))

    def solved_under(self) -> float | None:
        """The mean regret an episode under which it counts as solved, if it has such a mark."""
        return None

    def episodic_memory(self) -> float:
        """Like `memory`, for the values of all H steps."""
        return self.memory()

    @abstractmethod
    def episodic_facts(self) -> EpisodicFacts: ...

    @abstractmethod
    def episodic(self) -> EpisodicProblem: ...
