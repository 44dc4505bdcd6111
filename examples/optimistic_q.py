"""An online agent: Q-learning with an upper-confidence bonus, after Jin et al. (2018)."""

import numpy as np

from rl_sweeps.api import Bound, SimpleAgent


class OptimisticQ(SimpleAgent):
    bonus: float = 0.5

    def claims(self, facts):
        return [Bound("T", "regret", 1 / 2, log_power=1 / 2)]

    def cannot_play(self, facts):
        return None if facts.finite else "it keeps a table"

    def reset(self, task, rng):
        self.H, self.rng = task.facts.H, rng
        self.visits = np.zeros((self.H, task.facts.d, task.facts.actions))
        self.q = self.visits + np.arange(self.H, 0, -1)[:, None, None]

    def act(self, h, state):
        values = self.q[h, state]
        return self.rng.choice(np.flatnonzero(values == values.max()))

    def observe(self, states, actions, rewards):
        for h, (s, a, r) in enumerate(zip(states, actions, rewards, strict=True)):
            self.visits[h, s, a] += 1
            n, left = self.visits[h, s, a], self.H - h - 1
            later = min(left, self.q[h + 1, states[h + 1]].max()) if left else 0
            step = (self.H + 1) / (self.H + n)
            self.q[h, s, a] += step * (r + later + self.bonus / np.sqrt(n) - self.q[h, s, a])
