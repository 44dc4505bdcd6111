"""What one kind of job asks of SLURM."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from rl_sweeps.launch.slurm import commands
from rl_sweeps.launch.slurm.variables import hiding_variables
from rl_sweeps.planning.slurm_settings import Kind, Options, SlurmLauncher

# Python, torch and Numba; on a GPU also the CUDA libraries.
_BASE_GB, _BASE_GB_WITH_GPU = 2, 6
_MOST_WARNING_SECONDS = 120
MemoryOption = Literal["mem", "mem-per-cpu", ""]


@dataclass(frozen=True)
class Request:
    launcher: SlurmLauncher
    kind: Kind
    place: Options
    megabytes: int
    minutes: int
    memory_option: MemoryOption = "mem"
    """None, if the site hands out memory by itself."""

    @classmethod
    def of(cls, launcher: SlurmLauncher, kind: Kind, inherited: Options, size: float) -> Self:
        gb = launcher.mem_gb or size / 2**30 + (_BASE_GB_WITH_GPU if kind == "gpu" else _BASE_GB)
        return cls(
            launcher,
            kind,
            launcher.options(kind, inherited),
            math.ceil(gb * 1024),
            launcher.timeout_min,
        )

    @property
    def cluster(self) -> str:
        return str(self.place.get("clusters") or "")

    def on(self, cluster: str) -> Self:
        return replace(self, place=self.place | {"clusters": cluster or False})

    @property
    def _users_memory_option(self) -> str:
        return next((k for k, v in self.place.items() if k.startswith("mem-per") and v), "")

    @property
    def more_memory(self) -> str:
        """The key that gives it more, with its present value."""
        if option := self._users_memory_option:
            return f"{self.launcher.key_of(option, self.kind)} from {self.place[option]}"
        if self.memory_option:
            return f"launcher.mem_gb from {self.megabytes / 1024:.3g}"
        return f"launcher.cpus from {self.launcher.cpus}, since this site sets the memory itself"

    @property
    def options(self) -> Options:
        launcher, memory = self.launcher, {}
        if self.memory_option and not self._users_memory_option:
            shares = 1 if self.memory_option == "mem" else launcher.cpus
            memory = {str(self.memory_option): f"{math.ceil(self.megabytes / shares)}M"}
        return {
            "nodes": 1,
            **{key: value for key, value in self.place.items() if value is not False},
            **memory,
            "cpus-per-task": launcher.cpus,
            "time": self.minutes,
            # B: sends it to the batch process, which `exec` makes Python itself.
            "signal": f"B:USR2@{min(_MOST_WARNING_SECONDS, 15 * self.minutes)}",
            "requeue": True,
        }

    def trial(self, tasks: int = 0) -> str | None:
        """What sbatch says if it would take the job, or an array of `tasks`. Nothing is queued."""
        options = self.options | ({"array": f"0-{tasks - 1}"} if tasks else {})
        flags = (f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items())
        with hiding_variables(self.place):
            answer = commands.call("sbatch", "--test-only", *flags, "--wrap=true")
        return None if answer.returncode else answer.stderr

    def is_allowed(self, tasks: int = 0) -> bool:
        return self.trial(tasks) is not None
