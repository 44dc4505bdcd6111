"""Turns a command's overrides into one resolved configuration for each combination of their values.

Hydra composes each choice of group options once, which is slow. Values are then set on
copies, so a sweep's planning time hardly grows with its cells.
"""

import copy
import math
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import (
    ACCURACY,
    AGENT_GROUPS,
    BUDGET_KEYS,
    COMPONENT_GROUPS,
    PARTS,
    PRIMARY,
    SAMPLES,
    TARGET,
    TRIAL,
    top_key,
)
from rl_sweeps.core.position import Tie
from rl_sweeps.planning import hydra_launchers
from rl_sweeps.planning.config_files import ConfigFiles
from rl_sweeps.planning.overrides import MAX_CELLS, Override
from rl_sweeps.planning.ties import find_ties, resolved

_HYDRA_LAUNCHER = hydra_launchers.GROUP, hydra_launchers.PREFIX
_SWEEPABLE = {*COMPONENT_GROUPS, *BUDGET_KEYS, "experiment"}


@dataclass(frozen=True)
class Combination:
    config: dict[str, Any]
    choices: dict[str, Any]
    """The option taken in each config group."""
    overrides: dict[str, Override]
    """Those behind it, from the command and from the experiment's grid."""
    ties: dict[str, Tie]
    flattened: list[str]
    """The agent's parts that its file gave as mappings."""

    @property
    def groups(self) -> tuple[str, ...]:
        """Those of its components."""
        return (TRIAL,) if self.config.get(TRIAL) else AGENT_GROUPS

    @property
    def subject(self) -> str:
        """Such as 'agent=ucbvi on env=lock'."""
        return " on ".join(f"{group}={self.choices.get(group)}" for group in self.groups[:2])


def _by_key(overrides: Iterable[Override]) -> dict[str, Override]:
    """A later override of a key replaces an earlier one, and takes its own place in the order."""
    found: dict[str, Override] = {}
    for override in overrides:
        found.pop(override.key, None)
        found[override.key] = override
    return found


def _refuse_unsupported(override: Override) -> None:
    if override.key.startswith(("hydra/sweeper", "hydra.sweeper")):
        raise InputError(f"{override.text} is not supported. {hydra_launchers.NO_SWEEPER}")
    if override.key.startswith(("hydra.", "hydra/")):
        raise InputError(f"{override.text} is not supported: a sweep's folder is set with out=DIR")
    if override.key == "seed" or (override.key == "seeds" and str(override.values[0]).isdigit()):
        seeds = sorted(value for value in override.values if isinstance(value, int)) or [0]
        count = seeds[0] if override.key == "seeds" and len(seeds) == 1 else len(seeds)
        first = f" seeds.first={seeds[0]}" if seeds[0] and count == len(seeds) else ""
        raise InputError(
            f"{override.text} is not valid: every cell runs a range of seeds, so write "
            f"seeds.count={count}{first}"
        )
    if len(override.values) > 1 and top_key(override.key) not in _SWEEPABLE:
        hint = " A list goes in brackets, and text with a comma in quotes"
        raise InputError(
            f"{override.text} is not valid: {override.key} takes one value a sweep.{hint}"
        )


