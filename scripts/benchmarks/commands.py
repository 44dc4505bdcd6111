"""Whole commands, and how their time and memory grow."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

from timing import best, in_turns, row, timed

COMMAND = [sys.executable, "-m", "rl_sweeps"]


def command(line):
    subprocess.run([*COMMAND, *line.split()], check=True, capture_output=True)


def latency():
    row("`--help`", f"{best(lambda: command('--help')):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        quickstart = f"experiment=quickstart out={folder}/quickstart"
        with patch.dict(os.environ, NUMBA_CACHE_DIR=f"{folder}/kernels"):
            row("The quickstart, compiling", f"{best(lambda: command(quickstart), 1):.0f} s")
            row("The quickstart", f"{_new_sweep_seconds('experiment=quickstart')[0]:.0f} s")
        first = "agent=eps_greedy,ucbvi env=lock T=1e8,1e10,1e12 seeds.half_width=0.02"
        row("The first worst case", f"{_new_sweep_seconds(first)[0]:.0f} s")
        many = (
            "agent=seq_tq env=garnet env.instance=range(0,100) samples=1e3,1e4,1e5 seeds.count=34"
        )
        many += f" wandb=disabled out={folder}/many"
        planning = best(lambda: command(f"{many} dry_run=true"))
        row("Planning 10,200 runs in 300 cells", f"{planning:.1f} s")
        command(many)
        status = best(lambda: command(f"status {folder}/many"))
        row("`status` on them", f"{status:.1f} s")


def _new_sweep_seconds(line):
    """On the clock, and of CPU in all its processes."""
    before = sum(os.times()[2:4])
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = timed(partial(command, f"{line} out={folder}"))
    return np.array([seconds, sum(os.times()[2:4]) - before])


def publishing():
    """The share of a sweep's time that goes to W&B's offline runs, the default."""
    cheap = "agent=seq_tq,q_learning env=garnet samples=1e4,1e5,1e6"
    _new_sweep_seconds(cheap)  # It may compile.
    for line, rounds in [
        ("agent=seq_tq env=garnet samples=1e4,1e5,1e6", 5),
        ("agent=seq_tq env=garnet env.instance=range(0,200) samples=1e3,1e4,1e5", 3),
    ]:
        modes = [partial(_new_sweep_seconds, f"{line} wandb={m}") for m in ("offline", "disabled")]
        offline, without = in_turns(modes, rounds, partial(np.min, axis=0))
        clock, cpu = 1 - without / offline
        ours = f"{offline[0]:.1f} s; W&B takes {clock:.0%} of that, and {cpu:.0%} of the CPU"
        row(f"`{line}`", ours, f"`wandb=disabled`: {without[0]:.1f} s")


def _tree(folder):
    """Its files and folders, and the bytes of disk that they take."""
    entries = list(Path(folder).rglob("*"))
    return len(entries), sum(512 * entry.stat().st_blocks for entry in entries)


def _peak_gb(line):
    """Of the command and its workers together, as often as it can be sampled."""
    peak = 0
    with psutil.Popen([*COMMAND, *line.split()], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(0.5)
    assert process.returncode == 0
    return peak / 2**30


def store():
    for name, line in {
        "1,000,000 runs of `uniform` in 400 cells": "agent=uniform env=chain T=1,2,4,8 "
        "env.distraction=range(0.1,0.6,0.005) seeds.count=2500",
        "1,000,000 runs of `seq_tq` in 10,000 cells": "agent=seq_tq env=garnet env.states=3 "
        "env.instance=range(0,2500) samples=20,100,300,1000 seeds.count=100 wandb=disabled",
        "50,000 runs of `uniform`, 8 a job": "agent=uniform env=garnet env.instance=0 T=2000 "
        "seeds.count=50000 seeds.per_job=8",
    }.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak = timed(partial(_peak_gb, f"{line} out={folder}"))
            files, size = _tree(folder)
            again = best(partial(command, f"{line} out={folder}"), 1)
            status = best(partial(command, f"status {folder}"))
            cost = f"{seconds:.0f} s, {peak:.1f} GB; {files:,} files, {size / 1e6:.0f} MB"
            row(name, f"{cost}; again {again:.0f} s; `status` {status:.1f} s")


def in_own_process(code):
    """The seconds that `code` takes, and the peak memory in GB."""
    script = (
        "import json, resource, time; from rl_sweeps.api import make, run\n"
        f"start = time.perf_counter(); {code}\n"
        "peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20\n"
        "print(json.dumps([time.perf_counter() - start, peak]))"
    )
    seconds, peak = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    return f"{seconds:.1f} s, {peak:.2f} GB"


def growth():
    pinned = "make('agent', 'dnn_vi', refit_decay=0), make('env', 'besov', instance=0)"
    for power in (4, 5, 6):
        cost = in_own_process(f"run({pinned}, T=10**{power}, architecture='fixed', seeds=1)")
        row(f"`dnn_vi`, width 32, 1 seed, T=1e{power}", cost)
    for power in (4, 5, 6):
        env = f"make('env', 'garnet', states=10**{power}, instance=0)"
        cost = in_own_process(f"run('seq_tq', {env}, samples=400 * 10**{power}, seeds=1)")
        row(f"`seq_tq`, 100 sweeps and Q*, `garnet` with 1e{power} states", cost)
