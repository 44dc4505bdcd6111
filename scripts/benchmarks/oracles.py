"""Agents with an oracle, on a dense MDP of 100 states and 10 actions."""

from functools import partial

import numpy as np

from rl_sweeps.agents.oracle.oracle import Sampler
from rl_sweeps.api import make
from rl_sweeps.trials.oracle import OracleTrial
from timing import best, in_turns, peer_rate, row

ENV = make("env", "garnet", states=100, actions=10, branching=100, instance=0)


def seconds(name, samples):
    trial = OracleTrial(make("agent", name), ENV, samples)
    return best(lambda: trial.run([0]), 1)


def numpy_rate(sweeps=20_000):
    """Synchronous Q-learning, a sweep at a time, with alias tables and one uniform a sample."""
    mdp, rng = ENV.mdp(), np.random.default_rng(0)
    slots = Sampler(mdp.transitions).alias.slots
    thresholds, aliases = slots[:, 0] / 2**32, slots[:, 2].astype(np.int64)
    first_slots = 100 * np.arange(1000).reshape(100, 10)

    def loop():
        q = np.zeros((100, 10))
        for t in range(sweeps):
            points = 100 * rng.random(q.shape)
            own = points.astype(np.int64)
            slot = first_slots + own
            after = np.where(points - own < thresholds[slot], own, aliases[slot])
            q += (mdp.rewards + 0.9 * q.max(axis=1)[after] - q) / (1 + 0.1 * (t + 1))

    return 1000 * sweeps / best(loop, 1)


def kernels():
    names = "sto_tq", "q_learning"
    agents = [lambda name=name: 1e8 / seconds(name, 10**8) for name in names]
    baselines = numpy_rate, partial(peer_rate, "pymdptoolbox")
    *rates, numpy, toolbox = in_turns([*agents, *baselines], 7, max)
    for name, rate in zip(names, rates, strict=True):
        ours = f"{rate / 1e6:.0f}M samples/s"
        row(f"`{name}`", ours, f"NumPy with alias tables: {numpy / 1e6:.0f}M", rate / numpy)
        row(f"`{name}`", ours, f"pymdptoolbox: {toolbox / 1e3:.0f}k", rate / toolbox)


def counts():
    small, large = in_turns([partial(seconds, "seq_tq", 10**k) for k in (8, 12)], 7, min)
    baseline = f"1e8 samples: {small:.2f} s"
    row("`seq_tq`, 1e12 samples", f"{large:.2f} s", baseline, large / small)
