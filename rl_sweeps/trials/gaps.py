"""What an epsilon-greedy policy does at a state, and what that costs against Q*."""

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints, max_over_actions, running_sums
from rl_sweeps.core.jit import compiled
from rl_sweeps.core.places import Array, on_host, place_of

SLACK = 1e-6
IMPROPER = "the agent's action probabilities must be >= 0 and sum to 1"


def _doubles(array: Array) -> Floats:
    """A kernel takes one signature, and a user's array may be of any type, or read-only."""
    return np.array(array, np.float64, order="C")


@compiled
def _draw(greedy: Floats, epsilon: float, coins: Floats, actions: Ints) -> None:
    n, count = greedy.shape
    for i in range(n):
        total = 0.0
        for a in range(count - 1):
            total += (1 - epsilon) * greedy[i, a] + epsilon / count
            actions[i] += total <= coins[i]


def _compiled_draw(greedy: Floats, epsilon: float, coins: Floats) -> Ints:
    actions = np.zeros(len(coins), np.int64)
    _draw(_doubles(greedy), epsilon, coins.copy(), actions)
    return actions


@on_host(_compiled_draw)
def draw_actions(greedy: Array, epsilon: float, coins: Array) -> Array:
    """From the greedy policy [n, actions] and uniform draws [n]."""
    policy = (1 - epsilon) * greedy[:, :-1] + epsilon / greedy.shape[1]
    return (running_sums(policy) <= coins[:, None]).sum(axis=1)


@compiled
def _regrets(q_star: Floats, greedy: Floats, epsilon: float) -> tuple[Floats, Floats]:
    H, n, count = q_star.shape
    regrets, improper = np.zeros((n, 2)), False
    for h in range(H):
        for i in range(n):
            best, own, every, total = q_star[h, i, 0], 0.0, 0.0, epsilon
            for a in range(count):
                best = max(best, q_star[h, i, a])
            for a in range(count):
                chance, gap = (1 - epsilon) * greedy[h, i, a], best - q_star[h, i, a]
                own, every, total = own + chance * gap, every + gap, total + chance
                improper |= chance < 0
            improper |= abs(total - 1) > SLACK
            regrets[i, 0] += own
            regrets[i, 1] += epsilon * (every / count)
    return regrets, np.array(improper)


@on_host(lambda q_star, greedy, epsilon: _regrets(_doubles(q_star), _doubles(greedy), epsilon))
def episode_regrets(q_star: Array, greedy: Array, epsilon: float) -> tuple[Array, Array]:
    """From arrays [H, n, actions]: greedy and forced regret [n, 2], and if a row is improper."""
    chances, gaps = (1 - epsilon) * greedy, max_over_actions(q_star)[..., None] - q_star
    improper = (chances < 0).any() | (abs(chances.sum(axis=2) + epsilon - 1) > SLACK).any()
    parts = (chances * gaps).sum(axis=2), epsilon * gaps.mean(axis=2)
    return place_of(q_star).xp.stack(parts, axis=2).sum(axis=0), improper
