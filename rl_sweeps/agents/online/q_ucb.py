"""Q-learning with a Hoeffding bonus: Algorithm 1 of Jin, Allen-Zhu, Bubeck and Jordan (2018).

At the t-th visit of (h, s, a), with rate alpha = (H + 1) / (H + t),

    Q_h(s, a) = (1 - alpha) Q_h(s, a) + alpha (r + V_{h+1}(s') + bonus sqrt(H^3 iota / t))
    V_h(s)    = min(H, max over a of Q_h(s, a))

Q starts at H, and iota = ln(S A T H / failure_chance). A `bonus` of 1 is Azuma's radius.
"""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.step import StepAgent
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.settings import NonNegative, Real
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.regret import Q_UCB_BOUNDS


class QUcb(StepAgent):
    numbers_version = 1
    may_ignore_T = False

    bonus: NonNegative = 1.0
    failure_chance: Annotated[Real, Field(gt=0, le=1)] = 0.05

    def reset(self, task: OnlineTask, rng: np.random.Generator) -> None:
        H, states, actions = task.facts.H, task.facts.d, task.facts.actions
        iota = math.log(states * actions * task.T * H / self.failure_chance)
        self.H, self.radius = H, self.bonus * math.sqrt(H**3 * iota)
        self.q, self.visits = (
            np.full((H, states, actions), float(H)),
            np.zeros((H, states, actions)),
        )
        self.v = np.vstack([np.full((H, states), float(H)), np.zeros(states)])

    def update(self, h: int, state: int, action: int, reward: float, next_state: int) -> None:
        self.visits[h, state, action] = t = self.visits[h, state, action] + 1
        rate = (self.H + 1) / (self.H + t)
        target = reward + self.v[h + 1, next_state] + self.radius / math.sqrt(t)
        self.q[h, state, action] += rate * (target - self.q[h, state, action])
        self.v[h, state] = min(self.H, self.q[h, state].max())

    def claims(self, facts: EpisodicFacts) -> Sequence[Bound]:
        return Q_UCB_BOUNDS
