"""Agents that claim a rate: six rightly, and fifteen with a slip that proofs or code have made.

Every third wrong one is held out. `hunt` was never run on those while its search was designed.
"""

import math

import numpy as np

from rl_sweeps import api
from rl_sweeps.agents.online.q_ucb import QUcb


class Optimist(api.TableAgent):
    """UCBVI, in parts that the others get wrong."""

    def claims(self, facts):
        return [api.Bound("T", "regret", 1 / 2, log_power=1 / 2)]

    def radius(self, task, seen, left, values):
        return left * np.sqrt(math.log(task.T) / (2 * np.maximum(seen.visits, 1)))

    def backed_up(self, task, seen, left, values):
        hoped = seen.rewards + seen.expected(values) + self.radius(task, seen, left, values)
        return np.where(seen.visits > 0, np.minimum(left, hoped), left)

    def plan(self, task, seen, q, rngs):
        values = np.zeros(q.shape[1:3])
        for h in reversed(range(len(q))):
            q[h] = self.backed_up(task, seen, len(q) - h, values)
            values = q[h].max(axis=2)


class Bernstein(Optimist):
    """Right: the empirical Bernstein bound, with its term in 1 / n."""

    correction: float = 7 / 3

    def radius(self, task, seen, left, values):
        n, log = np.maximum(seen.visits, 1), math.log(task.T)
        spread = np.maximum(seen.expected(values**2) - seen.expected(values) ** 2, 0)
        deviation = np.sqrt(spread) + np.sqrt(seen.reward_variances)
        return deviation * np.sqrt(2 * log / n) + self.correction * left * log / n


class Patient(Optimist):
    """Right: it tries each pair T^(2/3) times, and then trusts what it saw."""

    def claims(self, facts):
        return [api.Bound("T", "regret", 2 / 3, log_power=1 / 2)]

    def tries(self, T):
        return T ** (2 / 3)

    def backed_up(self, task, seen, left, values):
        known = seen.visits >= self.tries(task.T)
        return np.where(known, seen.rewards + seen.expected(values), left)


class NoRange(Optimist):
    """The bonus takes values to lie in [0, 1]."""

    def radius(self, task, seen, left, values):
        return super().radius(task, seen, 1, values)


class NoUnionBound(Optimist):
    """The bonus has no logarithm."""

    def radius(self, task, seen, left, values):
        return left / np.sqrt(2 * np.maximum(seen.visits, 1))


class NoRoot(Optimist):
    """The bonus falls as 1 / n."""

    def radius(self, task, seen, left, values):
        return left * math.log(task.T) / (2 * np.maximum(seen.visits, 1))


class NoBonus(Optimist):
    """It trusts a single visit."""

    def radius(self, task, seen, left, values):
        return 0


class NotBackedUp(Optimist):
    """The bonus is used to act, and is left out of the values."""

    def plan(self, task, seen, q, rngs):
        values = np.zeros(q.shape[1:3])
        for h in reversed(range(len(q))):
            q[h] = self.backed_up(task, seen, len(q) - h, values)
            values = (seen.rewards + seen.expected(values)).max(axis=2)


class CountsStates(Optimist):
    """The bonus counts the visits of the state, and not of the pair."""

    def radius(self, task, seen, left, values):
        visits = np.maximum(seen.visits.sum(axis=2, keepdims=True), 1)
        return left * np.sqrt(math.log(task.T) / (2 * visits))


class NoCorrection(Bernstein):
    """The empirical variance is trusted, though one visit makes it zero."""

    correction: float = 0


class ClippedAtOne(Optimist):
    """Values are clipped at 1, and not at the steps that are left."""

    def backed_up(self, task, seen, left, values):
        return np.minimum(super().backed_up(task, seen, left, values), 1)


class Discounted(Optimist):
    """A discount is left over from other code."""

    def backed_up(self, task, seen, left, values):
        return super().backed_up(task, seen, left, 0.99 * values)


class OffByOne(Optimist):
    """The bonus counts the steps after this one, as if rewards were known."""

    def radius(self, task, seen, left, values):
        return super().radius(task, seen, left - 1, values)


class OneTable(Optimist):
    """It plays the first step's values at every step."""

    def plan(self, task, seen, q, rngs):
        super().plan(task, seen, q, rngs)
        q[1:] = q[0]


class Impatient(Patient):
    """It explores for sqrt(T) visits, and claims sqrt(T)."""

    claims = Optimist.claims

    def tries(self, T):
        return math.sqrt(T)


class StartsAtZero(QUcb):
    """Q starts at 0, and not at H."""

    def reset(self, task, rng):
        super().reset(task, rng)
        self.q[:], self.v[:] = 0, 0


class FixedRate(QUcb):
    """The learning rate is a constant, so the noise never averages out."""

    def update(self, h, state, action, reward, next_state):
        self.visits[h, state, action] += 1
        bonus = self.radius / math.sqrt(self.visits[h, state, action])
        target = reward + self.v[h + 1, next_state] + bonus
        self.q[h, state, action] += 0.1 * (target - self.q[h, state, action])
        self.v[h, state] = min(self.H, self.q[h, state].max())


class OwnLogarithm(QUcb):
    """The logarithm is of the pair's own visits, so it is 0 after the first."""

    def update(self, h, state, action, reward, next_state):
        self.visits[h, state, action] = t = self.visits[h, state, action] + 1
        target = reward + self.v[h + 1, next_state] + math.sqrt(self.H**3 * math.log(t) / t)
        self.q[h, state, action] += (
            (self.H + 1) / (self.H + t) * (target - self.q[h, state, action])
        )
        self.v[h, state] = min(self.H, self.q[h, state].max())


WRONG = [
    *(NoRange, NoUnionBound, NoRoot, NoBonus, NotBackedUp, CountsStates, NoCorrection),
    *(ClippedAtOne, Discounted, OffByOne, Impatient, OneTable, StartsAtZero, FixedRate),
    OwnLogarithm,
]
HELD_OUT = WRONG[2::3]
RIGHT = {
    "ucbvi": api.make("agent", "ucbvi"),
    "ucbvi, bonus 20": api.make("agent", "ucbvi", bonus=20),
    "Bernstein": Bernstein(),
    "Patient": Patient(),
    "eps_greedy": api.make("agent", "eps_greedy"),
    "q_ucb": api.make("agent", "q_ucb"),
}
