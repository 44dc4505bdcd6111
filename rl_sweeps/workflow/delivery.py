"""Changes where and how a stored plan runs, never what it computes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import top_key
from rl_sweeps.planning.compose import Composer
from rl_sweeps.planning.config import Root
from rl_sweeps.planning.gpus import placement
from rl_sweeps.planning.slurm_settings import parse_launcher
from rl_sweeps.store.plan import Plan, Wandb

_KEYS = ("launcher", "device", "wandb", "checkpoint_minutes")


def _with_value(values: Any, path: Sequence[str], value: Any) -> Any:
    known = values if isinstance(values, dict) else {}
    if path:
        return known | {path[0]: _with_value(known.get(path[0]), path[1:], value)}
    return known | value if isinstance(value, dict) else value


@dataclass(frozen=True)
class Delivery:
    root: Root
    """The overrides on top of the packaged defaults."""
    keys: list[str]

    @classmethod
    def parse(cls, overrides: Sequence[str], config_dir: Path | None) -> Self:
        composer = Composer(config_dir)
        for one in (given := composer.read(overrides)):
            if top_key(one.key) not in _KEYS:
                raise InputError(
                    f"{one.text} is not valid: resume takes only the keys of {', '.join(_KEYS)}. "
                    "To change what is computed, give the sweep's command again"
                )
        (combination,) = composer.combinations(given)
        return cls(Root.parse(combination.config), [one.key for one in given])

    def _group(self, name: str, stored: dict[str, Any]) -> dict[str, Any]:
        """An option replaces the stored group, and a dotted key only its own value."""
        given: dict[str, Any] = getattr(self.root, name)
        if name in self.keys:
            return given
        for path in (key.split(".")[1:] for key in self.keys if top_key(key) == name):
            value: Any = given
            for part in path:
                value = value.get(part) if isinstance(value, dict) else None
            stored = _with_value(stored, path, value)
        return stored

    def _device(self, stored: str) -> str | None:
        """A sweep that had GPUs goes on without them where there are none."""
        if {"device", "launcher.gpus"} & {*self.keys}:
            return self.root.device
        return "auto" if stored == "cuda" else stored

    def applied_to(self, plan: Plan) -> Plan:
        launcher = parse_launcher(self._group("launcher", plan.launcher))
        can_use_gpu = any(cell.packing.can_use_gpu for cell in plan.cells)
        placed = placement(self._device(plan.device), launcher, can_use_gpu)
        changes = {
            "launcher": placed.launcher.model_dump(),
            "device": placed.device,
            "wandb": Wandb.parse(self._group("wandb", plan.wandb.model_dump()), "wandb"),
        }
        if "checkpoint_minutes" in self.keys:
            changes["checkpoint_minutes"] = self.root.checkpoint_minutes
        return plan.but(**changes)
