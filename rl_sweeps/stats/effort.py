"""Whether a slope is the agent's, or its optimiser's.

A run that trains a network ends by making its last fit again with more effort. If that changes the
TD error by a factor which itself has a slope, more effort would move the TD error's slope by as
much. Greedy regret is the chance of a mistake times its size, and both can follow that error. So it
is taken to move twice as far.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.measures import GREEDY_REGRET, TD_ERROR, TD_ERROR_LONGER, Measure
from rl_sweeps.stats.slopes import Estimate, Points, leave_one_out_means
from rl_sweeps.stats.table import Block

KEY, STEP = "agent.effort", 4
# For regret and the TD error, that is a shift of 0.03.
_SHARE_OF_TOLERANCE = 0.6


def _means(block: Block, name: str, seeds: Ints) -> Floats:
    values = block.of_seeds(name, seeds)
    return np.concatenate([[values.mean()], leave_one_out_means(values)])


def factors(block: Block, measure: Measure, seeds: Ints) -> Floats | None:
    """What more effort multiplies the mean by: on all `seeds`, and then with each one left out."""
    if not (measure.follows_fit and len(seeds) and TD_ERROR_LONGER.name in block.values):
        return None
    before, after = (_means(block, m.name, seeds) for m in (TD_ERROR, TD_ERROR_LONGER))
    rounding = block.claims.rounding.get(TD_ERROR.name) or math.ulp(0)
    found: Floats = np.maximum(after, rounding) / np.maximum(before, rounding)
    if measure.is_regret:  # Only the greedy part depends on the fit.
        greedy, whole = (_means(block, m.name, seeds) for m in (GREEDY_REGRET, measure))
        found = 1 + (found**2 - 1) * np.divide(greedy, whole, np.ones_like(whole), where=whole > 0)
    return found


def slope_of_factors(points: Points, rows: Floats) -> Estimate:
    """`rows` [1 + seeds, points] are as `factors` gives them."""
    return replace(points.as_seen(), y=rows[0], leave_one_out=rows[1:]).slope()


def shift(
    points: Points, blocks: Sequence[Sequence[Block]], measure: Measure, seeds: Ints
) -> Estimate:
    """Of the slope of `points`, each of which is the geometric mean of its `blocks`."""
    found = [[factors(block, measure, seeds) for block in own] for own in blocks]
    if not found or any(one is None for own in found for one in own):
        return Estimate(np.nan)
    logs = [np.log(np.array(own, float)).mean(axis=0) for own in found]
    return slope_of_factors(points, np.exp(logs).T)


def matters(shift: Estimate, measure: Measure) -> bool:
    return abs(shift.value) > _SHARE_OF_TOLERANCE * measure.tolerance and shift.low * shift.high > 0


def remedy(block: Block) -> dict[str, str]:
    return {KEY: f"{STEP * block.claims.effort:g}"}


def flaws(shift: Estimate, measure: Measure) -> list[str]:
    text = (
        f"the optimiser has a part in this slope: a longer last fit moves it by {shift.value:+.2f} "
        f"[{shift.low:+.2f}, {shift.high:+.2f}]"
    )
    return [text] if matters(shift, measure) else []
