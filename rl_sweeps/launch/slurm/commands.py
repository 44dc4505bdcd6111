"""SLURM's own commands. None of them needs accounting, unless it names a cluster."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from rl_sweeps.core.errors import InputError

ENDED = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"}
ENDED |= {"OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
_TIMEOUT_SECONDS = 60


class Entry(NamedTuple):
    """A job, or one task of an array."""

    name: str
    task: int
    array_id: str
    state: str
    reason: str
    cluster: str

    @property
    def active(self) -> bool:
        return self.state not in ENDED


class Limits(NamedTuple):
    array_size: int
    job_count: int


def available() -> bool:
    return all(map(shutil.which, ("sbatch", "squeue", "scontrol", "srun")))


def require() -> None:
    if not available():
        raise InputError(
            "launcher=slurm needs SLURM's commands, and sbatch or its companions are not on the "
            "PATH. Log in to the cluster or load its SLURM module, or choose launcher=local"
        )


def call(*command: str, cluster: str = "") -> subprocess.CompletedProcess[str]:
    """On the cluster of that name, or else on this machine's own."""
    # A user's SQUEUE_PARTITION or the like would hide jobs, which would then be submitted twice.
    filters = ("SQUEUE_", "SCANCEL_", "SINFO_", "SLURM_CLUSTERS", "SLURM_TIME_FORMAT")
    env = {k: v for k, v in os.environ.items() if not k.startswith(filters)}
    line = [command[0], f"--clusters={cluster}", *command[1:]] if cluster else list(command)
    try:
        return subprocess.run(
            line, env=env, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise OSError(f"{command[0]} gave no answer in {_TIMEOUT_SECONDS} s") from None


def run(*command: str, cluster: str = "") -> str:
    done = call(*command, cluster=cluster)
    if done.returncode:
        raise OSError(f"{command[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout


def queue(names: Iterable[str], user: int, cluster: str) -> list[Entry]:
    """Ended jobs are listed too, for the few minutes that SLURM remembers them."""
    options = (
        f"--user={user}",
        "--noheader",
        "--all",
        "--array",
        "--states=all",
        "--format=%j|%K|%F|%T|%r",
    )
    lines = run("squeue", f"--name={','.join(names)}", *options, cluster=cluster).splitlines()
    rows = (line.split("|", 4) for line in lines if "|" in line)
    return [
        Entry(name, int(task) if task.isdecimal() else 0, job, state, reason, cluster)
        for name, task, job, state, reason in rows
    ]


def partition_minutes(cluster: str) -> dict[str, int]:
    """The time limit of each that has one. The default partition's is under "*" too."""
    found = {}
    lines = run("sinfo", "--noheader", "--all", "--format=%P|%l", cluster=cluster)
    for name, is_default, days, clock in re.findall(
        r"(?m)^(.+?)(\*?)\|(?:(\d+)-)?([\d:]+)$", lines
    ):
        *_, hours, minutes, _ = map(int, f"0:{clock}".split(":"))
        found[name] = found[is_default or name] = 1440 * int(days or 0) + 60 * hours + minutes
    return found


def limits(cluster: str) -> Limits:
    config = run("scontrol", "show", "config", cluster=cluster)

    def smallest(pattern: str) -> int:
        return min(map(int, re.findall(rf"(?:{pattern})\s*=\s*(\d+)", config)))

    # A size of 0 means that arrays are switched off. submitit sends a single job without one.
    return Limits(max(1, smallest("MaxArraySize|max_array_tasks")), smallest("MaxJobCount"))
