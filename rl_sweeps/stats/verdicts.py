"""Sets a measured slope beside a bound. Bounds hide constants: none is confirmed or refuted."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rl_sweeps.core.scales import scale
from rl_sweeps.stats.bounds import growth
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.slopes import MIN_POINTS, Estimate, Points

MIN_SEEDS = 5
LINEAR_FROM = 0.98
NEARLY_LINEAR_THEORY = 0.95
# More than a small count added to a correct agent in any case tried: 0.63, for 2 to 8 actions.
SMALL_COUNT_MARGIN = 0.75
_NO_LEARNING = "no sign of learning: only the bound's logarithms cover this slope"
_CANNOT_TELL = "cannot tell: on this range the bound's logarithms would cover any learning at all"
_ON_EITHER_SIDE = ("matches", "consistent")
_OVER_OR_AT = (*_ON_EITHER_SIDE, "within_logs")


def _excess(slope: Estimate, finding: Finding) -> tuple[float, float]:
    """The ends of the interval, by how far they are on the wrong side of the bound."""
    bound = finding.bound
    assert bound
    low, high = (bound.direction * (end - bound.exponent) for end in (slope.low, slope.high))
    return (low, high) if bound.direction > 0 else (high, low)


def _compared(slope: Estimate, finding: Finding) -> str:
    """The first that applies."""
    bound, measure = finding.bound, finding.measure
    can_be_linear = finding.accumulates and not measure.part_of
    expects_linear = bound is not None and bound.exponent >= NEARLY_LINEAR_THEORY
    if can_be_linear and slope.high >= LINEAR_FROM and not expects_linear:
        return "linear"
    if bound is None:
        return "no_theory"
    low, high = _excess(slope, finding)
    if max(-low, high) <= measure.tolerance:
        return "matches"
    if high < 0:
        return "below"
    if low > finding.allowance:
        return "above"
    return "within_logs" if low > 0 else "consistent"


def _stuck_run(finding: Finding) -> str:
    worst = max(finding.readings, key=lambda reading: math.prod(reading.stuck or [0]))
    if not (worst.stuck and worst.stuck[0]):
        return ""
    return (
        f": at {finding.x}={worst.position.at(finding.x):g}, an unlucky start of chance "
        f"{worst.stuck[0]:.1g} loses {worst.stuck[1]:.3g}, where these seeds lost {worst.value:.3g}"
    )


def _doubts(finding: Finding) -> Iterator[str]:
    """Why the data cannot settle a slope."""
    points, limit = finding.points, finding.measure.widest
    if len(points.x) < MIN_POINTS:
        yield f"{len(points.x)} point(s), under the {MIN_POINTS} that a slope needs"
    if points.seeds < MIN_SEEDS:
        interval = ", and one seed gives no interval" if points.seeds == 1 else ""
        yield f"{points.seeds} seed(s), under the {MIN_SEEDS} that a verdict needs{interval}"
    if finding.slope.half_width > limit:
        stuck = points.unseen and points.as_seen().slope().half_width <= limit
        cause = ", since a rare seed may get stuck though none of these did" if stuck else ""
        yield f"the interval's half-width is over {limit}{cause}{cause and _stuck_run(finding)}"
    is_enough = len(points.x) >= MIN_POINTS and points.seeds >= MIN_SEEDS
    if is_enough and math.isnan(finding.slope.half_width):
        yield "no interval: the estimate hangs on a single seed"


def _is_of_lower_order(finding: Finding) -> bool:
    """Regret lags while it learns, as ln(T / T0) does: up to one more logarithm's worth."""
    excess = _excess(finding.slope, finding)[0] - finding.allowance
    return finding.accumulates and finding.measure.is_regret and excess <= finding.one_logarithm


def _is_the_best_actions_bonus(finding: Finding) -> bool:
    """It takes a share of about 1.5 A^(-1/3) off an optimist's worst regret, among A actions."""
    excess = _excess(finding.slope, finding)[0] - finding.allowance
    is_concerned = finding.x == "actions" and finding.measure.is_regret
    return is_concerned and bool(excess <= finding.points.x[0] ** (-1 / 3))


def _range_flaws(finding: Finding, outcome: str) -> Iterator[str]:
    """Why `outcome` may be the range's doing, and not the agent's."""
    x, least, bound = finding.points.x, finding.measure.small_count, finding.bound
    is_small = outcome == "above" and scale(finding.x).is_count and x[0] < least
    if is_small and _excess(finding.slope, finding)[0] <= finding.allowance + SMALL_COUNT_MARGIN:
        yield (
            f"this range of {finding.x} is too small to tell: lower-order terms raise the slope "
            f"there, so start it at {least} or more"
        )
    elif outcome == "above" and _is_the_best_actions_bonus(finding):
        yield (
            "this range of actions is too small to tell: an optimist's regret nears its rate only "
            "as actions^(-1/3), so start it higher"
        )
    if outcome in ("above", "linear") and finding.is_burning_in:
        yield (
            f"learning may have barely begun: at this {finding.x}, a sound agent can lose as much "
            "before it can tell its actions apart"
        )
    elif outcome == "above" and _is_of_lower_order(finding):
        yield f"over the bound by no more than lower-order terms can add at this {finding.x}"
    if bound and bound.small_x is None and outcome not in _ON_EITHER_SIDE and (x < 1).any():
        yield (
            f"{finding.x} lies on both sides of 1, so say which end the claim is about: give its "
            "Bound small_x=True or small_x=False"
        )


