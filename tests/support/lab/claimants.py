"""Table agents whose claims are known to be true or false."""

import numpy as np

from rl_sweeps import api


class Logarithmic(api.TableAgent):
    """True: on one instance, a radius of sqrt(ln T / n) costs about ln T."""

    def claims(self, facts):
        return [api.Bound("T", "regret", 0, log_power=1)]

    def confidence(self, T):
        return np.log(T) / 2

    def plan(self, task, seen, q, rngs):
        radius = np.sqrt(self.confidence(task.T) / (seen.visits + 1e-12))
        later = np.zeros(q.shape[1:3])
        for left, h in enumerate(reversed(range(task.facts.H)), 1):
            q[h] = (seen.rewards + seen.expected(later) + left * radius).clip(max=left)
            later = q[h].max(axis=2)


class Polynomial(Logarithmic):
    """False: its radius makes it try a worse action about T^0.1 times."""

    def confidence(self, T):
        return T**0.1


class TooGood(Logarithmic):
    """False: no agent has less than sqrt(T) on a worst case."""

    def claims(self, facts):
        return [api.Bound("T", "regret", 1 / 3, log_power=2)]


class Dithering(Logarithmic):
    """True, but on an easy instance only because of its random actions."""

    def claims(self, facts):
        return [api.Bound("T", "regret", 2 / 3)]

    def confidence(self, T):
        return 0

    def epsilon(self, task):
        return task.T ** (-1 / 3)
