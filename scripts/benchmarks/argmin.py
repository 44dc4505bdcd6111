"""How near the networks' fits come to the argmin, and what more effort changes."""

import subprocess
import sys
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from rl_sweeps.api import make, run
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.networks.q_network import QNetwork
from rl_sweeps.stats.slopes import Points
from timing import row, timed

PAIRS = [
    ("dnn_vi", {"name": "besov", "alpha": 2}),
    ("dnn_vi", {"name": "linear"}),
    ("snn_vi", {"name": "barron"}),
    ("snn_vi", {"name": "linear"}),
]
# Seeds that no pilot used.
FIRST_SEED = 100


def shown(estimate, sign=""):
    return f"{estimate.value:{sign}.3f} ± {estimate.half_width:.3f}"


def _sweep(line):
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "rl_sweeps", *line.split(), f"out={folder}/out"]
        command += "wandb=disabled", f"seeds.first={FIRST_SEED}"
        seconds, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
        return seconds, *(pd.read_csv(f"{folder}/out/{name}.csv") for name in ("runs", "slopes"))


def effort():
    """Whole runs at four times the effort, and beside them the shift that a sweep foretells."""
    for agent, env in PAIRS:
        line = f"agent={agent} env={env['name']} T=2000,16000,128000"
        line += " env.alpha=2" if "alpha" in env else ""
        _, usual, slopes = _sweep(line)
        _, harder, _ = _sweep(f"{line} agent.effort=4 agent.effort_check=null")
        for y in ("td_error", "regret_greedy", "regret"):
            tables = [runs.pivot(index="seed", columns="T", values=y) for runs in (usual, harder)]
            own, both = (
                Points.from_seeds(t.columns, t.to_numpy())
                for t in (tables[0], pd.concat(tables, axis=1))
            )
            moved = both.contrast(np.concatenate([-own.slope_weights(), own.slope_weights()]))
            foretold = slopes.set_index("y").loc[y]
            reach = foretold.effort_high - foretold.effort_shift
            text = (
                f"moves by {shown(moved, '+')}; foretold {foretold.effort_shift:+.3f} ± {reach:.3f}"
            )
            row(f"`{agent}` on `{env['name']}`, {y}", f"slope {shown(own.slope())}", text)


def _squared_error(network, loss):
    values = np.take_along_axis(network.predict(loss.inputs), loss.actions[..., None], axis=2)
    return ((values[..., 0].astype(float) - loss.targets) ** 2).sum(axis=1)


def _gap(agent, env, T, seeds):
    """In units of the noise's variance over n, which is what one free parameter takes off."""
    real, last = QNetwork.fit, []

    def fit(network, loss, *rest):
        real(network, loss, *rest)
        last[:] = network, loss

    keys = {key: value for key, value in env.items() if key != "name"}
    with patch.object(QNetwork, "fit", fit):
        played = make("env", env["name"], instance=0, **keys)
        run(make("agent", agent, effort_check=None), played, T=T, seeds=seeds)
    network, loss = last
    before, limits = _squared_error(network, loss), network.limits
    real(network, loss, 16, Checkpoint())
    gaps = loss.actions.shape[1] * (before / _squared_error(network, loss) - 1)
    return gaps.mean(), limits.nonzeros or sum(limits.layer_parameters)


def gaps():
    """What 16 times the steps take off the last fit's loss."""
    for agent, env in PAIRS:
        for T, seeds in ((2000, 8), (32_000, 4)):
            gap, size = _gap(agent, env, T, seeds)
            row(
                f"`{agent}` on `{env['name']}`, T={T:,}", f"a gap of {gap:.0f}", f"{size:,} weights"
            )