def _at_the_peaks(finding: Finding) -> Points:
    """A worst case ripples as its peak moves from one member of the grid to the next."""
    points, factors = finding.points.as_seen(), np.array([r.to_peak for r in finding.readings])
    if not (factors > 1).any():
        return points
    return replace(points, y=points.y * factors, leave_one_out=points.leave_one_out * factors)


def _bend(finding: Finding) -> tuple[str, bool]:
    """A note if the halves' slopes differ, and whether one slope would then mislead."""
    (first, second, bend), tolerance = _at_the_peaks(finding).halves(), finding.measure.tolerance
    if bend.low <= 0 <= bend.high or not abs(bend.value) > tolerance:
        return "", False
    claimed = finding.bound.exponent if finding.bound else math.inf
    apart = (half for half in (first, second) if abs(half.value - claimed) > tolerance)
    sides = {_compared(half, finding) for half in apart}.difference(_ON_EITHER_SIDE)
    note = f"curved: {first.value:.2f} on the first half, {second.value:.2f} on the second"
    return note, len(sides) > 1 or abs(bend.value) > 2 * tolerance


def _forced_part_catches_up(finding: Finding) -> bool:
    """Total regret is never less than about epsilon T, whatever is learnt."""
    shares = [reading.block.claims.forced_share for reading in finding.readings]
    is_total = finding.measure.is_regret and not finding.measure.part_of
    if not (finding.bound and is_total and finding.accumulates and shares and all(shares)):
        return False
    first = finding.points.first
    return (
        1 + growth(finding.points.fitted_x.tolist(), shares[first:]) > finding.bound.exponent - 1e-6
    )


def _without_a_logarithm(finding: Finding) -> str:
    points = finding.points
    for name, is_at in (("negative", points.y < 0), ("zero", points.y == 0)):
        if is_at.any():
            where = ",".join(f"{at:g}" for at in points.x[is_at])
            how = ", within rounding" if name == "zero" else ""
            return f"the mean is {name} at {finding.x}={where}{how}: there is no slope"
    return ""


def _no_learning_slope(finding: Finding) -> float:
    """The slope of an agent that learns nothing, in the bound's direction."""
    bound = finding.bound
    assert bound
    return 1.0 if finding.accumulates else 0.0 if bound.direction * bound.exponent < 0 else math.inf


def _bound_notes(finding: Finding) -> tuple[bool, list[str], list[str]]:
    """Whether no slope could be `above`; and the notes on the bound that go first, and last."""
    if not (bound := finding.bound):
        return False, [], []
    top, first, last = _no_learning_slope(finding), [], []
    cannot_tell = bound.direction * bound.exponent + finding.allowance >= top
    if cannot_tell and finding.verdict == "within_logs":
        worst = bound.direction * bound.exponent + _excess(finding.slope, finding)[1]
        first.append(_NO_LEARNING if worst >= LINEAR_FROM * top else _CANNOT_TELL)
    if bound.small_x:
        last.append(f"the claim is about small {finding.x}, so a smaller slope is the worse one")
    if finding.measure.caveat:
        last.append(finding.measure.caveat)
    return cannot_tell, first, last


def judged(finding: Finding) -> Finding:
    """With its verdict and notes. Its `flaws` make it inconclusive, and `remarks` only inform."""
    measure, points, flaws = finding.measure, finding.points, list(finding.flaws)
    if not measure.judged:
        return replace(finding, notes=(measure.caveat or "it is declared to get no verdict",))
    if finding.accumulates and finding.slope.low > 1 + measure.tolerance:
        flaws.append(
            f"{measure.title} cannot grow faster than linearly for long: this is a passing phase"
        )
    verdict, (bend, misleads) = _compared(finding.slope, finding), _bend(finding)
    reasons = [*flaws, *_range_flaws(finding, verdict)]
    if verdict == "below" and _forced_part_catches_up(finding):
        verdict, misleads = "transient", False  # It bends because that part is catching up.
    if verdict in _OVER_OR_AT and finding.forced > 1 / 2:
        verdict = "forced"
    if no_slope := _without_a_logarithm(finding):
        reasons.append(no_slope)
    else:
        reasons += [bend, *_doubts(finding)] if misleads else _doubts(finding)
    if reasons:
        is_exact = no_slope and not (points.y.any() or flaws or points.unseen)
        verdict = "exact" if is_exact else "inconclusive"
    covers = finding.covers if verdict in ("below", *_OVER_OR_AT) else None
    finding = replace(finding, verdict=verdict, flaws=(*flaws,), reasons=(*reasons,), covers=covers)
    cannot_tell, first, last = _bound_notes(finding)
    mild = [bend] if bend and not misleads else []
    notes = (*first, *reasons, *finding.remarks, *mild, *last)
    return replace(finding, notes=notes, curved=bool(bend), cannot_tell=cannot_tell)
