"""A finite env: drifting left is safe and pays little; swimming right often fails, and pays 1."""

import numpy as np

from rl_sweeps.api import EpisodicFiniteEnv, mdp_from_arrays


class River(EpisodicFiniteEnv):
    size_keys = ("length",)

    length: int = 4
    current: float = 0.3

    def mdp(self):
        n = self.length
        P, R = np.zeros((n, 2, n)), np.zeros((n, 2))
        for s in range(n):
            P[s, 0, max(s - 1, 0)] = 1
            P[s, 1, s] += self.current
            P[s, 1, min(s + 1, n - 1)] += 1 - self.current
        R[0, 0], R[-1, 1] = 0.05, 1
        return mdp_from_arrays(P, R, layout="SAS")
