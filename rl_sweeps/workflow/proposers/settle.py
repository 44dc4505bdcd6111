"""`settle=`: changes the command itself, for as long as its minutes last.

It widens a grid at its edge, moves the range, and then adds seeds.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from statistics import fmean

import numpy as np

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import grouped
from rl_sweeps.planning.config import FEWEST_TO_STOP
from rl_sweeps.planning.overrides import Override
from rl_sweeps.planning.planner import Order, make_plan
from rl_sweeps.stats import advice
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.lines import points_of
from rl_sweeps.stats.remedies import Overrides, as_text
from rl_sweeps.stats.series import Series
from rl_sweeps.store.plan import Plan, Settling
from rl_sweeps.workflow.proposers.seeds import near_the_worst
from rl_sweeps.workflow.proposers.state import Proposal, State, is_finished

# A new range or grid may take this share of the time that is left, since it will need seeds.
_SHARE_FOR_A_STEP = 1 / 2
_MOST_SEEDS = 8192
# A grid whose edge is chosen again and again may have no best value at all.
_MOST_MOVES = 8
# A cell that is quicker than this says more of start-up than of its own cost.
_TELLING_SECONDS = 0.5


def _spent(state: State, ids: Iterable[str]) -> float:
    """Stored runs count too, so the same command takes the same steps again."""
    return float(sum(state.table.runs[one].seconds.sum() for one in ids))


def _ids(cells: Iterable[Cell]) -> set[str]:
    return {cell.id for cell in cells}


def _replanned(state: State, settling: Settling, changes: Overrides) -> Plan:
    plan = state.plan
    kept = [Override(k, (*v,), text) for k, v, text in settling.overrides if k not in changes]
    config_dir = Path(settling.config_dir) if settling.config_dir else None
    with chdir(plan.import_paths[0]):
        order = Order.compose([*kept, *(f"{k}={v}" for k, v in changes.items())], config_dir)
        new = make_plan(order, state.store)
    assert new.settling
    where = {
        key: getattr(plan, key) for key in ("launcher", "device", "wandb", "checkpoint_minutes")
    }
    left_behind = _spent(state, _ids(plan.cells) - _ids(new.cells + new.reserve))
    going_on = new.settling.but(seconds=settling.seconds - left_behind, steps=settling.steps + 1)
    return new.but(**where, settling=going_on)


def _slowness(state: State) -> dict[str, float]:
    """By agent and env: how much longer than their estimates the runs took."""
    found: dict[str, float] = defaultdict(lambda: 1.0)
    for cells in grouped(state.plan.cells, lambda cell: cell.recipe.subject):
        estimates = np.array([cell.packing.seconds(len(cell.seeds)) for cell in cells])
        ratios = [_spent(state, [cell.id]) for cell in cells] / estimates
        if estimates.max() > _TELLING_SECONDS or not cells[0].packing.cost.is_known:
            longest = estimates >= estimates.max() / 2
            found[cells[0].recipe.subject] = float(np.median(ratios[longest]))
    return found


def _price(state: State, plan: Plan) -> float:
    """Its new cells will get about as many seeds as the present ones have come to."""
    known, slowness = _ids(state.plan.cells), _slowness(state)
    new = [cell for cell in plan.cells if cell.id not in known]
    now, first = (fmean(len(cell.seeds) for cell in one.cells) for one in (state.plan, plan))
    seconds = sum(c.packing.seconds(len(c.seeds)) * slowness[c.recipe.subject] for c in new)
    return seconds * max(1, now / first)


def _judged(series: Sequence[Series]) -> list[tuple[Series, Finding]]:
    lines = (one for one in series if not (one.line.is_single and one.line.first.is_rung))
    return [(one, finding) for one in lines for finding in one.findings if finding.measure.judged]


def _united(cures: Sequence[Overrides]) -> Overrides:
    """A grid gets all the values that any series asks for, and another key the largest."""
    asked: dict[str, set[str]] = defaultdict(set)
    for key, text in (item for cure in cures for item in cure.items()):
        asked[key].add(text)
    found = {}
    for key, texts in asked.items():
        if key in ("worst", "best"):
            found[key] = max(texts, key=len)
        elif any("," in text for text in texts):
            found[key] = ",".join(sorted({*",".join(texts).split(",")}, key=float))
        else:
            found[key] = max(texts, key=float)
    return found


def _steps(series: Sequence[Series]) -> Iterator[Overrides]:
    """The best first. A family's grid follows its range, so the range comes before any edge."""
    judged = _judged(series)
    early = [one.line for one, finding in judged if advice.is_early(one.line, finding)]
    along_budget = [line for line in early if line.key == line.first.budget_key]
    if not along_budget and any(one.line.key == one.line.first.budget_key for one in series):
        early = []  # One budget would do away with those series.
    ranges = (step for line in along_budget or early for step in advice.ranges_beyond(line))
    yield from {as_text(step): step for step in ranges}.values()
    if cures := _united([advice.cures(finding) for _, finding in judged]):
        yield cures


def _more_seeds(state: State, seconds: float) -> Overrides:
    """As many as the wide series can have in that time."""
    wide = [(one, f) for one, f in _judged(state.series) if advice.is_wide(f)]
    if not wide:
        return {}
    cells, slowness = {cell.id: cell for cell in state.plan.cells}, _slowness(state)
    blocks = {id(block): block for one, _ in wide for block in one.line.items}
    points = points_of(list({(b.id, *b.position.key): b for b in blocks.values()}.values()))
    growing = [cells[block.id] for point in points for block in near_the_worst(point)]
    each = sum(c.packing.seconds(256) / 256 * slowness[c.recipe.subject] for c in growing)
    now, goal = max(finding.points.seeds for _, finding in wide), wide[0][0].line.first.seed_goal
    most = min(_MOST_SEEDS, 8 * math.floor((now + seconds / each) / 8))
    width = goal.half_width if goal else min(advice.goal_width(finding) for _, finding in wide)
    if most < max(1.5 * now, FEWEST_TO_STOP) or (goal and most < 1.5 * goal.most_seeds):
        return {}
    if goal and now < goal.most_seeds:  # The user's own width is reached.
        return {}
    return {"seeds.half_width": f"{width:g}", "seeds.max": f"{most}"}


def settle(state: State) -> Proposal | None:
    settling = state.plan.settling
    if not settling or not all(map(is_finished, state.points)):
        return None
    spent = _spent(state, _ids(state.plan.cells))
    if not settling.steps:
        settling = settling.but(seconds=settling.seconds + spent)
    seconds, known = settling.seconds - spent, _ids(state.plan.cells + state.plan.reserve)
    for step in _steps(state.series) if settling.steps < _MOST_MOVES else ():
        try:
            plan = _replanned(state, settling, step)
        except InputError:  # It is past some limit, such as the memory.
            continue
        is_new = _ids(plan.cells + plan.reserve) != known
        if is_new and _price(state, plan) <= _SHARE_FOR_A_STEP * seconds:
            return Proposal(plan, f"Settling with {as_text(step)}")
    if step := _more_seeds(state, seconds):
        return Proposal(_replanned(state, settling, step), f"Settling with {as_text(step)}")
    return None
