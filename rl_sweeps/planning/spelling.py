"""Spells a cell out as overrides, so that it can be run with none of the user's config files."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from omegaconf import OmegaConf

from rl_sweeps.core.commands import typed
from rl_sweeps.core.keys import BUDGET_KEYS, EPISODES, SAMPLES, TARGET
from rl_sweeps.core.settings import UNSET
from rl_sweeps.planning.components import packaged_files, packaged_options
from rl_sweeps.planning.compose import Combination
from rl_sweeps.stats.advice import listed
from rl_sweeps.trials.base import BaseTrial


@cache
def _packaged(group: str, option: str) -> Any:
    file = packaged_files(group).get(option)
    return OmegaConf.to_container(OmegaConf.load(file)) if file else {}


def _option(given: Combination, group: str) -> str:
    """A packaged one, or else the path of its class."""
    target, chosen = given.config[group][TARGET], given.choices[group]
    if _packaged(group, chosen).get(TARGET) == target:
        return str(chosen)
    return packaged_options(group).get(target, target)


def _values(given: Combination, trial: BaseTrial) -> Iterator[tuple[str, Any, Any]]:
    """Each key that the cell uses, with its value and its default."""
    config, usual = given.config, _packaged("", "config")
    for group in trial.parts():
        option = _option(given, group)
        yield group, option, "theory" if group == "architecture" else UNSET
        own = (key for key in config[group] if key in trial.spec[group] and key != TARGET)
        defaults = _packaged(group, option)
        yield from ((f"{group}.{k}", config[group][k], defaults.get(k, UNSET)) for k in own)
    budgets = [key for key in BUDGET_KEYS if key in trial.spec and config[key] is not None]
    yield from ((key, config[key], UNSET) for key in budgets)
    yield from (
        (f"seeds.{k}", v, _packaged("seeds", "few").get(k)) for k, v in config["seeds"].items()
    )
    if "accuracy" in budgets:
        yield from ((f"ladder.{k}", v, usual["ladder"][k]) for k, v in config["ladder"].items())
    for key in ("x", "worst", "best"):
        named = [config[key]] if isinstance(config.get(key), str) else config.get(key) or []
        own_keys = [one for one in named if one in trial.settings]
        yield key, own_keys[0] if len(own_keys) == 1 else own_keys, []
    yield "quantile", config["quantile"], None


def spelt_out(given: Combination, trial: BaseTrial) -> dict[str, str]:
    found = {}
    for key, value, default in _values(given, trial):
        tie = given.ties.get(key)
        is_swept = key in given.overrides and len(given.overrides[key].values) > 1
        if (tie.expression if tie else value) == default and not is_swept:
            continue
        if tie:
            found[key] = tie.expression if isinstance(value, dict | list) else typed(tie.expression)
        else:
            found[key] = listed([float(value)]) if key in (EPISODES, SAMPLES) else typed(value)
    return found
