"""Times a run of a network, and gives its last fit's loss. It works on release 0.3.0 too.

Losses are in units of the noise's variance over n: what one free parameter takes off.
"""

import json
import sys
import time

import numpy as np

from rl_sweeps.api import make, run
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.networks.q_network import QNetwork


def squared_errors(network, loss):
    values = np.take_along_axis(network.predict(loss.inputs), loss.actions[..., None], axis=2)
    return (values[..., 0].astype(float) - loss.targets) ** 2


def main(agent, env, T, seeds, longer):
    agent, fits = make("agent", agent.pop("name"), **agent), {}
    env = make("env", env.pop("name"), instance=0, **env)
    run(agent, env, T=300, seeds=[0])
    real, problem = QNetwork.fit, env.episodic()

    def fit(network, loss, *rest):
        real(network, loss, *rest)
        fits[network] = loss

    QNetwork.fit, start = fit, time.process_time()
    run(agent, env, T=T, seeds=list(range(seeds)))
    seconds, excess = time.process_time() - start, []
    # The last step has no noise. Each other is set beside the true mean of its targets.
    for (later, _), (network, loss) in zip(fits.items(), list(fits.items())[1:], strict=False):
        nodes = np.broadcast_to(problem.nodes, (seeds, *problem.nodes.shape))
        values = later.predict(nodes).clip(0, env.H).max(axis=2)
        for seed, errors in enumerate(squared_errors(network, loss)):
            truth = problem.backup(loss.inputs[seed].astype(float), values[seed])
            noise = truth[np.arange(len(truth)), loss.actions[seed]] - loss.targets[seed]
            excess.append(len(noise) * (errors.sum() / (noise**2).sum() - 1))
    found = {"seconds": seconds / seeds, "loss": np.mean(excess)}
    if longer:
        before, limits = squared_errors(network, loss).sum(axis=1), network.limits
        real(network, loss, longer, Checkpoint())
        gaps = loss.actions.shape[1] * (before / squared_errors(network, loss).sum(axis=1) - 1)
        found |= {"gap": gaps.mean(), "size": limits.nonzeros or sum(limits.layer_parameters)}
    print(json.dumps(found))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
