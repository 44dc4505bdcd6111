"""A finding is one row of slopes.csv: a series, a measure, its slope and its verdict."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.measures import Measure
from rl_sweeps.core.records import OVER, Labels
from rl_sweeps.stats.ladders import Ladder
from rl_sweeps.stats.readings import Reading
from rl_sweeps.stats.slopes import Estimate, Points
from rl_sweeps.stats.table import stale_text
from rl_sweeps.theory.bound import Bound

_LONG_SPAN = 1e4


def without_nan(values: dict[str, Any]) -> dict[str, Any]:
    return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in values.items()}


def in_words(verdict: str, covers: float | None) -> str:
    return f"{verdict} in {covers:.0%} of runs" if covers else verdict


@dataclass(frozen=True)
class Finding:
    labels: Labels
    x: str
    measure: Measure
    points: Points
    bound: Bound | None = None
    quantile: float | None = None
    """If set, its points are that quantile over seeds, and not the mean."""
    seeds: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    readings: tuple[Reading, ...] = ()
    """One for each point."""
    ladders: tuple[Ladder, ...] = ()
    """The searches behind its points, and the censored ones."""
    author: str = ""
    """The packaged class that makes its claim, if one does."""
    flaws: tuple[str, ...] = ()
    """Why the runs themselves cannot be trusted."""
    remarks: tuple[str, ...] = ()
    """What else a reader must know of the runs."""
    verdict: str = ""
    reasons: tuple[str, ...] = ()
    """Why it is `inconclusive` or `exact`, the flaws among them."""
    notes: tuple[str, ...] = ()
    """All that is said of it, the reasons first."""
    curved: bool = False
    cannot_tell: bool = False
    """Whether the bound's logarithms allow so much that no slope could be `above`."""
    forced: float = 0.0
    """The share of its last point that epsilon forces."""
    covers: float | None = None
    """If stuck runs could change it and were not looked for: the share of runs that it is about."""
    effort_shift: Estimate = Estimate(math.nan)  # noqa: RUF009
    """By how much a longer last fit moves the slope, if its runs tried one."""
    next: str = ""
    """The overrides that are most likely to decide it, if it is undecided."""

    @property
    def y(self) -> str:
        """Such as regret, or regret_q90 for its 90% quantile."""
        name = self.measure.name
        return f"{name}_q{100 * self.quantile:g}" if self.quantile else name

    @property
    def title(self) -> str:
        title = self.measure.title
        return f"{100 * self.quantile:g}% quantile of {title}" if self.quantile else title

    @property
    def is_joint(self) -> bool:
        """If so, each point is a geometric mean over the other axes of a grid."""
        return any(reading.parts for reading in self.readings)

    @property
    def value_title(self) -> str:
        return f"{self.title}, geometric mean" if self.is_joint else self.title

    @property
    def slope(self) -> Estimate:
        return self.points.slope()

    @property
    def halves(self) -> tuple[Estimate, Estimate]:
        return self.points.halves()[:2]

    @property
    def by_seed(self) -> Floats | None:
        """[seeds, points], where each seed has a value at each point."""
        columns = [reading.by_seed for reading in self.readings]
        if not columns or any(column is None for column in columns):
            return None
        return np.array(columns).T.reshape(self.points.seeds, len(columns))

    @property
    def stale(self) -> str:
        """What has changed since some of its runs were computed."""
        return stale_text(block for one in self.readings for block in (one.block, *one.parts))

    @property
    def is_worst_case(self) -> bool:
        return any(reading.position.chosen("worst") for reading in self.readings)

    @property
    def accumulates(self) -> bool:
        """Whether it is a sum over x, which is at most linear in the long run."""
        return bool(self.x) and self.measure.linear_in == self.x

    @property
    def one_logarithm(self) -> float:
        """What a factor log x adds to a slope: 1 / |ln x|, at the range's geometric middle."""
        if not len(self.points.x):
            return math.nan
        middle = float(np.log(self.points.fitted_x).mean())
        return 1 / max(1.0, middle * (self.bound.direction if self.bound else 1))

    @property
    def allowance(self) -> float:
        return self.bound.log_power * self.one_logarithm if self.bound else math.nan

    @property
    def is_burning_in(self) -> bool:
        """Whether regret is still steep and so small that no agent could be sure to lose less.

        A family's worst member is of that kind at any T, unless even the easiest is not yet learnt.
        """
        if not (self.accumulates and self.measure.is_regret and self.slope.value > 1 / 2):
            return False
        last, T = self.readings[-1], self.points.x[-1]
        if self.slope.value < 3 / 4 and self.points.fitted_x[0] * _LONG_SPAN <= T:
            return False  # Learning would have bent it by now.
        at, claims = last.position, last.block.claims
        is_fixed = all(at.labels[key] in at.over[key].attained for key in at.chosen("worst"))
        is_small = last.value < claims.noise_scale * math.sqrt(T * math.log(T))
        return is_fixed and is_small

    @property
    def is_decided(self) -> bool:
        if self.verdict == "within_logs":
            return self.allowance <= 2 * self.measure.tolerance
        return self.verdict not in ("inconclusive", "consistent", "transient")

    @property
    def verdict_in_words(self) -> str:
        return in_words(self.verdict, self.covers)

    @property
    def lower_bound(self) -> float | None:
        own = (b for b in self.measure.lower_bounds if (b.x, b.y) == (self.x, self.y))
        return next((bound.exponent for bound in own), None)

    def record(self) -> dict[str, Any]:
        """JSON values, with None for what is missing."""
        slope, (first, second) = self.slope, self.halves
        values = {
            **{key: value for key, value in self.labels.items() if key != OVER},
            "x": self.x,
            "y": self.y,
            "slope": slope.value,
            "low": slope.low,
            "high": slope.high,
            "seeds": self.points.seeds,
            "theory": self.bound.exponent if self.bound else None,
            "verdict": self.verdict or None,
            "note": "; ".join(self.notes),
            "points": len(self.points.fitted_x),
            "first_half": first.value,
            "second_half": second.value,
            "allowance": self.allowance,
            "source": self.bound.source if self.bound else None,
            "lower_bound": self.lower_bound,
            OVER: self.labels.get(OVER),
            "fitted_from": float(self.points.fitted_x[0]) if len(self.points.x) else None,
            "covers": self.covers,
            "next": self.next or None,
            "effort_shift": self.effort_shift.value,
            "effort_low": self.effort_shift.low,
            "effort_high": self.effort_shift.high,
        }
        return without_nan(values)
