"""Epsilon-greedy on the noisy lock as one plain compiled loop, for one seed and a positive gap."""

import numba
import numpy as np


@numba.njit(cache=True)
def greedy_regret(K, gap, T, epsilon, rho, refits, rng):
    """It refits after the numbers of episodes in `refits`, or if that is empty after each."""
    exits = 0.5 - np.arange(K) * gap / K
    tried, q = np.zeros((K, 2), np.bool_), np.zeros((K, 2))
    wins = losses = upcoming = 0
    regret = 0.0
    for played in range(T):
        if not len(refits) or (upcoming < len(refits) and refits[upcoming] == played):
            upcoming += 1
            won, lost = (
                (wins, losses) if rho == 1 else (rng.binomial(wins, rho), rng.binomial(losses, rho))
            )
            value = won / max(1, won + lost)
            for i in range(K - 1, -1, -1):
                q[i, 0], q[i, 1] = exits[i] * tried[i, 0], value * tried[i, 1]
                value = max(q[i, 0], q[i, 1])
        for i in range(K):
            goes = 1.0 if q[i, 1] > q[i, 0] else 0.5 if q[i, 1] == q[i, 0] else 0.0
            regret += (1 - epsilon) * (1 - goes) * (0.5 + gap - exits[i])
            action = int(rng.random() < (1 - epsilon) * goes + epsilon / 2)
            tried[i, action] = True
            if not action:
                break
            if i == K - 1:
                won = int(rng.random() < 0.5 + gap)
                wins, losses = wins + won, losses + 1 - won
    return regret
