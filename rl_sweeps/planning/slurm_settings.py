"""The keys of `launcher=slurm`, and the sbatch options that they stand for."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.settings import Count, Integer, NonNegative, Positive, Settings
from rl_sweeps.planning.config import LocalLauncher

Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Options = dict[str, bool | int | float | str]
"""Long sbatch options. True is a flag, and False an option that the job must not get."""
Kind = Literal["cpu", "gpu", "collector"]

SET_BY_SWEEP = {"array", "chdir", "dependency", "error", "job-name", "no-requeue", "output"}
SET_BY_SWEEP |= {"open-mode", "requeue", "signal", "wait", "wrap"}
_OWN_KEYS = {"time": "launcher.timeout_min", "mem": "launcher.mem_gb", "test-only": "dry_run"}
_OWN_KEYS |= {"cpus-per-task": "launcher.cpus"}
_EXTRAS: dict[Kind, tuple[str, ...]] = {
    "gpu": ("gpu_extra",),
    "cpu": ("cpu_extra",),
    "collector": ("cpu_extra", "collector_extra"),
}
_CHOICES_OF_NODE = ("constraint", "nodelist", "prefer")
# They change only what sbatch prints, which the sweep reads itself.
_PRINTING = ("parsable", "quiet")
_UNQUOTABLE = re.compile(r"[\x00-\x1f\x7f\\]")


def check_quotable(what: str, text: object) -> None:
    """A line break would end an #SBATCH line, and sbatch drops backslashes even within quotes."""
    if _UNQUOTABLE.search(str(text)):
        raise InputError(f"{what}={text!r} cannot go to sbatch: it has a line break or a backslash")


def _names_gpus(options: Options) -> bool:
    asked = (f"{k}={v}" for k, v in options.items() if k.startswith(("gres", "gpus")) and v)
    return any("gpu" in option for option in asked)


def _resources(options: Options) -> list[str]:
    return list(filter(None, str(options.get("gres") or "").split(",")))


def _without_gpus(options: Options) -> Options:
    kept = {k: v for k, v in options.items() if "gpu" not in k and not k.startswith("gres")}
    others = ",".join(one for one in _resources(options) if "gpu" not in one)
    return kept | {"gres": others} if others else kept


class SlurmLauncher(Settings):
    name: Literal["slurm"] = "slurm"
    partition: Name | None = None
    cpu_partition: Name | None = None
    account: Name | None = None
    qos: Name | None = None
    gpus: Annotated[Integer, Field(ge=0, le=1)] | None = None
    cpus: Count = 1
    mem_gb: Positive | None = None
    timeout_min: Count = 120
    max_requeues: Annotated[Integer, Field(ge=0)] = 20
    parallelism: Count = 256
    max_queued: Annotated[Integer, Field(ge=3)] | None = None
    pack_min: NonNegative = 5
    setup: list[str] | str = Field(default_factory=list)
    python: Name | None = None
    extra: Options = Field(default_factory=dict)
    gpu_extra: Options = Field(default_factory=dict)
    cpu_extra: Options = Field(default_factory=dict)
    collector_extra: Options = Field(default_factory=dict)
    wait: bool = False

    @model_validator(mode="after")
    def _stays_text(self) -> Self:
        for key in ("partition", "cpu_partition", "account", "qos"):
            check_quotable(f"launcher.{key}", getattr(self, key))
        for group in ("extra", "gpu_extra", "cpu_extra", "collector_extra"):
            for key, value in self._given(group).items():
                if not re.fullmatch(r"[a-z][a-z0-9-]+", key):
                    raise InputError(
                        f"launcher.{group} has {key!r}, which is no long sbatch option"
                    )
                if key in SET_BY_SWEEP or key in _OWN_KEYS:
                    hint = f"set {_OWN_KEYS[key]}" if key in _OWN_KEYS else "the sweep sets it"
                    raise InputError(f"launcher.{group}.{key} is not valid: {hint}")
                if key == "clusters" and group != "extra":
                    raise InputError(
                        f"launcher.{group}.clusters is not valid: a job cannot wait for one on "
                        "another cluster. Set launcher.extra.clusters"
                    )
                check_quotable(f"launcher.{group}.{key}", value)
        return self

    def _given(self, *groups: str) -> Options:
        pairs = (pair for group in groups for pair in getattr(self, group).items())
        dashed = {key.replace("_", "-"): value for key, value in pairs if key not in _PRINTING}
        # sbatch takes --cluster for --clusters, and sites' manuals often write it so.
        return {"clusters" if key == "cluster" else key: value for key, value in dashed.items()}

    @property
    def extra_names_gpus(self) -> bool:
        return _names_gpus(self._given("extra", "gpu_extra"))

    def key_of(self, option: str, kind: Kind) -> str:
        """The key that gives `option` to this kind of job."""
        group = next(g for g in [*reversed(_EXTRAS[kind]), "extra"] if option in self._given(g))
        name = next(key for key in getattr(self, group) if key.replace("_", "-") == option)
        return f"launcher.{group}.{name}"

    def options(self, kind: Kind, inherited: Options) -> Options:
        """Where a job goes. `inherited`, from the shell, fills in what the keys leave open."""
        keys = {k: v for k in ("partition", "account", "qos") if (v := getattr(self, k))}
        own = self._given(*_EXTRAS[kind])
        if self.extra_names_gpus:
            inherited = _without_gpus(inherited)
        options = inherited | keys | self._given("extra")
        if kind != "gpu":
            options = _without_gpus(options)
            partition = own.get("partition", self.cpu_partition)
            if partition and partition != options.get("partition"):  # It has other nodes.
                options = {k: v for k, v in options.items() if k not in _CHOICES_OF_NODE}
                options["partition"] = partition
        options |= own
        if kind == "gpu" and not _names_gpus(options):
            options["gres"] = ",".join([*_resources(options), "gpu:1"])
        return options


def parse_launcher(values: Mapping[str, Any]) -> Settings:
    kinds: dict[str, type[Settings]] = {"local": LocalLauncher, "slurm": SlurmLauncher}
    if (name := values.get("name")) not in kinds:
        raise unknown("launcher.name", str(name), kinds)
    (other,) = kinds.keys() - {name}
    for key in (key for key in kinds[other].model_fields if key not in kinds[name].model_fields):
        if key in values:
            raise InputError(f"launcher.{key} is no key of launcher={name}: add launcher={other}")
    return kinds[name].parse(values, "launcher")
