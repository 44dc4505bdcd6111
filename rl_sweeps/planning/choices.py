"""The keys that `worst`, `best` and `x` name."""

from collections.abc import Sequence
from typing import Literal

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import BUDGET_KEYS, is_setting
from rl_sweeps.core.position import Choice
from rl_sweeps.planning.compose import Combination
from rl_sweeps.planning.config import Root
from rl_sweeps.stats.slopes import MIN_POINTS
from rl_sweeps.trials.base import BaseTrial, is_positive

How = Literal["worst", "best"]


def listed(keys: list[str] | str | None) -> list[str]:
    return [keys] if isinstance(keys, str) else keys or []


def _named(root: Root) -> dict[str, How]:
    named: dict[str, How] = dict.fromkeys(listed(root.worst), "worst")
    for key in listed(root.best):
        if named.setdefault(key, "best") != "best":
            raise InputError(f"{key} is under both worst and best: choose one")
    for key, how in named.items():
        if not is_setting(key):
            raise InputError(
                f"{how}={key} is not valid: it takes a key of the agent, env, architecture or "
                "trial, such as worst=env.gap or best=agent.bonus"
            )
    return named


def choices(given: Combination, root: Root, trial: BaseTrial) -> dict[str, Choice]:
    """Those that apply to a trial. A family's own keys take the worst unless told otherwise."""
    family = trial.family_keys()
    hows: dict[str, How] = dict.fromkeys(family, "worst")
    for key, how in _named(root).items():
        if key in family or (key in given.overrides and len(given.overrides[key].values) > 1):
            hows[key] = how
    found = {}
    for key, how in hows.items():
        group, name = key.split(".", 1)
        part, ignored = trial.parts().get(group), group == "env" and name in trial.ignored_env_keys
        if part is not None and name in (values := part.keys_in_use()) and not ignored:
            limits = part.key_limits(name) if (ordered := name != "instance") else {}
            found[key] = Choice(
                how=how,
                ordered=ordered,
                whole=type(values[name]) is int,
                lowest=limits.get(">=", limits.get(">")),
                highest=limits.get("<=", limits.get("<")),
                attained=tuple(limit for symbol, limit in limits.items() if "=" in symbol),
            )
    return found


def _check_x(key: str, cells: Sequence[Cell]) -> None:
    own = [cell for cell in cells if key in cell.position.along]
    values = {cell.recipe.settings[key] for cell in own} - {None}
    if not is_setting(key):
        like = [name for cell in cells for name in cell.position.labels if name.endswith(f".{key}")]
        problem = f"it takes a swept key, such as {[*like, 'env.gap or trial.n'][0]}"
    elif any(key in cell.position.over for cell in own):
        problem = "worst or best chooses among its values. Sweep it without those"
    elif ties := [cell.position.ties[key] for cell in own if key in cell.position.ties]:
        problem = f"it follows {ties[0].on[0]}. Sweep {key}, and tie the other key to it"
    elif wrong := [value for value in values if not is_positive(value)]:
        problem = f"a slope is taken on a log scale, and {wrong[0]} is no positive number"
    elif len(values) < MIN_POINTS:
        problem = f"a slope needs {MIN_POINTS} values or more. Sweep it, as in {key}=1,2,4"
    else:
        return
    raise InputError(f"x={key} is not valid: {problem}")


def check_named_keys(roots: Sequence[Root], cells: Sequence[Cell]) -> None:
    named = {(key, how): None for root in roots for key, how in _named(root).items()}
    used = {key for cell in cells for key in cell.position.over}
    for key, how in named:
        if key not in used:
            raise InputError(
                f"{how}={key} needs values to choose from: sweep it, as in {key}=1,2,4"
            )
    for key in dict.fromkeys(key for root in roots for key in listed(root.x)):
        if key not in BUDGET_KEYS or not any(key in cell.recipe.spec for cell in cells):
            _check_x(key, cells)
