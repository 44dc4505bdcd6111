"""How a network's width or depth must grow with the budget.

Past some size a network gains little more, and which of the larger ones is best is then luck. So
the size that is *needed* is the least whose mean is within a margin of the best one's.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.measures import Measure
from rl_sweeps.stats import advice, effort
from rl_sweeps.stats.caveats import SURVIVORS
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.ladders import crossing
from rl_sweeps.stats.optimum import Cut, Profile
from rl_sweeps.stats.remedies import as_text, remedied
from rl_sweeps.stats.slopes import MIN_POINTS, Estimate, Points
from rl_sweeps.stats.table import common_seeds
from rl_sweeps.stats.verdicts import judged
from rl_sweeps.theory.bound import Bound

MARGIN = 0.1
WIDTH, DEPTH = "architecture.width", "architecture.depth"
_SMALLEST, _MORE_SEEDS = 2, 4


def needed(sizes: Floats, means: Floats) -> float:
    """Interpolated on log scales. NaN if the smallest size will do."""
    best = int(means.argmin())
    return crossing(sizes[: best + 1], means[: best + 1], (1 + MARGIN) * means[best])


def _sizes(cuts: list[Cut], means: list[Floats]) -> Floats:
    """[1 + seeds, cuts], from each cut's means on all seeds and with each one left out."""
    pairs = zip(cuts, means, strict=True)
    return np.array([[needed(cut.points.x, row) for row in rows] for cut, rows in pairs]).T


def _effort_shift(cuts: list[Cut], of: Measure, seeds: Ints, points: Points) -> Estimate:
    """`points` are the sizes that `cuts` need."""
    longer = []
    for cut in cuts:
        factors = [effort.factors(block, of, seeds) for block in cut.blocks]
        if any(one is None for one in factors):
            return Estimate(math.nan)
        longer.append(np.vstack([cut.points.y, cut.points.leave_one_out]) * np.array(factors).T)
    if not longer:
        return Estimate(math.nan)
    ratios = _sizes(cuts, longer) / np.vstack([points.y, points.leave_one_out])
    return effort.slope_of_factors(points, ratios)


def _still_gains(cut: Cut) -> bool:
    """Whether sizes past the grid could lower the best mean by a good part of the margin."""
    before, last = cut.points.y[-2:]
    gain = cut.points.log_ratios(-1)[-2]
    return cut.best == cut.points.x[-1] and before > (1 + MARGIN / 3) * last and gain.low > 0


def _flaws(profile: Profile, cuts: list[Cut]) -> Iterator[str]:
    if any(block.has_failures for block in profile.blocks):
        yield SURVIVORS
    yield from dict.fromkeys(flaw for block in profile.blocks for flaw in block.claims.flaws)
    grid = sorted({int(size) for cut in cuts for size in cut.points.x})
    small = [cut for cut in cuts if math.isnan(needed(cut.points.x, cut.points.y))]
    large = list(filter(_still_gains, cuts))
    ends = [max(_SMALLEST, grid[0] // 2)] if small else []
    wider = sorted({*grid, *ends, *([2 * grid[-1]] if large else [])})
    cure = {profile.key: ",".join(map(str, wider))} if wider != grid else None
    for found, text in (small, "the smallest size will do"), (large, "the largest still gains"):
        if found:
            where = ",".join(f"{cut.budget:g}" for cut in found)
            yield remedied(f"{text} at {profile.axis}={where}", "widen", cure)


def _bound(profile: Profile, y: str) -> Bound | None:
    choices = profile.blocks[0].claims.theory_choices
    if "architecture.exponent" not in choices:
        return None
    exponent = choices["architecture.exponent"] if profile.key == WIDTH else 0
    logs = choices.get("architecture.log_power", 0)
    return Bound(profile.axis, y, exponent, logs, "the theorem's schedule")


def scaling_of(profile: Profile) -> Finding | None:
    """The exponent of the size needed. The theorem says that its own schedule is enough."""
    if profile.key not in (WIDTH, DEPTH) or len(profile.cuts) < MIN_POINTS:
        return None
    if any(m.part_of == profile.measure.name for m in profile.blocks[0].claims.measures):
        return None  # Most of that total is forced by epsilon, whatever the network.
    seeds, of = common_seeds(profile.blocks, profile.measure.name), profile.measure
    if not len(cuts := profile.cuts_on(seeds)):
        return None
    sizes = _sizes(cuts, [np.vstack([cut.points.y, cut.points.leave_one_out]) for cut in cuts])
    budgets = np.array([cut.budget for cut in cuts], float)
    is_known, name = ~np.isnan(sizes[0]), profile.key.partition(".")[2]
    points = Points(budgets[is_known], sizes[0, is_known], sizes[1:, is_known], len(seeds))
    words = f"{name} needed for {of.title}"
    measure = Measure(f"{name}_for_{of.name}", words, tolerance=0.1, widest=0.2)
    remark = (
        f"the least {name} that is within {MARGIN:.0%} of the best, as this optimiser fits them"
    )
    stale = [f"stale: {change}" for change in [profile.blocks[0].standing.stale] if change]
    finding = Finding(profile.labels, profile.axis, measure, points, _bound(profile, measure.name))
    shift = _effort_shift(list(compress(cuts, is_known)), of, seeds, points)
    flaws = *_flaws(profile, cuts), *effort.flaws(shift, measure)
    finding = replace(finding, effort_shift=shift)
    finding = judged(replace(finding, seeds=seeds, flaws=flaws, remarks=(*stale, remark)))
    is_wide = (
        not (finding.is_decided or flaws) and not finding.slope.half_width <= measure.tolerance / 2
    )
    more = {"seeds.count": f"{_MORE_SEEDS * len(seeds)}"} if is_wide else {}
    more |= effort.remedy(profile.blocks[0]) if effort.matters(shift, measure) else {}
    return replace(finding, next=as_text(advice.cures(finding) | more))
