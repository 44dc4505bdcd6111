"""Decides, when a sweep is planned, whether its runs get a GPU and what room they have."""

import json
import math
import os
import subprocess
import sys
from functools import cache
from typing import NamedTuple

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.places import USABLE_GPU_SHARE
from rl_sweeps.core.settings import Settings
from rl_sweeps.planning.config import LocalLauncher
from rl_sweeps.planning.slurm_settings import SlurmLauncher


class LocalGpus(NamedTuple):
    bytes_by_name: dict[str, int]
    """Of those that work, as CUDA_VISIBLE_DEVICES names them."""
    failure: str


class Placement(NamedTuple):
    device: str
    launcher: Settings
    gpu_bytes: float
    """What one job may take of a GPU: 0 with none, and infinite if the cluster picks it."""


@cache
def _survey(visible: str | None) -> LocalGpus:
    """In a process of its own, since only one that trains should pay for loading torch."""
    command = [sys.executable, "-P", "-m", "rl_sweeps.networks.probe"]
    probe = subprocess.run(command, capture_output=True, text=True, check=False)
    if probe.returncode:
        return LocalGpus({}, probe.stderr.strip().rpartition("\n")[2] or "the probe crashed")
    found = json.loads(probe.stdout.splitlines()[-1])
    names = visible.split(",") if visible else map(str, range(len(found)))
    working = {name: one for name, one in zip(names, found, strict=False) if isinstance(one, int)}
    return LocalGpus(working, next((one for one in found if isinstance(one, str)), ""))


def local_gpus(wanted: str | None, can_use_gpu: bool) -> LocalGpus:
    """None is looked for unless it could be used."""
    if wanted == "cuda" or (wanted == "auto" and can_use_gpu):
        return _survey(os.environ.get("CUDA_VISIBLE_DEVICES"))
    return LocalGpus({}, "")


def _on_cluster(wanted: str | None, launcher: SlurmLauncher) -> Placement:
    """The request settles it: a job that asks for a GPU must use one."""
    if wanted == "cuda" and launcher.gpus == 0:
        raise InputError("device=cuda is not valid with launcher.gpus=0: set launcher.gpus=1")
    asked = bool(wanted or launcher.extra_names_gpus) if launcher.gpus is None else launcher.gpus
    if asked and wanted != "cpu":
        return Placement("cuda", launcher, math.inf)
    return Placement("cpu", launcher, 0)


def placement(wanted: str | None, launcher: Settings, can_use_gpu: bool) -> Placement:
    if isinstance(launcher, SlurmLauncher):
        return _on_cluster(wanted, launcher)
    assert isinstance(launcher, LocalLauncher)
    working, failure = local_gpus(wanted, can_use_gpu)
    if wanted == "cuda" and not working:
        raise InputError(
            f"device=cuda is not valid: torch finds no GPU here that works ({failure}). "
            "Choose from: auto, cpu"
        )
    if not (working and can_use_gpu):
        return Placement(wanted or "cpu", launcher, 0)
    # Processes only take turns on a GPU, and each holds on to its memory.
    workers = launcher.workers or len(working)
    room = USABLE_GPU_SHARE * min(working.values()) / math.ceil(workers / len(working))
    return Placement(wanted or "cpu", launcher.model_copy(update={"workers": workers}), room)
