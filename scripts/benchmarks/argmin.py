"""How near the networks' fits come to the argmin, what more effort changes, and what they cost."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from rl_sweeps.stats.slopes import Points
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


def _one_run(agent, env, T, seeds=1, longer=0, code=None):
    variables = os.environ | ({"PYTHONPATH": code} if code else {})
    command = [sys.executable, HERE / "one_run.py", json.dumps([agent, env, T, seeds, longer])]
    return json.loads(subprocess.check_output(command, env=variables))


def _cost(found):
    return f"{found['seconds']:.3g} s, loss {found['loss']:+,.0f}"


def gaps():
    """What 16 times the steps take off the last fit's loss."""
    for agent, env in PAIRS:
        for T, seeds in ((2000, 8), (32_000, 4), (1_000_000, 1)):
            found = _one_run({"name": agent, "effort_check": None}, env, T, seeds, longer=16)
            gap = f"a gap of {found['gap']:.0f}, with {found['size']:,} weights"
            row(f"`{agent}` on `{env['name']}`, T={T:,}", _cost(found), gap)


def long_runs():
    """With two passes, whose loss is nearer to that of release 0.3.0 than the default's."""
    with TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        Path(old, "rl_sweeps/conf").symlink_to("../conf")
        for agent, env in PAIRS[:3]:
            then = _one_run({"name": agent}, env, 10**6, code=old)
            now = _one_run({"name": agent, "effort_check": None, "passes": 2}, env, 10**6)
            work, ratio = f"`{agent}` on `{env['name']}`, T=1e6", then["seconds"] / now["seconds"]
            row(work, _cost(now), f"0.3.0: {_cost(then)}", ratio)
