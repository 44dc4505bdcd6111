"""The interface of agents that play episodes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rl_sweeps.agents.online.architecture import Architecture
from rl_sweeps.core.arrays import Floats, Ints, States, max_over_actions
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.jit import compiled
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.places import HOST, Array, Place, on_host, place_of
from rl_sweeps.core.settings import Component
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.bound import Bound


@dataclass(frozen=True)
class OnlineTask:
    """All that an agent is told before it plays."""

    facts: EpisodicFacts
    T: int
    architecture: Architecture
    seed_facts: tuple[EpisodicFacts, ...] = ()
    """In `start`, those of each seed's instance. They differ from `facts` in `norm` at most."""


@dataclass(frozen=True)
class Episodes:
    """Finished episodes. Each array starts with the axes [H, seeds, episodes]."""

    states: States
    actions: Ints
    rewards: Floats
    next_states: States | None = None
    """Where each step led, the last one too."""


@compiled
def _share_ties(q: Floats) -> None:
    for i in range(len(q)):
        top, ties = q[i, 0], 0
        for a in range(q.shape[1]):
            top = q[i, a] if q[i, a] > top or np.isnan(q[i, a]) else top
        for a in range(q.shape[1]):
            ties += q[i, a] == top
        for a in range(q.shape[1]):
            q[i, a] = (q[i, a] == top) / np.float64(ties)


def _compiled_greedy(q: Floats) -> Floats:
    policy = np.array(q, np.float64, order="C")
    _share_ties(policy.reshape(-1, q.shape[-1]))
    return policy


@on_host(_compiled_greedy)
def greedy_in(q: Array) -> Array:
    """The policy that is greedy in `q` [..., actions]. Ties share the probability."""
    best = place_of(q).put(q == max_over_actions(q)[..., None], "float64")
    return best / best.sum(axis=-1, keepdims=True)  # A diverged seed has no best action: NaN.


class Learner(ABC):
    """An agent at play, for several seeds at once. Seeds share no data and no draws.

    It states its policy, and the caller draws the actions. So the policy that is scored is
    always the one that was played.
    """

    epsilon: float
    """The chance, at each step, of a uniform action in place of `greedy_policy`."""
    place: Place = HOST
    """Where the arrays that it takes and gives are. The env and the scoring follow it there."""

    effort_check: float = 0.0
    """If set, `fitted_longer` takes that many times the usual effort."""

    @abstractmethod
    def update(self, checkpoint: Checkpoint) -> int:
        """Learn from the episodes so far; return for how many more the policy stays fixed."""

    @abstractmethod
    def greedy_policy(self, h: int, states: States) -> Floats:
        """Action probabilities [seeds, n, actions] at `states` [seeds, n, ...]."""

    @abstractmethod
    def observe(self, episodes: Episodes) -> None: ...

    def q_values(self, h: int, states: States) -> Floats | None:
        """Its estimate of Q*_h, [seeds, n, actions]. With None it gets no TD error."""
        return None

    def fitted_longer(self, checkpoint: Checkpoint) -> AbstractContextManager[None]:
        """Within it, the learner is what a longer last fit makes of it."""
        return nullcontext()

    def state(self) -> State | None:
        """All that it changes, in place, while it plays. With None a stopped run starts over."""
        return None


class EpisodicAgent(Component):
    """The settings of an agent that plays episodes: the keys of the `agent` group."""

    uses_network: ClassVar[bool] = False
    may_ignore_T: ClassVar[bool] = False
    """If so, and it never reads `task.T`, its longest run gives the shorter ones' results too."""

    @property
    def uses_architecture(self) -> bool:
        return self.uses_network

    def cannot_play(self, facts: EpisodicFacts) -> str | None:
        """Why a sweep should skip this env, if it should."""
        return None

    def on_counts(self) -> Any:
        """The `TableAgent` that plays for it on an env with a table, if there is one."""
        return None

    def claims(self, facts: EpisodicFacts) -> Sequence[Bound]:
        """The exponents that its theory gives on such an env."""
        return ()

    def outside_claim(self, mdp: Any, H: int) -> str | None:
        """Why its claim does not cover that `FiniteMDP`, if it does not. Only `hunt` asks."""
        return None

    @abstractmethod
    def outline(self, task: OnlineTask) -> Outline:
        """What it will do on `task`, without doing it. Raises `InputError` if it cannot."""


class OnlineAgent(EpisodicAgent):
    """One that plays through a `Learner`, on any env."""

    @abstractmethod
    def start(self, task: OnlineTask, rngs: Generators, device: str) -> Learner:
        """A learner with one seed for each generator."""
