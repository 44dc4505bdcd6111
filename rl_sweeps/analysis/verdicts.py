"""Sets a measured slope beside a bound. Bounds hide constants: none is confirmed or refuted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rl_sweeps.analysis.slopes import MIN_POINTS, Estimate, Points
from rl_sweeps.core.arrays import Floats
from rl_sweeps.theory.bound import Bound

MIN_SEEDS = 5
LINEAR_FROM = 0.98
NEARLY_LINEAR_THEORY = 0.95


@dataclass(frozen=True)
class Tolerances:
    half_width: float
    match: float


def tolerances(y: str) -> Tolerances:
    return Tolerances(0.3, 0.25) if y == "samples_needed" else Tolerances(0.1, 0.05)


def log_allowance(log_power: float, x: Floats) -> float:
    """What a factor log^k x adds to a slope, k / ln x, at the range's geometric middle."""
    return log_power / max(1.0, float(np.log(x).mean())) if len(x) else math.nan


def doubts(points: Points, slope: Estimate, y: str) -> list[str]:
    """Why the data cannot settle a slope."""
    found = []
    if len(points.x) < MIN_POINTS:
        found.append(f"{len(points.x)} point(s), under the {MIN_POINTS} that a slope needs")
    if points.seeds < MIN_SEEDS:
        interval = ", and one seed gives no interval" if points.seeds == 1 else ""
        found.append(
            f"{points.seeds} seed(s), under the {MIN_SEEDS} that a verdict needs{interval}"
        )
    if slope.half_width > (limit := tolerances(y).half_width):
        found.append(f"the interval's half-width is over {limit}")
    if not found and math.isnan(slope.half_width):
        found.append("no interval: the estimate hangs on a single seed")
    return found


def shows_no_learning(slope: Estimate, y: str, bound: Bound) -> bool:
    """Regret that may be linear, or an error that should fall and may not."""
    return slope.high >= LINEAR_FROM if y.startswith("regret") else bound.exponent < 0 <= slope.high


def verdict(
    points: Points, slope: Estimate, y: str, bound: Bound | None, flaws: Sequence[str]
) -> str:
    """The first that applies."""
    if (points.y == 0).any():
        return "exact"
    if flaws:
        return "inconclusive"
    nearly_linear = bound is not None and bound.exponent >= NEARLY_LINEAR_THEORY
    if y == "regret" and slope.high >= LINEAR_FROM and not nearly_linear:
        return "linear"
    if bound is None:
        return "no_theory"
    if max(bound.exponent - slope.low, slope.high - bound.exponent) <= tolerances(y).match:
        return "matches"
    if slope.high < bound.exponent:
        return "below"
    if slope.low > bound.exponent + log_allowance(bound.log_power, points.x):
        return "above"
    return "within_logs" if slope.low > bound.exponent else "consistent"
