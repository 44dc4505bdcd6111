"""What would sharpen a finding: another range, a wider grid, or more seeds.

Only `next_overrides` looks at a verdict. The rest goes by widths, bends and edges, so that a sweep
which follows it is steered towards no theorem.
"""

import math
from collections.abc import Iterable

from rl_sweeps.core.scales import scale
from rl_sweeps.stats import effort
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.quantiles import seeds_for
from rl_sweeps.stats.remedies import Overrides, Remedied, as_text
from rl_sweeps.stats.slopes import MIN_POINTS
from rl_sweeps.stats.table import Block
from rl_sweeps.stats.verdicts import MIN_SEEDS

MOST_SEEDS, _USUAL_MOST_SEEDS = 100_000, 1024
# Fewer say little about how many are needed.
_TELLING_SEEDS = 256
_QUANTILE = 0.9
# From the first of these on, a logarithm adds less to a slope than a match allows.
_FAR_RANGES = (1e8, 1e10, 1e12), (1e11, 1e13, 1e15)
_FAR_BUDGET, _LAST_BUDGET = 1e8, 1e15
_STEPS = 100, 4
_WIDTH_TO_TOLERANCE, _STUCK_TO_MEET = 0.4, 50


def listed(values: Iterable[float]) -> str:
    """Exactly, and as 1e8 where that is shorter."""
    whole = (f"{round(value)}" for value in values)
    cut = ((text, text.rstrip("0")) for text in whole)
    return ",".join(f"{s}e{len(t) - len(s)}" if len(t) - len(s) > 3 else t for t, s in cut)


def goal_width(finding: Finding) -> float:
    return round(_WIDTH_TO_TOLERANCE * finding.measure.tolerance, 6)


def is_wide(finding: Finding) -> bool:
    return finding.points.seeds < MIN_SEEDS or finding.slope.half_width > goal_width(finding)


def cures(finding: Finding) -> dict[str, str]:
    """Those that its flaws name, such as a wider grid."""
    known = (flaw.overrides for flaw in finding.flaws if isinstance(flaw, Remedied))
    return {key: value for overrides in known for key, value in overrides.items()}


def ranges_beyond(line: Line[Block]) -> list[Overrides]:
    """Larger budgets than the line has, the best first. Each of the others is cheaper."""
    at, goes_far = line.first, all(block.claims.goes_far for block in line.items)
    key, budgets = at.budget_key, sorted({block.position.nominal_budget for block in line.items})
    if not key or at.is_rung or key in at.ties:
        return []
    if line.key != key:
        found = [[_FAR_BUDGET]] if goes_far and budgets[-1] < _FAR_BUDGET else []
    else:
        found = [[*far] for far in _FAR_RANGES if goes_far and far[-1] > budgets[-1]][:1]
        if len(budgets) < MIN_POINTS:
            found.append([budgets[0] * _STEPS[-1] ** step for step in range(MIN_POINTS)])
    if line.key != key or len(budgets) >= MIN_POINTS:
        found += ([step * one for one in budgets] for step in _STEPS[not goes_far :])
    return [{key: listed(values)} for values in found if values[-1] <= _LAST_BUDGET]


def _has_stuck_runs(finding: Finding) -> bool:
    """Rare ones that weigh in its means, met or not. A larger budget would only make them rarer."""
    rare = (one for one in finding.readings if one.stuck_part > one.value / 40)
    return not finding.is_burning_in and any(rare)


def is_early(line: Line[Block], finding: Finding) -> bool:
    """Whether its budgets are too small or too few to show the rate in the long run."""
    at, measure = line.first, finding.measure
    if _has_stuck_runs(finding):
        return False
    if line.key != at.budget_key:
        is_sum = at.budget_key == measure.linear_in and line.items[0].claims.goes_far
        return is_sum and at.budget < _FAR_BUDGET
    if len(line.points) < MIN_POINTS or finding.curved or finding.is_burning_in:
        return True
    return finding.accumulates and finding.one_logarithm > measure.tolerance


