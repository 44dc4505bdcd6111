"""An agent with an oracle: estimate the model from n draws a pair, then solve it."""

import numpy as np

from rl_sweeps.api import Bound, OracleAgent


class ModelBased(OracleAgent):
    iterations_per_horizon: int = 30

    def claims(self, facts):
        return [Bound("samples", "error", -1 / 2), Bound("horizon", "samples_needed", 3)]

    def draws_counts(self, facts):
        return True

    def learn(self, task, oracle, q, rng):
        starts, next_states, (counts,) = oracle.counts(np.array([task.sweeps]))
        for _ in range(round(self.iterations_per_horizon * task.facts.horizon)):
            totals = np.add.reduceat(counts * q.max(axis=1)[next_states], starts[:-1])
            q = oracle.rewards + task.facts.gamma * totals.reshape(q.shape) / task.sweeps
        return q
