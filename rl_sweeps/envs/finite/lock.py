"""The noisy lock: the worst case for epsilon-greedy, with myopia K.

In each of the states 0 to K-1 the agent can exit, for about 1/2, or go on, for nothing. Going on
from the last wins 1 with probability 1/2 + gap. The exits are near ties with that, and fall a
little with each state. So an estimate that is low by about the gap makes the agent exit everywhere,
and it takes K exploratory moves in a row to get one more sample.

A large gap is soon learnt and a small one costs little, so the worst gap shrinks as T grows. Both
signs are tried, or an agent that always goes on would have no regret.
"""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rl_sweeps.core.settings import Integer, Real
from rl_sweeps.envs.finite.base import FixedLengthEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP, starting_in
from rl_sweeps.envs.hardness import halvings, no_member

EXIT, GO = 0, 1
LARGEST_GAP = 1 / 2


class Lock(FixedLengthEnv):
    numbers_version = 1

    myopia: Annotated[Integer, Field(ge=1, le=100)] = 1
    gap: Annotated[Real, Field(ge=-LARGEST_GAP, le=LARGEST_GAP)] | None = None

    def shortest_episode(self) -> int:
        return self.myopia + 1

    def known_myopia(self) -> int:
        return self.myopia

    def tosses_to_resolve(self) -> float | None:
        return 1 / max(self.gap**2, 1e-30) if self.gap else None

    def hard_grid(self, T: int) -> list[dict[str, Any]]:
        """Down to a gap that T samples, the most that any agent gets, could not detect."""
        gaps = halvings(LARGEST_GAP, 0.5 / math.sqrt(T)) if self.gap is None else []
        return [{"gap": sign * gap} for sign in (1, -1) for gap in gaps]

    def mdp(self) -> FiniteMDP:
        if self.gap is None:
            raise no_member("env.gap")
        last, win, sink = self.myopia - 1, self.myopia, self.myopia + 1
        moves = [(state, EXIT, sink, 1.0) for state in range(sink + 1)]
        moves += [(state, GO, state + 1, 1.0) for state in range(last)]
        moves += [(last, GO, win, 1 / 2 + self.gap), (last, GO, sink, 1 / 2 - self.gap)]
        moves += [(win, GO, sink, 1.0), (sink, GO, sink, 1.0)]
        rewards = np.zeros((sink + 1, 2))
        rewards[:win, EXIT] = 1 / 2 - np.arange(win) * abs(self.gap) / self.myopia
        rewards[win] = 1
        return FiniteMDP.from_moves(moves, rewards, starting_in(0, sink + 1))
