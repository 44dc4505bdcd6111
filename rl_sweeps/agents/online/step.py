"""The interface of a table agent that learns at every step, in compiled code."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rl_sweeps.agents.online.interface import EpisodicAgent, OnlineTask
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.outline import Outline

_SECONDS_PER_STEP = 2.5e-8


class StepAgent(EpisodicAgent):
    """Annotated attributes are its settings. Each seed plays a copy, which `reset` sets up.

    `act` and `update` are compiled. They draw any random numbers from `self.rng`.
    """

    may_ignore_T = True

    @property
    def keeps_state(self) -> bool:
        return True

    @abstractmethod
    def reset(self, task: OnlineTask, rng: np.random.Generator) -> None:
        """Set up its arrays and constants on `self`. This one is plain Python."""

    def act(self: Any, h: int, state: int) -> int:
        """By default the best action in `self.q` [H, states, actions], or one of the best."""
        best, top, ties = 0, self.q[h, state, 0], 1
        for action in range(1, self.q.shape[2]):
            value = self.q[h, state, action]
            if value > top:
                best, top, ties = action, value, 1
            elif value == top:
                ties += 1
                best = action if self.rng.random() * ties < 1 else best
        return best

    @abstractmethod
    def update(self, h: int, state: int, action: int, reward: float, next_state: int) -> None:
        """Learn from the step just taken. Its reward lies in [0, 1]."""

    def cannot_play(self, facts: EpisodicFacts) -> str | None:
        return None if facts.finite else "it keeps a table, so it needs a finite env"

    def outline(self, task: OnlineTask) -> Outline:
        facts = task.facts
        seconds = task.T * facts.H * _SECONDS_PER_STEP * (1 + facts.actions / 8)
        memory = 32.0 * facts.H * facts.d * facts.actions
        return Outline(("regret",), bytes_per_seed=memory, seconds_per_seed=seconds)