class Composer:
    def __init__(self, config_dir: Path | None = None) -> None:
        self.files = ConfigFiles(config_dir)
        own = [config_dir.resolve(), config_dir.resolve().parent] if config_dir else []
        self.import_paths = list(dict.fromkeys(map(str, [Path.cwd(), *own])))
        self.groups = {*COMPONENT_GROUPS, "seeds", "launcher", "wandb", "experiment", PRIMARY}

    def read(self, overrides: Iterable[str | Override]) -> list[Override]:
        """Those of Hydra's launcher become our own."""
        given = [self.files.parse(one) if isinstance(one, str) else one for one in overrides]
        given = [one for one in given if one.key != "hydra.mode"]  # Every command is a sweep.
        theirs = [one for one in given if one.key.startswith(_HYDRA_LAUNCHER)]
        if not theirs:
            return given
        for one in (one for one in theirs if len(one.values) > 1):
            raise InputError(f"{one.text} is not valid: {one.key} takes one value a sweep")
        choosing = PRIMARY, "experiment", hydra_launchers.GROUP
        composed = self.files.composed(
            {one.key: one.values[0] for one in given if one.key in choosing}
        )
        config = {"hydra": {"launcher": copy.deepcopy(composed.hydra_launcher)}}
        for one in (one for one in theirs if one.key not in choosing):
            assign(config, one.key, one.values[0])
        own = hydra_launchers.as_own(config["hydra"]["launcher"])
        own = own or [Override("launcher", ("local",), "launcher=local")]
        return [*own, *(one for one in given if one not in theirs)]

    def _grids(self, command: dict[str, Override]) -> Iterator[dict[str, Override]]:
        """Each experiment's grids, in which the command's overrides replace the file's."""
        experiments = command["experiment"].values if "experiment" in command else [None]
        for experiment in experiments:
            primary = {PRIMARY: command[PRIMARY].values[0]} if PRIMARY in command else {}
            chosen = {"experiment": experiment} if experiment else {}
            composed, usual = self.files.composed(primary | chosen), self.files.composed(primary)
            launcher = (
                [] if "launcher" in command else hydra_launchers.as_own(composed.hydra_launcher)
            )
            if experiment and replace(composed, choices={}) == replace(usual, choices={}):
                raise InputError(f"experiment={experiment} sets nothing: give its file some grids")
            for own in composed.grids:
                grid = _by_key([*launcher, *own, *self.read(composed.params)])
                if command.keys() & {SAMPLES, ACCURACY}:
                    grid = {
                        k: override for k, override in grid.items() if k not in (SAMPLES, ACCURACY)
                    }
                if "seeds" in command:
                    grid.pop("seeds.count", None)
                grid |= command
                if experiment:
                    grid["experiment"] = Override("experiment", (experiment,), "")
                elif "experiment" in grid:
                    del grid["experiment"]
                for key in grid.keys() & {"x", "worst", "best"}:  # Their commas list keys.
                    if len(grid[key].values) > 1:
                        grid[key] = Override(key, (list(grid[key].values),), grid[key].text)
                yield grid

    def combinations(self, overrides: Sequence[str | Override]) -> list[Combination]:
        grids = list(self._grids(_by_key(self.read(overrides))))
        for grid in grids:
            for override in grid.values():
                _refuse_unsupported(override)
        if (
            sum(math.prod(len(override.values) for override in grid.values()) for grid in grids)
            > MAX_CELLS
        ):
            raise InputError(f"this sweep has more cells than the limit of {MAX_CELLS:,}: split it")
        return [
            self._combination(dict(zip(grid, values, strict=True)), grid)
            for grid in grids
            for values in product(*(override.values for override in grid.values()))
        ]

    def _names_a_class(self, group: str, option: Any) -> bool:
        is_dotted = group in COMPONENT_GROUPS and "." in str(option)
        return is_dotted and option not in self.files.options(group)

    def _combination(self, values: dict[str, Any], grid: dict[str, Override]) -> Combination:
        values, grid = _spelt_out(values, grid)
        options = {key: value for key, value in values.items() if key in self.groups}
        options = {key: value for key, value in options.items() if key != TRIAL or value}
        classes = {key: path for key, path in options.items() if self._names_a_class(key, path)}
        composed = self.files.composed({k: v for k, v in options.items() if k not in classes})
        config = pickle.loads(composed.pickled) | {k: {TARGET: path} for k, path in classes.items()}
        choices = composed.choices | {k: path.rpartition(".")[2] for k, path in classes.items()}
        flattened = _flatten_parts(config["agent"], values)
        for key, value in values.items():
            if key not in self.groups:
                assign(config, key, value)
        if config.get(TRIAL):
            _refuse_agent_keys(config[TRIAL], grid)
        ties = {}
        if "${" in repr(config):
            ties = find_ties(config)
            config |= resolved(config, ties)
        return Combination(config, choices, grid, ties, flattened)


def _refuse_agent_keys(trial: Any, grid: dict[str, Override]) -> None:
    if not (isinstance(trial, dict) and TARGET in trial):
        raise InputError("the keys of a trial need its class: add trial=my_file.MyTrial")
    for key, override in grid.items():
        if top_key(key) in AGENT_GROUPS:
            raise InputError(f"{override.text} is not valid: a trial has no {top_key(key)}")


def _spelt_out(
    values: dict[str, Any], grid: dict[str, Override]
) -> tuple[dict[str, Any], dict[str, Override]]:
    """Turns agent={_target_:ucbvi,bonus:2} into agent=ucbvi agent.bonus=2, and a part likewise."""
    for key in (*COMPONENT_GROUPS, *(f"agent.{part}" for part in PARTS)):
        if isinstance(given := values.get(key), dict) and TARGET in given:
            inner = {f"{key}.{name}": value for name, value in given.items() if name != TARGET}
            values = inner | values | {key: given[TARGET]}
            grid = {name: Override(name, (v,), f"{name}={v}") for name, v in inner.items()} | grid
    return values, grid


def _flatten_parts(agent: dict[str, Any], values: dict[str, Any]) -> list[str]:
    """A part's settings become dotted keys. They go if the command names another part."""
    mappings = [p for p in PARTS if isinstance(agent.get(p), dict) and TARGET in agent[p]]
    for part in mappings:
        agent |= {f"{part}.{key}": value for key, value in agent[part].items() if key != TARGET}
        agent[part] = agent[part][TARGET]
    for part in PARTS:
        if values.get(f"agent.{part}", agent.get(part)) != agent.get(part):
            for key in [key for key in agent if str(key).startswith(f"{part}.")]:
                del agent[key]
    return mappings


def assign(config: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key. Whether the key exists is for the settings classes to say."""
    *parents, name = key.split(".")
    is_parts = parents[:1] == ["agent"] and parents[1:2] in ([part] for part in PARTS)
    if is_parts and not isinstance(config["agent"].get(parents[1]), dict):
        *parents, name = key.split(".", 1)
    for parent in parents:
        if config.get(parent) is None:
            config[parent] = {}
        if not isinstance(config[parent], dict):
            raise InputError(f"unknown key '{key}': {parent} is a value and has no keys")
        config = config[parent]
    if isinstance(value, dict) and isinstance(config.get(name), dict):
        value = config[name] | value
    config[name] = copy.deepcopy(value)
