"""What one run has learnt, beside the truth."""

from dataclasses import dataclass

import numpy as np

from rl_sweeps.core.arrays import Floats, States
from rl_sweeps.core.facts import EpisodicFacts

_POINTS_AN_AXIS, _SCATTERED_POINTS = {1: 400, 2: 80}, 1024


@dataclass(frozen=True)
class Values:
    """Q and Q* in the env's own units, each [H, states, actions]. With an oracle, H is 1."""

    states: States
    """Numbers [n] on a finite env. Else points [n, d]: a grid, if d is 1 or 2."""
    learned: Floats
    optimal: Floats

    @property
    def gaps(self) -> Floats:
        """What the greedy policy of the learned Q loses at each state, [H, states]."""
        greedy = self.learned == self.learned.max(axis=2, keepdims=True)
        losses = self.optimal.max(axis=2, keepdims=True) - self.optimal
        return np.asarray((greedy * losses).sum(axis=2) / greedy.sum(axis=2))


def states_to_show(facts: EpisodicFacts) -> States:
    if facts.finite:
        return np.arange(facts.d)
    if (count := _POINTS_AN_AXIS.get(facts.d)) is None:
        return np.random.default_rng(0).random((_SCATTERED_POINTS, facts.d))
    return (np.indices([count] * facts.d).reshape(facts.d, -1).T + 0.5) / count
