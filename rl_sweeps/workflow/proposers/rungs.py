"""Climbs a ladder until it has crossed its accuracy for good."""

import math
from collections import defaultdict

import numpy as np

from rl_sweeps.stats.ladders import Ladder, Needed
from rl_sweeps.stats.lines import members_of
from rl_sweeps.workflow.proposers.state import Proposal, State, is_finished

# The error has to stay under the accuracy up to this many times the crossing.
_FOR_GOOD = 3
# The error may drop faster than guessed. So a round climbs this far, or until the cost has doubled.
_LONGEST_STEP = 16


def _reach(needed: Needed) -> float:
    """The budget that the ladder should go up to."""
    top, error = needed.errors.x[-1], needed.errors.y[-1]
    if needed.met_at_once:
        return 0
    if math.isnan(latest := np.max([needed.samples, *needed.leave_one_out])):
        return float(top * max(_FOR_GOOD * (error / needed.accuracy) ** 2, 2))
    return float(_FOR_GOOD * latest)


def more_rungs(state: State) -> Proposal | None:
    if not state.plan.reserve:
        return None
    waiting, added = defaultdict(list), []
    for cell in state.plan.reserve:
        waiting[*cell.position.labels.values()].append(cell)
    cells = {(*cell.position.labels.values(),): cell for cell in state.plan.cells}
    for rungs in (member for point in state.points for member in members_of(point)):
        at = rungs[-1].position
        if not (upper := waiting[*at.labels.values()]) or at.dropped or not is_finished(rungs):
            continue
        reach, top = _reach(Ladder.read(rungs).needed), at.budget
        like = cells[*at.labels.values()]
        far, dear = _LONGEST_STEP * top, 2 * like.packing.cost.seconds_per_seed
        while upper and top < reach:
            cell = upper.pop(0)
            position = cell.position.but(tuned_on=at.tuned_on)
            added.append(cell.but(seed_ranges=like.seed_ranges, position=position))
            top = position.budget
            if top >= far and cell.packing.cost.seconds_per_seed >= dear:
                break
    if not added:
        return None
    reserve = [cell for upper in waiting.values() for cell in upper]
    plan = state.plan.but(cells=[*state.plan.cells, *added], reserve=reserve)
    return Proposal(plan, "Some ladders have not yet crossed for good, so rungs are added.")
