"""Builds components from their config groups, and a trial from those."""

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from rl_sweeps.agents.online.architecture import Architecture
from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import OWN_TRIAL_HINT, InputError
from rl_sweeps.core.keys import COMPONENT_GROUPS, PARTS, TARGET, TRIAL
from rl_sweeps.core.naming import load
from rl_sweeps.core.settings import Component
from rl_sweeps.envs.interface import Env
from rl_sweeps.planning.identity.user_code import PACKAGE, UserCode, top_package
from rl_sweeps.trials.base import BaseTrial
from rl_sweeps.trials.kinds import kind_of, subjects

_BASES: dict[str, type[Component]] = {"env": Env, "architecture": Architecture}
_BASE_NAMES = {"agent": "SimpleAgent, TableAgent, OnlineAgent or OracleAgent", TRIAL: "Trial"}


@cache
def packaged_files(group: str) -> dict[str, Path]:
    folder = Path(str(resources.files("rl_sweeps.conf")), group)
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}


@cache
def packaged_options(group: str) -> dict[str, str]:
    """By target. Of several options for one class, the last."""
    files = packaged_files(group).items()
    return {yaml.safe_load(file.read_bytes())[TARGET]: name for name, file in files}


@cache
def packaged_targets(group: str) -> dict[str, str]:
    """By the name of the class, which stays when its module moves."""
    return {target.rpartition(".")[2]: target for target in packaged_options(group)}


def settings_class(group: str, config: Mapping[str, Any]) -> type[Component]:
    target = config.get(TARGET)
    if not isinstance(target, str) or "." not in target.strip("."):
        raise InputError(f"{group}.{TARGET} must name a class, as in my_file.MyClass")
    module, _, name = target.rpartition(".")
    packaged = top_package(module) == PACKAGE and packaged_targets(group).get(name)
    found = load(target, f"{group}.{TARGET}", f". Did you mean {packaged}?" if packaged else "")
    hint = "" if group == TRIAL else f". {OWN_TRIAL_HINT}"
    if not (isinstance(found, type) and issubclass(found, _BASES.get(group) or subjects(group))):
        bases = _BASE_NAMES.get(group) or _BASES[group].__name__
        raise InputError(f"{group}.{TARGET}={target} must be a subclass of {bases}{hint}")
    if missing := sorted(found.__abstractmethods__):
        raise InputError(f"{group}.{TARGET}={target} must define {', '.join(missing)}")
    return found


@cache
def packaged_class(group: str, stored_target: str) -> type[Component] | None:
    """The one that a plan of any release means, wherever it lies today."""
    target = packaged_targets(group).get(stored_target.rpartition(".")[2])
    is_ours = target and top_package(stored_target) == PACKAGE
    return settings_class(group, {TARGET: target}) if is_ours else None


def with_added_settings(cell: Cell) -> Cell:
    """A key that a packaged class has gained since had the value that acts as before."""
    spec = cell.recipe.spec
    missing = {
        group: kind.added_settings | spec[group]
        for group in cell.recipe.options
        if (kind := packaged_class(group, spec[group][TARGET]))
        and kind.added_settings.keys() - spec[group].keys()
    }
    return cell.but(recipe=cell.recipe.but(spec=spec | missing)) if missing else cell


class Builder:
    """Equal configs give one object, so cells share whatever it has worked out."""

    def __init__(self, code: UserCode) -> None:
        self.code = code
        self._built = lru_cache(maxsize=32)(self._build)
        self._keys: dict[str, list[str]] = {}

    def settings_class(self, group: str, config: Mapping[str, Any]) -> type[Component]:
        self.code.own_packages.add(top_package(str(config.get(TARGET))))
        return settings_class(group, config)

    def stored_class(self, group: str, config: Mapping[str, Any]) -> type[Component]:
        return packaged_class(group, config[TARGET]) or self.settings_class(group, config)

    def keys(self, group: str, config: Mapping[str, Any]) -> list[str]:
        """Those that it takes, which depend on nothing but its class and its parts."""
        own = {k: v for k, v in config.items() if k == TARGET or k.partition(".")[0] in PARTS}
        if (text := repr((group, own))) not in self._keys:
            self._keys[text] = list(self.settings_class(group, own).key_defaults(own))
        return self._keys[text]

    def _build(self, group: str, text: str, stored: bool) -> Any:
        config = json.loads(text)
        kind = (self.stored_class if stored else self.settings_class)(group, config)
        del config[TARGET]
        return kind.parse(kind.added_settings | config if stored else config, group)

    def build(self, group: str, config: Mapping[str, Any], stored: bool = False) -> Any:
        """A `stored` config may be of an earlier release."""
        return self._built(group, json.dumps(config), stored)

    def trial(self, spec: Mapping[str, Any]) -> BaseTrial:
        groups = (group for group in COMPONENT_GROUPS if group in spec)
        parts = {group: self.build(group, spec[group], stored=True) for group in groups}
        return kind_of(parts).stored(parts, spec)
