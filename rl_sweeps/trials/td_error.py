"""The TD error Gamma_h = T_h V_{h+1} - Q_h of Eq. 9, under the true transitions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, max_over_actions
from rl_sweeps.core.places import Array, place_of, to_host
from rl_sweeps.envs.interface import EpisodicProblem


class Visits(NamedTuple):
    """The pairs that the runs met. Each array starts with the axes [H, seeds, n]."""

    states: Array
    actions: Array
    shares: Array
    """They sum to 1 over n."""


def td_errors(
    problems: Sequence[EpisodicProblem], q_values: Callable[[int, Array], Array], visits: Visits
) -> Floats | None:
    """Per seed, the L2 norm over `visits`, averaged over the steps."""
    (states, actions, shares), first = visits, problems[0].nodes
    (H, seeds, n), place = actions.shape, place_of(actions)
    if all(problem.nodes is first for problem in problems):
        nodes = place.xp.broadcast_to(first, (seeds, *first.shape))
    else:
        nodes = place.xp.stack([problem.nodes for problem in problems])
    next_values = [place.zeros((len(first),))] * seeds
    norms, rows = place.zeros((seeds, H)), place.arange(n)
    for h in reversed(range(H)):
        if (q := q_values(h, states[h])) is None:
            return None
        for seed, problem in enumerate(problems):
            gamma = problem.backup(states[h, seed], next_values[seed]) - q[seed]
            norms[seed, h] = (shares[h, seed] * gamma[rows, actions[h, seed]] ** 2).sum() ** 0.5
        if h:
            next_values = [max_over_actions(one) for one in q_values(h, nodes)]
    units = np.array([problem.reward_unit for problem in problems])
    return np.asarray(units * to_host(norms.mean(axis=1)))
