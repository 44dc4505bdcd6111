"""Decides, when a sweep is planned, whether its runs get a GPU and what room they have."""

import math
import subprocess
import sys
from typing import NamedTuple

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.places import USABLE_GPU_SHARE
from rl_sweeps.core.settings import Settings
from rl_sweeps.planning.config import LocalLauncher
from rl_sweeps.planning.slurm_settings import SlurmLauncher

_PROBE = (
    "from torch import cuda; "
    "print(cuda.get_device_properties(0).total_memory if cuda.is_available() else 0)"
)


class Placement(NamedTuple):
    device: str
    launcher: Settings
    gpu_bytes: float
    """What one job may take of a GPU: 0 with none, and infinite if the cluster picks it."""


def local_gpu_bytes() -> int:
    """In a process of its own, since only one that trains should pay for loading torch."""
    probe = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, check=False)
    return 0 if probe.returncode else int(probe.stdout.split()[-1])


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
    memory = local_gpu_bytes() if wanted == "cuda" or (wanted == "auto" and can_use_gpu) else 0
    if wanted == "cuda" and not memory:
        raise InputError(
            "device=cuda is not valid: torch finds no GPU here. Choose from: auto, cpu"
        )
    if not (memory and can_use_gpu):
        return Placement(wanted or "cpu", launcher, 0)
    # Processes only take turns on a GPU, and each holds on to its memory.
    workers = launcher.workers or 1
    launcher = launcher.model_copy(update={"workers": workers})
    return Placement(wanted or "cpu", launcher, USABLE_GPU_SHARE * memory / workers)
