"""Log-log slopes with delete-one-seed jackknife intervals.

The seed is the unit of replication. Points that share a seed are dependent, so a regression's own
standard error would be far too small. The interval covers seed noise and, where
each seed has its own instance, the spread between instances. It does not cover curvature.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from rl_sweeps.core.arrays import Floats

CONFIDENCE = 0.95
MIN_POINTS = 3
# In half-widths. Cutting a range at every bend that is merely significant would cost coverage.
_CLEAR = 1.5


@dataclass(frozen=True)
class Estimate:
    """A value and its interval, whose ends are NaN where there is none."""

    value: float
    low: float = np.nan
    high: float = np.nan

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


@cache
def t_quantile(degrees: int, confidence: float = CONFIDENCE) -> float:
    from scipy.special import stdtrit  # `status` starts faster without it.

    return float(stdtrit(degrees, (1 + confidence) / 2))


def half_widths(leave_one_out: Floats, confidence: float = CONFIDENCE) -> Floats:
    """The reach of t intervals, from estimates [seeds, ...] that each leave out one seed."""
    if (n := len(leave_one_out)) < 2:
        return np.full(leave_one_out.shape[1:], np.nan)
    with np.errstate(invalid="ignore"):
        spread = np.sqrt((n - 1) * leave_one_out.var(axis=0))
    return np.asarray(t_quantile(n - 1, confidence) * spread)


def jackknife(value: float, leave_one_out: Floats, confidence: float = CONFIDENCE) -> Estimate:
    reach = float(half_widths(leave_one_out, confidence))
    return Estimate(float(value), float(value - reach), float(value + reach))


def shared_confidence(intervals: int) -> float:
    """For each of several intervals that are to hold together (Bonferroni)."""
    return 1 - (1 - CONFIDENCE) / max(1, intervals)


def leave_one_out_means(by_seed: Floats) -> Floats:
    """Row i is the mean of the other rows. No subtraction, so a mean of zeros is exactly zero."""
    if len(by_seed) < 2:
        return by_seed[:0]
    zero = np.zeros_like(by_seed[:1])
    before = np.concatenate([zero, by_seed[:-1]]).cumsum(axis=0)
    after = np.concatenate([zero, by_seed[:0:-1]]).cumsum(axis=0)[::-1]
    return np.asarray((before + after) / (len(by_seed) - 1))


@dataclass(frozen=True)
class Points:
    """Estimates of y at increasing x, and the same with each seed left out."""

    x: Floats  # [points]
    y: Floats  # [points]
    leave_one_out: Floats  # [seeds, points]; no rows if there is one seed
    seeds: int
    unseen: tuple[Floats, ...] = ()
    """What an outcome that no seed met could add to y, each [points]."""
    confidence: float = CONFIDENCE
    first: int = 0
    """The points before this one are shown, and are no part of the slope."""

    @classmethod
    def from_seeds(cls, x: Floats, by_seed: Floats) -> Self:
        """y is the mean of `by_seed` [seeds, points]."""
        y = by_seed.mean(axis=0) if len(by_seed) else np.full(len(x), np.nan)
        return cls(np.asarray(x, dtype=np.float64), y, leave_one_out_means(by_seed), len(by_seed))

    def as_seen(self) -> Self:
        return replace(self, unseen=()) if self.unseen else self

    def contrasts(self, weights: Floats) -> list[Estimate]:
        """Weighted sums of log y, one for each row of `weights`. Every slope here is one.

        An interval holds the jackknife's, and the jackknife's after each of the `unseen` shifts.
        """
        rows, shifts = (
            np.vstack([self.y, self.leave_one_out]),
            [np.zeros(len(self.y)), *self.unseen],
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log([rows + shift for shift in shifts])
        is_missing = ~np.isfinite(logs)
        sums = np.where(is_missing, 0, logs) @ weights.T  # [shifts, 1 + seeds, contrasts]
        sums[is_missing @ (weights.T != 0)] = np.nan
        values, reach = sums[:, 0], half_widths(sums[:, 1:].swapaxes(0, 1), self.confidence)
        ends = values[0], (values - reach).min(axis=0), (values + reach).max(axis=0)
        return list(map(Estimate, *(end.tolist() for end in ends)))

    def contrast(self, weights: Floats) -> Estimate:
        return self.contrasts(weights[None])[0]

    @property
    def fitted_x(self) -> Floats:
        return self.x[self.first :]

    def settled(self, least_bend: float) -> Self:
        """It leaves out first points for as long as the rest are clearly bent, down to three."""
        points = self
        while len(points.fitted_x) > MIN_POINTS:
            bend = points.as_seen().halves()[2]
            if not abs(bend.value) > max(least_bend, _CLEAR * bend.half_width):
                break
            points = replace(points, first=points.first + 1)
        return points

    def slope_weights(self, part: slice | None = None) -> Floats:
        part = part or slice(self.first, None)
        logs, weights = np.log(self.x[part]), np.zeros(len(self.x))
        centred = logs - logs.sum() / len(logs)
        weights[part] = centred / (centred @ centred)
        return weights

    @cached_property
    def _slopes(self) -> list[Estimate]:
        if (count := len(self.fitted_x)) < MIN_POINTS:
            return [Estimate(np.nan)] * 4
        start = self.first
        parts = None, slice(start, start + (count + 1) // 2), slice(start + count // 2, None)
        whole, first, second = map(self.slope_weights, parts)
        found = self.contrasts(np.array([whole, first, second, second - first]))
        return found if (self.y > 0).all() else [Estimate(np.nan), *found[1:]]

    def slope(self) -> Estimate:
        """Least squares of log y on log x. NaN under three points, or unless every y is over 0."""
        return self._slopes[0]

    def halves(self) -> tuple[Estimate, Estimate, Estimate]:
        """The slope on each half of the points, and the second less the first."""
        _, first, second, bend = self._slopes
        return first, second, bend

    def local_slopes(self) -> list[Estimate]:
        """Between each point and the next."""
        steps = np.diff(np.eye(len(self.x)), axis=0)
        return self.contrasts(steps / np.diff(np.log(self.x))[:, None])

    def log_ratios(self, other: int) -> list[Estimate]:
        """Each log(y / y[other]). The points share their seeds, so the comparisons are paired."""
        return self.contrasts(np.eye(len(self.x)) - np.eye(len(self.x))[other])

    @cached_property
    def _estimates(self) -> list[Estimate]:
        found = []
        for index, log in enumerate(self.contrasts(np.eye(len(self.x)))):
            y = float(self.y[index])
            if math.isnan(log.low) and ((others := self.leave_one_out[:, index]) < 0).any():
                found.append(jackknife(y, others, self.confidence))
            else:
                found.append(Estimate(y, *np.exp([log.low, log.high]).tolist()))
        return found

    def estimates(self) -> list[Estimate]:
        """Each y with its interval, which is made on the log scale unless y can be negative."""
        return self._estimates
