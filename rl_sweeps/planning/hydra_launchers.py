"""Reads the settings of Hydra's launchers as those of our own."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from hydra.core.config_store import ConfigStore

from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import TARGET
from rl_sweeps.core.records import flattened
from rl_sweeps.planning.overrides import Override

log = logging.getLogger(__name__)

GROUP, PREFIX = "hydra/launcher", "hydra.launcher."
NO_SWEEPER = (
    "Hydra's sweepers are not used, since a slope needs a whole grid. To tune a key, list its "
    "values and name it with best=, as in agent.bonus=0.1,0.3,1 best=agent.bonus"
)
_CLASSES = {
    "submitit_slurm": ("SlurmLauncher", "slurm"),
    "submitit_local": ("LocalLauncher", "local"),
    "joblib": ("JoblibLauncher", "local"),
}
_SAME = ("partition", "account", "qos", "timeout_min", "mem_gb", "setup", "python")
_FOR_SBATCH = "gres constraint exclude nodelist comment mem_per_cpu mem_per_gpu cpus_per_gpu"
KEYS = (
    {key: key for key in _SAME}
    | {key: f"extra.{key}" for key in _FOR_SBATCH.split()}
    | {"cpus_per_task": "cpus", "gpus_per_node": "gpus", "gpus_per_task": "gpus"}
    | {"array_parallelism": "parallelism", "max_num_timeout": "max_requeues"}
    | {"additional_parameters": "extra"}
)
_LOCAL_KEYS = {"n_jobs": "workers", "cpus_per_task": "threads"}
_ONE = ("nodes", "tasks_per_node")
_DECIDED = ("name", "submitit_folder", "signal_delay_s", "stderr_to_stdout", "srun_args")


def register() -> None:
    """In place of the plugins' own, if those are installed: their defaults would hide ours."""
    for name, (kind, _) in _CLASSES.items():
        ConfigStore.instance().store(name, {TARGET: kind}, GROUP, provider="rl-sweeps")


def _own(key: str, value: Any, launcher: str) -> Iterator[Override]:
    name, dot, inner = key.partition(".")
    known = KEYS if launcher == "slurm" else _LOCAL_KEYS
    if value is None or value == {} or (name, value) == ("n_jobs", -1):
        return
    if name in _ONE:
        if value != 1:
            raise InputError(f"{PREFIX}{key}={value} is not valid: each job is one process")
    elif name in known:
        own = f"launcher.{known[name]}{dot}{inner}"
        yield Override(own, (value,), f"{own}={value}")
    elif name in (*_DECIDED, *KEYS):
        log.warning("%s%s is passed over: this launcher has no use for it", PREFIX, key)
    else:
        raise unknown("key", PREFIX + key, (PREFIX + one for one in known))


def as_own(node: Mapping[str, Any]) -> list[Override]:
    """Of the composed `hydra.launcher`. Hydra's default gives none."""
    settings = flattened(dict(node))
    kind = str(settings.pop(TARGET, "")).rpartition(".")[2]
    if kind == "BasicLauncher":
        for key in settings:
            raise InputError(f"{PREFIX}{key} needs {GROUP}=submitit_slurm")
        return []
    if not (launcher := dict(_CLASSES.values()).get(kind)):
        raise unknown(GROUP, kind, _CLASSES)
    own = (one for key, value in settings.items() for one in _own(key, value, launcher))
    return [Override("launcher", (launcher,), f"launcher={launcher}"), *own]
