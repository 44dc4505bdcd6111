"""The oracle algorithms line by line, with one call to the oracle a sample."""

import numpy as np


def backup(oracle, gamma, q, s, a):
    return oracle.rewards[s, a] + gamma * q[oracle.sample(s, a)].max()


def seq_tq(oracle, gamma, inner_lengths, step):
    q = np.zeros(oracle.rewards.shape)
    for length in inner_lengths:
        target = q.copy()
        for t in range(length):
            for s, a in np.ndindex(q.shape):
                q[s, a] += step(t) * (backup(oracle, gamma, target, s, a) - q[s, a])
    return q


def sto_tq(oracle, gamma, inner_lengths, step, pairs):
    q = np.zeros(oracle.rewards.shape)
    for length in inner_lengths:
        target = q.copy()
        for t in range(length):
            s, a = divmod(next(pairs), q.shape[1])
            q[s, a] += step(t) * (backup(oracle, gamma, target, s, a) - q[s, a])
    return q


def phased_q(oracle, gamma, inner_lengths):
    q = np.zeros(oracle.rewards.shape)
    for length in inner_lengths:
        pairs = list(np.ndindex(q.shape))
        backups = [[backup(oracle, gamma, q, s, a) for s, a in pairs] for _ in range(length)]
        q = np.mean(backups, axis=0).reshape(q.shape)
    return q


def q_learning(oracle, gamma, sweeps):
    q = np.zeros(oracle.rewards.shape)
    for t in range(sweeps):
        old = q.copy()
        for s, a in np.ndindex(q.shape):
            eta = 1 / (1 + (1 - gamma) * (t + 1))
            q[s, a] = (1 - eta) * old[s, a] + eta * backup(oracle, gamma, old, s, a)
    return q


def recentred(oracle, gamma, recentring, outer, inner, step, frozen_target):
    q = np.zeros(oracle.rewards.shape)
    for draws in recentring:
        bar = q.copy()
        centre = oracle.rewards + gamma * oracle.average(bar.max(axis=1), draws)
        for _ in range(outer):
            for t in range(inner):
                if t == 0 or not frozen_target:
                    target = q.copy()
                for s, a in np.ndindex(q.shape):
                    after = oracle.sample(s, a)
                    aim = gamma * (target[after].max() - bar[after].max()) + centre[s, a]
                    q[s, a] += step(t) * (aim - q[s, a])
    return q


def value_iteration(P, R, gamma, sweeps):
    """P is [states, actions, states]."""
    q = np.zeros(R.shape)
    for _ in range(sweeps):
        q = R + gamma * P @ q.max(axis=1)
    return q


def dense(mdp):
    return mdp.transitions.toarray().reshape(mdp.states, mdp.actions, mdp.states)
