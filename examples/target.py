"""A continuous env: is the point left or right of the middle? The next point is uniform."""

import numpy as np

from rl_sweeps.api import EpisodicEnv, EpisodicFacts, EpisodicProblem


def rewards(states):
    return np.hstack([1 - states, states])


class TargetProblem(EpisodicProblem):
    noise_size = 1
    nodes = (np.arange(1000)[:, None] + 0.5) / 1000

    def __init__(self, H):
        self.H = H

    def start(self, noise):
        return noise

    def step(self, states, actions, noise):
        return rewards(states)[np.arange(len(actions)), actions], noise

    def backup(self, states, values):
        return rewards(states) + values.mean()

    def q_star(self, h, states):
        return rewards(states) + 3 / 4 * (self.H - 1 - h)


class Target(EpisodicEnv):
    H: int = 3

    def episodic(self):
        return TargetProblem(self.H)

    def episodic_facts(self):
        return EpisodicFacts(
            H=self.H,
            actions=2,
            d=1,
            finite=False,
            alpha=np.inf,  # The Besov smoothness, for Theorem 1; None if it is not known.
            barron=True,  # Whether Theorem 2 applies,
            norm=None,  # and a bound on the Barron norm.
            myopia=1,
        )
