"""Overrides as one would type them, and the commands that they make up."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from rl_sweeps.core.records import grouped

Grid = dict[str, list[str]]
"""The values of each key, as text."""
_WORD = re.compile(r"(?!(null|true|false|inf|nan)$)[a-z_][\w./-]*", re.IGNORECASE | re.ASCII)


def typed(value: Any) -> str:
    """In Hydra's grammar."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(typed, value))}]"
    if isinstance(value, str):
        escaped = re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + (m[2] and "\\'"), value)
        return value if _WORD.fullmatch(value) else f"'{escaped}'"
    return "null" if value is None else repr(value).lower()


def grid_of(cells: Iterable[Mapping[str, str]]) -> Grid:
    found: dict[str, dict[str, None]] = {}
    for key, value in (item for keys in cells for item in keys.items()):
        found.setdefault(key, {})[value] = None
    return {key: list(values) for key, values in found.items()}


def _all_but(key: str, found: tuple[Grid, list[int]]) -> object:
    return key in found[0], sorted(item for item in found[0].items() if item[0] != key)


def joined(grids: Sequence[Grid]) -> list[tuple[Grid, list[int]]]:
    """Those that differ in one key alone become one. Each comes with the places that it covers."""
    found = [(grid, [place]) for place, grid in enumerate(grids)]
    for key in reversed(dict.fromkeys(key for grid in grids for key in grid)):
        alike = grouped(found, partial(_all_but, key))
        found = []
        for group in alike:
            values = list(dict.fromkeys(value for grid, _ in group for value in grid.get(key, ())))
            places = sorted(place for _, own in group for place in own)
            found.append((group[0][0] | ({key: values} if values else {}), places))
    return found


def command(grid: Grid) -> str:
    return shlex.join(["rl-sweeps", *(f"{key}={','.join(values)}" for key, values in grid.items())])
