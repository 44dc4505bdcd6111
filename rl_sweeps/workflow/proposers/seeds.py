"""Gives seeds to the series that need them, and there only to the members that count."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rl_sweeps.planning.stages import TUNING_OFFSET
from rl_sweeps.stats.lines import members_of
from rl_sweeps.stats.quantiles import seeds_for
from rl_sweeps.stats.readings import Reader
from rl_sweeps.stats.series import Series
from rl_sweeps.stats.table import Block, finalists, measuring_seeds
from rl_sweeps.workflow.proposers.state import Proposal, State, is_finished, key_of, with_more_seeds

# A round aims a little past the goal, or many would end just short of it.
_SPARE, _LEAST_GROWTH, _MOST_GROWTH, _BLOCK = 1.15, 1.25, 4, 8
# With n seeds, a member stays if it is within this over sqrt(n) of the worst, or among the first.
_NEAR, _ALWAYS_KEPT = 3, 3


def _readers(point: Sequence[Block]) -> Iterator[Reader]:
    first = point[0]
    for measure in (measure for measure in first.claims.measures if measure.judged):
        if len(seeds := measuring_seeds([point], measure.stored_as)):
            yield from (Reader(measure, seeds, "", q) for q in {None, first.position.quantile})


def near_the_worst(point: Sequence[Block]) -> list[Block]:
    """The members that may yet be the worst in some measure."""
    able = finalists(point)
    if not 0 < able[0].position.screen <= len(able[0].seeds):
        return able
    kept = set[int]()
    for reader in _readers(able):
        values = np.nan_to_num([one.with_stuck for one in reader.of_members(able)], nan=np.inf)
        top, order = values.max(), np.argsort(-values, kind="stable")
        floor = top if np.isinf(top) else top - abs(top) * _NEAR / math.sqrt(len(reader.seeds))
        kept.update(order[: max(_ALWAYS_KEPT, (values >= floor).sum())].tolist())
    return [member[0] for index, member in enumerate(members_of(able)) if index in kept] or able


def fresh_seeds(state: State) -> Proposal | None:
    """The least of several noisy means is too low, so the best setting is measured again."""
    if not any(
        c.position.chosen("best") and c.position.seeds_due and not c.position.tuned_on
        for c in state.plan.cells
    ):
        return None
    is_chosen = {}
    for point in state.points:
        at, goal = point[0].position, point[0].claims.measures[:1]
        if not (tuned := at.chosen("best")) or at.tuned_on or not (goal and is_finished(point)):
            continue
        best = Reader(goal[0], point[0].seeds, "").read(point).position.labels
        for block in point:
            is_chosen[key_of(block)] = all(block.position.labels[k] == best[k] for k in tuned)
    cells = []
    for cell in state.plan.cells:
        if (chosen := is_chosen.get(cell.key)) is not None:
            (tuning,) = cell.seed_ranges
            fresh = tuning[0] - TUNING_OFFSET, tuning[1] - TUNING_OFFSET
            at = cell.position.but(tuned_on=tuning, dropped=not chosen)
            cell = cell.but(position=at, seed_ranges=(fresh, tuning) if chosen else (tuning,))
        cells.append(cell)
    reason = "The best settings are chosen, and are now measured on fresh seeds."
    return Proposal(state.plan.but(cells=cells), reason) if is_chosen else None


def _next_count(seeds: int, half_width: float, goal: float, most: int) -> int:
    """A half-width falls as the root of the seeds."""
    if not half_width > goal:
        return seeds
    factor = min(max(_SPARE * (half_width / goal) ** 2, _LEAST_GROWTH), _MOST_GROWTH)
    return max(seeds, min(most, _BLOCK * math.ceil(seeds * factor / _BLOCK)))


def _seeds_wanted(series: Series) -> int:
    goal, quantile = series.line.first.seed_goal, series.line.first.quantile
    if not goal or not is_finished(series.line.items):
        return 0
    counts = [
        _next_count(f.points.seeds, f.slope.half_width, goal.half_width, goal.most_seeds)
        for f in series.findings
        if f.measure.judged
    ]
    return max([*counts, min(goal.most_seeds, seeds_for(quantile)) if quantile else 0])


def _measured_on(block: Block) -> int:
    first, end = block.position.tuned_on or (0, 0)
    return len(block.seeds) - (end - first)


def _extended(state: State, wanted: dict[tuple[object, ...], int], reason: str) -> Proposal | None:
    """`wanted` has, by its first member's key, the seeds that a point is to be measured on."""
    added, dropped = dict[object, int](), set[object]()
    for point in state.points:
        if (more := wanted.get(key_of(point[0]), 0) - _measured_on(finalists(point)[0])) > 0:
            added |= dict.fromkeys(map(key_of, near_the_worst(point)), more)
            dropped |= {*map(key_of, point)} - added.keys()
    cells = [
        cell.but(position=cell.position.but(dropped=True))
        if cell.key in dropped
        else with_more_seeds(cell, added.get(cell.key, 0))
        for cell in state.plan.cells
    ]
    return Proposal(state.plan.but(cells=cells), reason) if added else None


def seeds_for_the_worst(state: State) -> Proposal | None:
    cells = (cell for cell in state.plan.cells if not cell.position.dropped)
    if not any(cell.position.seeds_due > len(cell.seeds) for cell in cells):
        return None
    wanted = {
        key_of(point[0]): min(
            point[0].position.seeds_due, _MOST_GROWTH * len(finalists(point)[0].seeds)
        )
        for point in state.points
        if point[0].position.screen and is_finished(point)
    }
    return _extended(state, wanted, "The members near the worst case get more seeds.")


def seeds_for_a_width(state: State) -> Proposal | None:
    if not any(cell.position.seed_goal for cell in state.plan.cells):
        return None
    wanted: dict[tuple[object, ...], int] = {}
    for series in state.series:
        count = _seeds_wanted(series)
        for key in map(key_of, series.line.items):
            wanted[key] = max(wanted.get(key, 0), count)
    reason = "Some intervals are wider than seeds.half_width, so seeds are added."
    return _extended(state, wanted, reason)