def _seeds_to_meet_stuck_runs(finding: Finding) -> float:
    """0 unless it is those that make its interval wide."""
    telling = (one for one in finding.readings if one.unseen > one.value / 10)
    chances = [one.stuck[0] for one in telling if one.stuck]
    is_theirs = finding.points.as_seen().slope().half_width < finding.slope.half_width / 2
    return _STUCK_TO_MEET / min(chances) if chances and is_theirs and is_wide(finding) else 0


def _seeds(line: Line[Block], finding: Finding) -> Overrides:
    given, goal = line.first.seed_goal, goal_width(finding)
    found = {} if given and given.half_width <= goal else {"seeds.half_width": f"{goal:g}"}
    seeds, most = finding.points.seeds, given.most_seeds if given else _USUAL_MOST_SEEDS
    needed = min(MOST_SEEDS, seeds * (finding.slope.half_width / goal) ** 2)
    if needed > most and seeds >= min(most, _TELLING_SEEDS):
        found["seeds.max"] = f"{min(MOST_SEEDS, 2 ** math.ceil(math.log2(needed)))}"
    return found


def _instead_of_the_mean(line: Line[Block], finding: Finding) -> Overrides:
    """A quantile does not hang on runs that are too rare to meet."""
    if line.first.quantile:
        return {}
    enough = seeds_for(_QUANTILE)
    more = {"seeds.count": f"{enough}"} if finding.points.seeds < enough else {}
    return {"quantile": f"{_QUANTILE}"} | more


def _setting_beyond(line: Line[Block], finding: Finding) -> Overrides:
    """A count, such as a trial's own, is moved up as a budget is."""
    values = [point[0].position.labels.get(line.key) for point in line.points]
    counts = [value for value in values if type(value) is int]
    if line.x != line.key or counts != values or (finding.bound and finding.bound.small_x):
        return {}
    return {line.key: listed([_STEPS[-1] * count for count in counts])}


def _range_before_zero(line: Line[Block], finding: Finding) -> Overrides:
    """The same range, moved down to where there is still something to measure."""
    x, left = finding.points.x, finding.points.x[finding.points.y > 0]
    if line.key != line.first.budget_key or not len(left) or x[0] * left[-1] < x[-1]:
        return {}
    return {line.key: listed((x * left[-1] / x[-1]).tolist())}


def next_overrides(line: Line[Block], finding: Finding) -> str:
    """Empty if it is decided, if its runs are not a sweep's, or if no override can help."""
    is_foreign = not line.first.budget_key and line.items[0].claims.has_packaged_measures
    if finding.is_decided or line.is_single or is_foreign:
        return ""
    if any(len(block.finished) < len(block.seeds) for block in line.items):
        return ""
    if effort.matters(finding.effort_shift, finding.measure):
        return as_text(effort.remedy(line.items[0]))
    if seeds := _seeds_to_meet_stuck_runs(finding):
        meeting = {"seeds.count": f"{seeds:.0f}"}
        return as_text(meeting if seeds <= MOST_SEEDS else _instead_of_the_mean(line, finding))
    if finding.verdict == "inconclusive" and len(y := finding.points.y) and y[-1] == 0:
        return as_text(_range_before_zero(line, finding))
    found, x, least = cures(finding), finding.points.x, finding.measure.small_count
    is_over = finding.verdict != "consistent" and not (is_wide(finding) or found)
    if is_over and scale(line.x).is_count and len(x) and x[0] < least and not finding.reasons[1:]:
        values = [point[0].position.labels[line.key] for point in line.points]
        factor = 2 ** math.ceil(math.log2(least / x[0]))
        found[line.key] = listed([factor * v for v in values if isinstance(v, int)])
    if not found and (is_over or is_early(line, finding)):
        found |= next(iter(ranges_beyond(line)), {})
    if not found and (is_over or finding.curved):
        found |= _setting_beyond(line, finding)
    if is_wide(finding):
        found |= _seeds(line, finding)
    return as_text(found)
