"""Sorts configurations into lines: the series of a sweep, before any run is read.

One rule serves every scale. A line is the points that differ in a single key, and in whatever is
tied to it. A point is one configuration, or all the rungs of a ladder, or all the members that a
worst or best case is chosen from.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Generic, Protocol, TypeVar

from rl_sweeps.core.keys import ACCURACY, BUDGET_KEYS
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import OVER, Label, Labels, grouped
from rl_sweeps.stats.slopes import MIN_POINTS


class Placed(Protocol):
    """A cell of a plan, or a block of the judge's table."""

    @property
    def position(self) -> Position: ...


Item = TypeVar("Item", bound=Placed)
Other = TypeVar("Other", bound=Placed)


def _without(values: Labels, at: Position, keys: Collection[str], blank: Label = None) -> Labels:
    """`keys` lose their values, and a setting that is tied to one shows its expression."""
    tied = {k: tie.expression for k, tie in at.ties.items() if not {*tie.on}.isdisjoint(keys)}
    changed = tied | dict.fromkeys(keys, blank)
    return {key: changed.get(key, value) for key, value in values.items()}


def chosen_over(at: Position) -> str:
    """Such as 'best agent.bonus, worst env.gap'."""
    chosen = ((how, at.chosen(how)) for how in ("best", "worst"))
    return ", ".join(f"{how} {' and '.join(keys)}" for how, keys in chosen if keys)


@dataclass(frozen=True)
class Line(Generic[Item]):
    key: str
    """The setting that its points differ in."""
    points: list[list[Item]]
    """By increasing x."""
    across: tuple[str, ...] = ()
    """In a joint fit, the grid's other keys. Each point then holds all their values."""

    @cached_property
    def items(self) -> list[Item]:
        return [item for point in self.points for item in point]

    @property
    def first(self) -> Position:
        return self.points[0][0].position

    @property
    def x(self) -> str:
        return self.first.axes.get(self.key, "")

    @property
    def is_single(self) -> bool:
        return len(self.points) == 1

    def shared(self, values: Callable[[Item], Labels], blank: Label = None) -> Labels:
        """The values that hold along the whole line. The others are `blank`."""
        varied = [*self.across, *self.first.over]
        if not (self.is_single and self.key == ACCURACY):
            varied.append(self.key)
        first, *others = (_without(values(i), i.position, varied, blank) for i in self.items)
        return {k: v if all(o.get(k) == v for o in others) else blank for k, v in first.items()}

    @cached_property
    def labels(self) -> Labels:
        over = [chosen_over(self.first)] if self.first.over else []
        if self.across:
            over.append(f"joint fit with {' and '.join(self.across)}")
        labels = self.shared(lambda item: _keys(item.position))
        if self.first.budget_key in (self.key, *self.across):
            labels.pop(self.first.budget_key, None)
        return labels | ({OVER: ", ".join(over)} if over else {})

    def place(self, point: Sequence[Placed]) -> float:
        """Its x, but a budget as it was asked for."""
        return _at(point, self.key)

    def mapped(self, new: Callable[[Item], Other]) -> "Line[Other]":
        return Line(self.key, [list(map(new, point)) for point in self.points], self.across)

    def slices(self) -> list["Line[Item]"]:
        """The ordinary lines that a joint fit pools."""
        return list(lines_along(self.key, points_of(self.items), 2))


def _keys(at: Position) -> Labels:
    """Its labels, and its budget unless a ladder chose that."""
    if at.is_rung or not at.budget_key:
        return at.labels
    return at.labels | {at.budget_key: at.nominal_budget}


def _all_but(at: Position, *varied: str) -> Labels:
    if not (varied or at.over):
        return _keys(at)
    return _without(_keys(at), at, [*varied, *at.over]) | {OVER: chosen_over(at)}


def points_of(items: Sequence[Item]) -> list[list[Item]]:
    points = grouped(items, lambda item: _all_but(item.position))
    return [sorted(point, key=lambda item: item.position.budget) for point in points]


def members_of(point: Sequence[Item]) -> list[list[Item]]:
    """Each is a single configuration, or a ladder."""
    return grouped(point, lambda item: item.position.labels)


def _at(point: Sequence[Placed], key: str) -> float:
    at = point[0].position
    return at.nominal_budget if key == at.budget_key else at.coordinates[at.axes[key]]


def _movable(points: Sequence[list[Item]], *keys: str) -> list[list[list[Item]]]:
    """The groups that differ in `keys` alone."""

    def has_keys(at: Position) -> bool:
        return all(key in at.axes and (key in at.labels or key == at.budget_key) for key in keys)

    able = (point for point in points if has_keys(point[0].position))
    return grouped(able, lambda point: _all_but(point[0].position, *keys))


def lines_along(key: str, points: Sequence[list[Item]], fewest: int = 0) -> Iterator[Line[Item]]:
    """Two budgets make a line, whose note asks for a third. Two values of a setting make none."""
    fewest = fewest or (2 if key in BUDGET_KEYS else MIN_POINTS)
    for group in _movable(points, key):
        if len({_at(point, key) for point in group}) == len(group) >= fewest:
            yield Line(key, sorted(group, key=lambda point: _at(point, key)))


def _is_full_grid(grid: Sequence[list[Item]], keys: Sequence[str]) -> bool:
    levels = [len({_at(point, key) for point in grid}) for key in keys]
    corners = {tuple(_at(point, key) for key in keys) for point in grid}
    are_apart = len({grid[0][0].position.axes[key] for key in keys}) == len(keys)
    return are_apart and min(levels) >= MIN_POINTS and math.prod(levels) == len(corners)


def _pooled(grid: Sequence[list[Item]], key: str, keys: Sequence[str]) -> Line[Item]:
    layers = grouped(sorted(grid, key=lambda p: _at(p, key)), lambda p: _at(p, key))
    points = [[item for point in layer for item in point] for layer in layers]
    return Line(key, points, tuple(other for other in keys if other != key))


def _joint(keys: Sequence[str], points: Sequence[list[Item]]) -> Iterator[Line[Item]]:
    """For each full factorial grid with three levels an axis, a line along each of its axes."""
    for count in range(len(keys), 1, -1):
        for chosen in combinations(keys, count):
            grids = [grid for grid in _movable(points, *chosen) if _is_full_grid(grid, chosen)]
            yield from (_pooled(grid, key, chosen) for grid in grids for key in chosen)
            taken = {point[0].position.key for grid in grids for point in grid}
            points = [point for point in points if point[0].position.key not in taken]


def single(point: list[Item]) -> Line[Item]:
    at = point[0].position
    return Line(ACCURACY if at.is_rung else at.budget_key, [point])


def lines_of(items: Sequence[Item]) -> list[Line[Item]]:
    """Joint fits come first, and then lines along budgets. A point on no line is one by itself."""
    points = points_of(items)
    order = {point[0].position.key: index for index, point in enumerate(points)}
    keys = dict.fromkeys(key for point in points for key in point[0].position.axes)
    lines = [line for key in keys for line in lines_along(key, points)]
    joint = list(_joint(list(dict.fromkeys(line.key for line in lines)), points))
    placed = {point[0].position.key for line in lines for point in line.points}
    lines += [single(point) for point in points if point[0].position.key not in placed]

    def rank(line: Line[Item]) -> float:
        if line.key != line.first.budget_key:
            return math.inf
        return min(order[point[0].position.key] for point in line.points)

    return joint + sorted(lines, key=rank)
