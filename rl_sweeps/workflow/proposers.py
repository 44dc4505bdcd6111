"""What a sweep adds to itself once its runs have been judged.

A proposer looks at widths, bends and edges, and never at a verdict. So the intervals keep their
coverage, and nothing is steered towards a theorem.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rl_sweeps.core.cell import Cell
from rl_sweeps.project.table import Table
from rl_sweeps.stats.lines import lines_of
from rl_sweeps.stats.quantiles import seeds_for
from rl_sweeps.stats.series import Series, series_of
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan

# A round aims a little past the goal, or many would end just short of it.
_SPARE, _LEAST_GROWTH, _MOST_GROWTH, _BLOCK = 1.15, 1.25, 4, 8


class Proposer(NamedTuple):
    is_asked_for: Callable[[Cell], bool]
    propose: Callable[[Sequence[Cell], Sequence[Series]], list[Cell] | None]
    """From a plan's cells and their series to the next plan's cells, or None if it is content."""
    reason: str


class Proposal(NamedTuple):
    plan: Plan
    reason: str


def _next_count(seeds: int, half_width: float, goal: float, most: int) -> int:
    """A half-width falls as the root of the seeds."""
    if not half_width > goal:
        return seeds
    factor = min(max(_SPARE * (half_width / goal) ** 2, _LEAST_GROWTH), _MOST_GROWTH)
    return max(seeds, min(most, _BLOCK * math.ceil(seeds * factor / _BLOCK)))


def _seeds_wanted(series: Series) -> int:
    """One that has unfinished or failed runs gets no more."""
    goal, quantile = series.line.first.seed_goal, series.line.first.quantile
    if not goal or any(len(block.finished) < len(block.seeds) for block in series.line.items):
        return 0
    counts = [
        _next_count(f.points.seeds, f.slope.half_width, goal.half_width, goal.most_seeds)
        for f in series.findings
        if f.measure.judged
    ]
    return max([*counts, min(goal.most_seeds, seeds_for(quantile)) if quantile else 0])


def more_seeds(cells: Sequence[Cell], series: Sequence[Series]) -> list[Cell] | None:
    added = {cell.key: 0 for cell in cells}
    for one in series:
        count = _seeds_wanted(one)
        for block in one.line.items:
            key = block.id, *block.position.key
            added[key] = max(added[key], count - len(block.seeds))

    def extended(cell: Cell) -> Cell:
        *earlier, (first, end) = cell.seed_ranges
        return cell.but(seed_ranges=(*earlier, (first, end + added[cell.key])))

    return list(map(extended, cells)) if any(added.values()) else None


PROPOSERS = [
    Proposer(
        lambda cell: cell.position.seed_goal is not None,
        more_seeds,
        "Some intervals are wider than seeds.half_width, so seeds are added.",
    )
]


def proposal(store: Store, plan: Plan) -> Proposal | None:
    """It goes on for as long as the folder already holds what is proposed."""
    found = None
    while asked := [one for one in PROPOSERS if any(map(one.is_asked_for, plan.cells))]:
        table = Table.read(store.inventory(), plan.cells)
        series = [series_of(line.mapped(table.block)) for line in lines_of(plan.cells)]
        offers = ((one.propose(plan.cells, series), one.reason) for one in asked)
        if not (offer := next(((cells, why) for cells, why in offers if cells), None)):
            break
        found = Proposal(plan := plan.but(cells=offer[0]), offer[1])
    return found
