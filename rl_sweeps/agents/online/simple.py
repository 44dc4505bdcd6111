"""The small interface for an ordinary online agent: one seed, one state at a time."""

import inspect
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_sweeps.agents.online.interface import Episodes, Learner, OnlineAgent, OnlineTask
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.outline import Outline
from rl_sweeps.rng.streams import Generators

_GUESSED_SECONDS_PER_STEP = 3e-5


class SimpleAgent(OnlineAgent):
    """Annotated attributes are its settings. Each seed plays a copy, which may add any others."""

    may_ignore_T = True

    @property
    def keeps_state(self) -> bool:
        return True

    @abstractmethod
    def reset(self, task: OnlineTask, rng: np.random.Generator) -> None:
        """Get ready for a run. All of its random draws must come from `rng`."""

    @abstractmethod
    def act(self, h: int, state: Any) -> int | Floats:
        """An action, or each action's probability, which gives a regret with less noise."""

    @abstractmethod
    def observe(self, states: States, actions: Ints, rewards: Floats) -> None:
        """Learn from the episode just played. Each array has H entries.

        With a fourth argument named `next_states` it also gets where each step led.
        """

    def outline(self, task: OnlineTask) -> Outline:
        seconds = _GUESSED_SECONDS_PER_STEP * task.T * task.facts.H
        return Outline(("regret",), seconds_per_seed=seconds)

    def start(self, task: OnlineTask, rngs: Generators, device: str) -> Learner:
        players = [self.for_a_run() for _ in rngs]
        for player, rng in zip(players, rngs, strict=True):
            player.reset(task, rng)
        return SideBySide(players, task.facts.actions)


class SideBySide(Learner):
    epsilon = 0.0

    def __init__(self, players: Sequence[SimpleAgent], actions: int) -> None:
        self.players, self._actions = players, actions
        self._takes_next = "next_states" in inspect.signature(players[0].observe).parameters

    def update(self, checkpoint: Checkpoint) -> int:
        return 1

    def greedy_policy(self, h: int, states: States) -> Floats:
        policy = np.zeros((len(states), 1, self._actions))
        for player, (state,), (row,) in zip(self.players, states.copy(), policy, strict=True):
            answer = player.act(h, state)
            if isinstance(answer, int | np.integer) and 0 <= answer < self._actions:
                row[int(answer)] = 1
            elif np.shape(answer) == row.shape:
                row[:] = answer
            else:
                raise ValueError(
                    f"act() returned {answer!r}: it must return an action from 0 to "
                    f"{self._actions - 1}, or {self._actions} probabilities"
                )
        return policy

    def observe(self, episodes: Episodes) -> None:
        parts: list[Any] = [episodes.states, episodes.actions, episodes.rewards]
        next_states: Any = episodes.next_states
        for seed, player in enumerate(self.players):
            more = {"next_states": next_states[:, seed, 0].copy()} if self._takes_next else {}
            player.observe(*(part[:, seed, 0].copy() for part in parts), **more)
