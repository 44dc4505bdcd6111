"""The TD error Gamma_h = T_h V_{h+1} - Q_h of Eq. 9, under the true transitions."""

from collections.abc import Sequence

import numpy as np

from rl_sweeps.agents.online.interface import Learner
from rl_sweeps.core.arrays import max_over_actions
from rl_sweeps.core.places import Array, to_host
from rl_sweeps.envs.interface import EpisodicProblem


def td_errors(
    problems: Sequence[EpisodicProblem], learner: Learner, states: Array, actions: Array
) -> Array | None:
    """Per seed, the L2 norm over visited pairs [H, seeds, n], averaged over the steps."""
    (H, seeds, n), place, first = actions.shape, learner.place, problems[0].nodes
    if all(problem.nodes is first for problem in problems):
        nodes = place.xp.broadcast_to(first, (seeds, *first.shape))
    else:
        nodes = place.xp.stack([problem.nodes for problem in problems])
    next_values = [place.zeros((len(first),))] * seeds
    norms, visits = place.zeros((seeds, H)), place.arange(n)
    for h in reversed(range(H)):
        q = learner.q_values(h, states[h])
        if q is None:
            return None
        for seed, problem in enumerate(problems):
            gamma = problem.backup(states[h, seed], next_values[seed]) - q[seed]
            norms[seed, h] = (gamma[visits, actions[h, seed]] ** 2).mean() ** 0.5
        if h and (on_nodes := learner.q_values(h, nodes)) is not None:
            next_values = [max_over_actions(one) for one in on_nodes]
    return np.array([problem.reward_unit for problem in problems]) * to_host(norms.mean(axis=1))
