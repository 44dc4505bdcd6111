"""Which wrong agents `hunt` catches, whether it accuses a right one, and a step agent's speed."""

import math
import time
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory

import loky
import numba
import numpy as np

from rl_sweeps import api
from rl_sweeps.trials.online import OnlineTrial
from support.lab import slips
from timing import best, in_turns, row

REPEATS = 20


def hunted(agent, seed):
    with TemporaryDirectory() as folder:
        start = time.process_time()
        found = api.hunt(agent, out=folder, seed=seed)
        return found.find and found.find.candidate.size, time.process_time() - start


def _all(pairs):
    with loky.ProcessPoolExecutor(2) as pool:
        return list(pool.map(hunted, *zip(*pairs, strict=True)))


def wrong_agents():
    for agent, (size, seconds) in zip(slips.WRONG, _all(product(slips.WRONG, [1])), strict=True):
        name = f"`{agent.__name__}`{', held out' if agent in slips.HELD_OUT else ''}"
        found = "caught by {} states, {} actions, H={}".format(*size) if size else "missed"
        row(name, found, f"{seconds:.0f} s")


def right_agents():
    for name, agent in slips.RIGHT.items():
        accused = sum(bool(size) for size, _ in _all(product([agent], range(1, 1 + REPEATS))))
        row(name, f"accused in {accused} of {REPEATS} hunts")


@numba.njit
def _bare_q_ucb(cumulative, rewards, gaps, T, radius, rng):
    (H, states, _), regret = gaps.shape, 0.0
    q, visits, v = np.full(gaps.shape, 1.0 * H), np.zeros(gaps.shape), np.zeros((H + 1, states))
    v[:H] = H
    for _ in range(T):
        s = int(rng.random() * (states - 2))
        for h in range(H):
            a, u, reached = q[h, s].argmax(), rng.random(), 0
            while reached < states - 1 and u >= cumulative[s, a, reached]:
                reached += 1
            regret += gaps[h, s, a]
            visits[h, s, a] += 1
            target = rewards[s, a] + v[h + 1, reached] + radius / math.sqrt(visits[h, s, a])
            q[h, s, a] += (H + 1) / (H + visits[h, s, a]) * (target - q[h, s, a])
            v[h, s], s = min(H, q[h, s].max()), reached
    return regret


@numba.njit
def _bare_trajectory(cumulative, rewards, samples, rng):
    (states, actions), s = rewards.shape, 0
    q, visits = np.zeros(rewards.shape), np.zeros(rewards.shape)
    for _ in range(samples):
        a, u, reached = int(rng.random() * actions), rng.random(), 0
        while reached < states - 1 and u >= cumulative[s, a, reached]:
            reached += 1
        visits[s, a] += 1
        q[s, a] += (rewards[s, a] + 0.9 * q[reached].max() - q[s, a]) / (1 + 0.1 * visits[s, a])
        s = reached
    return q


class Trajectory(api.OracleStepAgent):
    def reset(self, task, rng):
        self.visits = np.zeros(self.q.shape)

    def update(self, s, a, reward, reached):
        self.visits[s, a] += 1
        target = reward + self.gamma * self.q[reached].max()
        self.q[s, a] += (target - self.q[s, a]) / (1 + 0.1 * self.visits[s, a])


def _cumulative(mdp):
    return mdp.transitions.toarray().reshape(mdp.states, mdp.actions, -1).cumsum(axis=2)


def step_agents():
    needle, T = api.make("env", "needle", gap=0.25, instance=0), 5_000_000
    garnet, rng = api.make("env", "garnet", states=6, instance=0), np.random.default_rng(0)
    trial, mdp, gaps = (
        OnlineTrial(api.make("agent", "q_ucb"), needle, T),
        needle.mdp(),
        np.ones((4, 6, 4)),
    )
    works = {
        "`q_ucb` on `needle`": (
            partial(trial.run, [0]),
            partial(_bare_q_ucb, _cumulative(mdp), mdp.rewards, gaps, T, 38.0, rng),
        ),
        "Q-learning along one trajectory": (
            partial(api.run, Trajectory, garnet, samples=4 * T, seeds=1),
            partial(_bare_trajectory, _cumulative(garnet.mdp()), garnet.mdp().rewards, 4 * T, rng),
        ),
    }
    for name, pair in works.items():
        ours, bare = (4e-6 * T / s for s in in_turns([partial(best, w, 1) for w in pair], 4, min))
        row(name, f"{ours:.0f}M steps/s", f"a bare Numba loop, {bare:.0f}M", ours / bare)
