"""Exploration rules, which turn Q into the chances of the actions."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.interface import greedy_in
from rl_sweeps.core.arrays import States, max_over_actions
from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.keys import TARGET
from rl_sweeps.core.naming import load, path_of
from rl_sweeps.core.places import Array, place_of, to_host
from rl_sweeps.core.settings import Component, Integer, Positive, Real
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.schedules import anchored

KEY = "agent.exploration"


@dataclass(frozen=True)
class Situation:
    """What a rule knows beside Q."""

    facts: EpisodicFacts
    T: int
    h: int
    states: States
    """[seeds, n, ...]."""
    episodes: Array
    """How many each seed had played when Q was fitted, [seeds, 1, 1]."""


class Exploration(Component):
    """Annotated attributes are its settings, as in agent.exploration.temperature0."""

    @abstractmethod
    def policy(self, q: Array, at: Situation) -> Array:
        """The chance of each action, from its value. Both are [seeds, n, actions]."""

    def claims(self, facts: EpisodicFacts) -> Sequence[Bound]:
        """What its theory gives for value iteration with this rule."""
        return ()

    @classmethod
    def path(cls) -> str:
        return next((name for name, rule in PACKAGED.items() if rule is cls), None) or path_of(cls)

    def chances(self, q: Array, at: Situation) -> Array:
        """A user's `policy` gets NumPy arrays even on a GPU, at the cost of a copy each way."""
        if type(self).policy.__module__ == __name__:
            return self.policy(q, at)
        on_host = replace(at, states=to_host(at.states).copy())
        chances = np.array(self.policy(to_host(q).astype(float), on_host), float)
        if chances.shape != q.shape:
            raise InputError(f"policy() returned shape {chances.shape}, not {tuple(q.shape)}")
        return place_of(q).put(chances)

    def check(self, facts: EpisodicFacts, T: int) -> None:
        """Seeds and episodes share its arrays, and must not sway each other."""
        rng, shape = np.random.default_rng(0), (2, 3)
        states = (
            rng.integers(facts.d, size=shape) if facts.finite else rng.random((*shape, facts.d))
        )
        q, episodes = rng.random((*shape, facts.actions)), np.array([[[20]], [[10]]])
        whole = self.chances(q, Situation(facts, T, 0, states, episodes))
        alone = self.chances(q[1:, 2:], Situation(facts, T, 0, states[1:, 2:], episodes[1:]))
        if not np.allclose(whole[1:, 2:], alone, equal_nan=True):
            raise InputError(
                f"{KEY}={self.path()} gives one state other chances when it is alone. It must "
                "draw no random numbers, and take sums only over the actions, axis 2"
            )


class Greedy(Exploration):
    """Line 12. The agent's epsilon then replaces some actions with uniform ones."""

    def policy(self, q: Array, at: Situation) -> Array:
        return greedy_in(q)


class Boltzmann(Exploration):
    """Chances in proportion to exp(Q / temperature), with rewards in [0, 1]."""

    numbers_version = 1

    temperature0: Positive = 0.1
    decay: Annotated[Real, Field(ge=0, le=2)] = 0.25
    T0: Annotated[Integer, Field(ge=2)] = 500

    def policy(self, q: Array, at: Situation) -> Array:
        place, temperature = place_of(q), anchored(self.temperature0, at.T, self.T0, -self.decay)
        q = place.put(q, "float64")
        weights = place.xp.exp((q - max_over_actions(q)[..., None]) / temperature)
        return weights / weights.sum(axis=-1, keepdims=True)


PACKAGED: dict[str, type[Exploration]] = {"epsilon_greedy": Greedy, "boltzmann": Boltzmann}


def rule_class(given: Any) -> type[Exploration]:
    """Of a packaged name, a dotted path, a class or an instance."""
    if isinstance(given, str) and "." not in given and given not in PACKAGED:
        raise unknown(KEY, given, [*PACKAGED, "my_file.MyRule"])
    found = PACKAGED.get(given) or load(given, KEY) if isinstance(given, str) else given
    kind = found if isinstance(found, type) else type(found)
    if not issubclass(kind, Exploration):
        choices = ", ".join(PACKAGED)
        raise InputError(f"{KEY}={given} is not valid: give {choices} or a subclass of Exploration")
    if missing := sorted(kind.__abstractmethods__):
        raise InputError(f"{KEY}={path_of(kind)} must define {', '.join(missing)}")
    return kind


def as_rule(given: Any) -> Exploration:
    """A mapping has the rule under `_target_`, beside its settings."""
    settings = dict(given) if isinstance(given, Mapping) else {TARGET: given}
    rule = settings.pop(TARGET, None)
    own = dict(rule) if isinstance(rule, Exploration) else {}
    return rule_class(rule).parse(own | settings, KEY)
