"""Prints the rows of a Markdown table. Each runs in a process of its own, on an idle machine."""

import os
import subprocess
import sys
from pathlib import Path

from rl_sweeps.planning.config import thread_limits

ROWS = {
    "oracles": ["kernels", "counts"],
    "networks": ["batching", "wide_step", "dqn", "gpu"],
    "argmin": ["effort", "gaps"],
    "hunts": ["wrong_agents", "right_agents", "step_agents"],
    "tables": ["play", "rlberry", "spacing"],
    "lock": ["designs", "optimists"],
    "calibration": ["calibration", "settling"],
    "commands": ["latency", "store", "growth", "publishing"],
    "page": ["page"],
    "curves": ["large_files"],
}
ON_ALL_CORES = {"latency", "store", "publishing", "page", "calibration", "settling"}
ON_ALL_CORES |= {"effort", "wrong_agents", "right_agents"}
MODULES = {name: module for module, names in ROWS.items() for name in names}


def main(names):
    if unknown := set(names) - MODULES.keys():
        sys.exit(f"unknown row {min(unknown)}. Choose from: {', '.join(MODULES)}")
    print("| Work | rl-sweeps | Baseline | Ratio |\n|---|---|---|--:|", flush=True)
    env = os.environ | thread_limits(1)
    env["PYTHONPATH"] = f"{Path(__file__).parent}{os.pathsep}{env.get('PYTHONPATH', '')}"
    cores = os.sched_getaffinity(0)
    for name in names or MODULES:
        os.sched_setaffinity(0, cores if name in ON_ALL_CORES else {max(cores)})
        code = f"from {MODULES[name]} import {name}; {name}()"
        subprocess.run([sys.executable, "-c", code], env=env, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
