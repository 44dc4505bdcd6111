"""Worst and best cases: which member of a point is chosen, and whether the grid was wide enough.

Together they are a minimax: the best value is the one whose worst case is smallest. The choice is
made on all seeds and then held fixed in the jackknife. A maximum of noisy means is a little high,
but by about the same factor at each point, which leaves the slope alone.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.position import Choice, Position
from rl_sweeps.core.records import grouped
from rl_sweeps.stats.remedies import remedied


class Edge(NamedTuple):
    key: str
    value: float
    beyond: float
    """The next value that a wider grid would have."""


def _numbers(members: Sequence[Position], key: str) -> list[float]:
    values = (member.labels[key] for member in members)
    return sorted({v for v in values if isinstance(v, int | float) and not isinstance(v, bool)})


def _beyond(value: float, inner: float, choice: Choice) -> float:
    """One more step like the last, within the setting's limits."""
    beyond = value * value / inner if value * inner > 0 else 2 * value - inner
    for limit, side in ((choice.lowest, -1), (choice.highest, 1)):
        if limit is not None and side * (beyond - limit) >= 0:
            beyond = limit if limit in choice.attained else (value + limit) / 2
    if choice.whole:
        return math.ceil(beyond) if beyond > value else math.floor(beyond)
    return beyond if math.frexp(beyond)[0] in (0.5, -0.5) else float(f"{beyond:.4g}")


def edges(chosen: Position, members: Sequence[Position]) -> Iterator[Edge]:
    """A grid of both signs is two grids, since it leaves out what lies around zero."""
    for key, choice in chosen.over.items():
        grid, value = _numbers(members, key) if choice.ordered else [], chosen.labels[key]
        if not isinstance(value, int | float) or value not in grid or value in choice.attained:
            continue
        if 0 not in grid and len(own := [v for v in grid if v * value > 0]) > 1:
            grid = own
        if len(grid) > 1 and value in (grid[0], grid[-1]):
            yield Edge(
                key, value, _beyond(value, grid[1] if value == grid[0] else grid[-2], choice)
            )


def choose(members: Sequence[Position], values: Floats) -> int:
    """A tie goes to a member within the grid. A value that is missing counts as the largest."""
    tuned, known = members[0].chosen("best"), np.nan_to_num(values, nan=np.inf)

    def pick(indexes: Sequence[int], sign: int) -> int:
        extreme = max(sign * known[index] for index in indexes)
        tied = [index for index in indexes if sign * known[index] == extreme]
        return min(tied, key=lambda index: len(tied) > 1 and any(edges(members[index], members)))

    rows = grouped(range(len(members)), lambda index: [members[index].labels[k] for k in tuned])
    return pick([pick(row, 1) for row in rows], -1)


def to_peak(chosen: Position, members: Sequence[Position], values: Sequence[float]) -> float:
    """By a parabola through the worst member and its two neighbours, on log scales."""
    key, *others = chosen.over
    at = chosen.labels[key]
    if others or chosen.over[key].how != "worst" or at not in _numbers(members, key):
        return 1.0
    known = {member.labels[key]: value for member, value in zip(members, values, strict=True)}
    grid = [v for v in _numbers(members, key) if v * at > 0 and known[v] > 0]
    if at not in grid[1:-1]:
        return 1.0
    near = grid[grid.index(at) - 1 :][:3]
    logs = np.log([known[v] / known[at] for v in near])
    if not (np.isfinite(logs).all() and logs.max() == 0 > logs.min()):
        return 1.0
    curve, tilt, _ = np.polyfit(np.log(np.divide(near, at)), logs, 2)
    return math.exp(-(tilt**2) / (4 * curve))


def cross_fitted(members: Sequence[Position], by_seed: Floats) -> float:
    """The level when half the seeds choose and the others measure. For a worst case it errs low."""
    if len(by_seed) < 2:
        return math.nan
    even, odd = by_seed[::2].mean(axis=0), by_seed[1::2].mean(axis=0)
    return float(even[choose(members, odd)] + odd[choose(members, even)]) / 2


def edge_flaw(found: Sequence[Edge], members: Sequence[Position], where: str) -> str:
    """`found` are edges of one key's grid, and `where` says at which points."""
    key = found[0].key
    how = members[0].over[key].how
    wider = sorted({*_numbers(members, key), *(edge.beyond for edge in found)})
    keys = members[0].chosen(how)
    cure = {key: ",".join(map(repr, wider)), how: f"[{','.join(keys)}]" if keys[1:] else key}
    return remedied(f"the {how} {key} lies on the grid's edge{where}", "widen", cure)
