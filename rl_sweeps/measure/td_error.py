"""The TD error Gamma_h = T_h V_{h+1} - Q_h of Eq. 9, under the true transitions."""

import numpy as np

from rl_sweeps.agents.online import Learner
from rl_sweeps.core.arrays import Floats, Ints, States, max_over_actions
from rl_sweeps.envs.base import EpisodicProblem


def td_errors(
    problem: EpisodicProblem, learner: Learner, states: States, actions: Ints
) -> Floats | None:
    """Per seed, the L2 norm over visited pairs [H, seeds, n], averaged over the steps."""
    H, seeds, n = actions.shape
    nodes = np.broadcast_to(problem.nodes, (seeds, *problem.nodes.shape))
    next_values = np.zeros((seeds, len(problem.nodes)))
    norms = np.zeros((seeds, H))
    for h in reversed(range(H)):
        q = learner.q_values(h, states[h])
        if q is None:
            return None
        for seed in range(seeds):
            gamma = problem.backup(states[h, seed], next_values[seed]) - q[seed]
            norms[seed, h] = np.sqrt(np.mean(gamma[np.arange(n), actions[h, seed]] ** 2))
        if h and (on_nodes := learner.q_values(h, nodes)) is not None:
            next_values = np.stack([max_over_actions(one) for one in on_nodes])
    return np.asarray(problem.reward_unit * norms.mean(axis=1))
