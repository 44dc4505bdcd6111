"""How near the networks' fits come to the argmin, what more effort changes, and what they cost."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from one_run import squared_errors
from rl_sweeps import api
from rl_sweeps.networks.q_network import QNetwork
from rl_sweeps.stats.slopes import Points
from rl_sweeps.trials.online import OnlineTrial
from timing import HERE, ROOT, row, timed

PAIRS = [
    ("dnn_vi", {"name": "besov", "alpha": 2}),
    ("dnn_vi", {"name": "linear"}),
    ("snn_vi", {"name": "barron"}),
    ("snn_vi", {"name": "linear"}),
]
RELEASE = "16d1078"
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
        line = f"agent={agent} env={env['name']} T=2000,8000,32000,128000"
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


def gaps():
    """What 16 times the steps take off the last loss, in units of the noise's variance over n."""
    real, found = QNetwork.fit, []

    def fit(network, loss, share, checkpoint):
        before = squared_errors(network, loss).mean(axis=1) if share > 1 else None
        real(network, loss, share, checkpoint)
        if share > 1:
            gap = loss.actions.shape[1] * (before / squared_errors(network, loss).mean(axis=1) - 1)
            limits = network.limits
            found.append(f"{gap.mean():.0f} of {limits.nonzeros or sum(limits.layer_parameters):,}")

    for agent, env in PAIRS:
        parts, cells = (api.make("agent", agent, effort_check=16), api.make("env", H=2, **env)), []
        for T, seeds in ((2000, 8), (32_000, 4), (1_000_000, 1)):
            with patch.object(QNetwork, "fit", fit):
                OnlineTrial(*parts, T).run(range(FIRST_SEED, FIRST_SEED + seeds))
            cells.append(f"T={T:,}: {found[-1]}")
        row(f"`{agent}` on `{env['name']}`", "; ".join(cells))


def _one_run(agent, env, T, seeds, code=None):
    variables = os.environ | ({"PYTHONPATH": code} if code else {})
    command = [sys.executable, HERE / "one_run.py", json.dumps([agent, env, T, seeds])]
    return json.loads(subprocess.check_output(command, env=variables))


def long_runs(pairs=PAIRS[:3]):
    """A seed's CPU seconds, and its excess loss in those units, against release 0.3.0."""
    with TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        Path(old, "rl_sweeps/conf").symlink_to("../conf")
        for agent, env in pairs:
            then, then_loss = _one_run({"name": agent}, env, 10**6, 1, old)
            for passes in (16, 2):
                now, loss = _one_run(
                    {"name": agent, "effort_check": None, "passes": passes}, env, 10**6, 1
                )
                work = f"`{agent}` on `{env['name']}`, T=1e6, `passes={passes}`"
                baseline = f"0.3.0: {then:.0f} s, loss {then_loss:+,.0f}"
                row(work, f"{now:.0f} s, loss {loss:+,.0f}", baseline, then / now)


def lock_networks():
    line = "agent=dnn_vi,snn_vi env=lock T=1e8,1e10,1e12 seeds.half_width=0.03"
    seconds, runs, slopes = _sweep(line)
    for one in slopes[slopes.y == "regret_greedy"].itertuples():
        found = f"{one.slope:.3f} [{one.low:.3f}, {one.high:.3f}], {one.seeds} seeds"
        row(f"`{one.agent}` on the worst `lock`", found, f"theory {one.theory:.3f}: {one.verdict}")
    row("That command", f"{seconds:.0f} s for {len(runs):,} runs")
