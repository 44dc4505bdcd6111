"""Asks a user's code for its own measures, and checks what it gives."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import BUDGET_KEYS, is_setting
from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.core.records import SOURCES, SUBJECTS
from rl_sweeps.core.runs import RUN_COLUMNS

_TAKEN = {*SUBJECTS, *RUN_COLUMNS, *SOURCES, "experiment", "architecture"}


class NotBySeed(Exception):
    """An agent gave one number for a batch of seeds, so each has to play by itself."""


@cache
def _parameters(function: Any) -> Collection[str]:
    return inspect.signature(function).parameters


def call(method: Callable[..., Any], *given: Any, **offers: Any) -> Any:
    """The method gets those of the `offers` that it has an argument for."""
    named = _parameters(getattr(method, "__func__", method))
    return method(*given, **{name: value for name, value in offers.items() if name in named})


def _arrays(returned: Any, who: str, taken: Collection[str]) -> dict[str, Floats]:
    if not isinstance(returned, Mapping):
        raise InputError(f"{who} returned {returned!r:.60}, and not a mapping like {{'loss': 0.1}}")
    found = {}
    for name, value in returned.items():
        if not (isinstance(name, str) and name.isprintable() and name and name == name.strip()):
            raise InputError(f"{who} returned a measure called {name!r}: name it with plain text")
        if name in _TAKEN or name in taken or is_setting(name):
            raise InputError(f"{who} returned '{name}', which names another column: rename it")
        # A tensor may be on a GPU, or be part of a graph.
        plain = np.asarray(value.tolist() if hasattr(value, "tolist") else value)
        if plain.dtype.kind not in "biuf":
            raise InputError(f"{who} returned {value!r:.60} for '{name}': it must be a number")
        found[name] = plain.astype(float).ravel()
    return found


def as_numbers(returned: Any, who: str, taken: Collection[str] = ()) -> dict[str, float]:
    arrays = _arrays(returned, who, taken)
    for name, values in arrays.items():
        if len(values) != 1:
            raise InputError(f"{who} returned {len(values)} numbers for '{name}' of one seed")
    return {name: float(values[0]) for name, values in arrays.items()}


def agents_measures(
    agent: Any, player: Any, task: Any, seeds: int, **offers: Any
) -> list[dict[str, float]]:
    """One mapping for each seed of a batch, from the copy of `agent` that has played."""
    if not agent.has_own_measures:
        return [{} for _ in range(seeds)]
    offers["task"] = task
    if stray := list(_parameters(type(player).measures))[1:] - offers.keys():
        raise InputError(f"measures() takes '{min(stray)}'. It may take: {', '.join(offers)}")
    returned = call(player.measures, **offers)
    taken = {*PACKAGED_MEASURES, *BUDGET_KEYS, *agent.outline(task).schedule}
    if seeds == 1:
        return [as_numbers(returned, "measures()", taken)]
    arrays = _arrays(returned, "measures()", taken)
    if any(len(values) != seeds for values in arrays.values()):
        raise NotBySeed
    return [{name: float(values[seed]) for name, values in arrays.items()} for seed in range(seeds)]
