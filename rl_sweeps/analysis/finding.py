"""A finding is one row of slopes.csv: a series, a measure, its slope and its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rl_sweeps.analysis.slopes import Estimate, Points
from rl_sweeps.analysis.verdicts import (
    doubts,
    log_allowance,
    shows_no_learning,
    tolerances,
    verdict,
)
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.records import Label
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.sample_complexity import LOWER_BOUND

# It is about epsilon T, so it has the theorem's exponent whatever the agent learns.
UNJUDGED = "regret_explore"
_CURVED = "curved:"
SURVIVORS = "some seeds failed, and those that are left may be the lucky ones"


@dataclass(frozen=True)
class Finding:
    labels: dict[str, Label]
    x: str
    y: str
    points: Points
    slope: Estimate
    halves: tuple[Estimate, Estimate]
    bound: Bound | None
    verdict: str
    notes: tuple[str, ...]
    by_seed: Floats | None
    """[seeds, points], where y is a mean over seeds."""

    @property
    def allowance(self) -> float:
        return log_allowance(self.bound.log_power, self.points.x) if self.bound else math.nan

    @property
    def curved(self) -> bool:
        return any(note.startswith(_CURVED) for note in self.notes)

    @property
    def lower_bound(self) -> float | None:
        exponents = {
            b.x: b.exponent for b in LOWER_BOUND.bounds() if b.y == self.y == "samples_needed"
        }
        return exponents.get(self.x)

    def record(self) -> dict[str, Any]:
        """JSON values, with None for what is missing."""
        values = {
            **self.labels,
            "x": self.x,
            "y": self.y,
            "slope": self.slope.value,
            "low": self.slope.low,
            "high": self.slope.high,
            "seeds": self.points.seeds,
            "theory": self.bound.exponent if self.bound else None,
            "verdict": self.verdict or None,
            "note": "; ".join(self.notes),
            "points": len(self.points.x),
            "first_half": self.halves[0].value,
            "second_half": self.halves[1].value,
            "allowance": self.allowance,
            "source": self.bound.source if self.bound else None,
            "lower_bound": self.lower_bound,
        }
        return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in values.items()}


def numbered_notes(findings: Sequence[Finding]) -> tuple[list[str], list[str]]:
    """Footnotes: each finding's marks, such as '1,3', and each distinct note after its number."""
    numbers: dict[str, int] = {}
    marks = [sorted(numbers.setdefault(n, len(numbers) + 1) for n in f.notes) for f in findings]
    notes = [f"{number}. {note}" for note, number in numbers.items()]
    return [",".join(map(str, mark)) for mark in marks], notes


def judge(
    labels: dict[str, Label],
    x: str,
    y: str,
    points: Points,
    bound: Bound | None,
    notes: Sequence[str] = (),
    flaws: Sequence[str] = (),
    by_seed: Floats | None = None,
) -> Finding:
    """`flaws` make the finding inconclusive; `notes` only inform."""
    slope, (first, second, bend) = points.slope(), points.halves()
    flaws = [*flaws, *doubts(points, slope, y)]
    outcome = verdict(points, slope, y, bound, flaws)
    if outcome == "exact":
        flaws = [f"the mean is zero at {x}={points.x[points.y == 0][0]:g}, so there is no slope"]
    remarks = [*flaws, *notes]
    if not bend.low <= 0 <= bend.high and abs(bend.value) > tolerances(y).match:
        remarks.append(
            f"{_CURVED} {first.value:.2f} on the first half, {second.value:.2f} on the second"
        )
    if outcome == "within_logs" and bound and shows_no_learning(slope, y, bound):
        remarks.insert(0, "no sign of learning: only the bound's logarithms cover this slope")
    if y == UNJUDGED:
        outcome, remarks = "", ["set by epsilon, not by learning, so it gets no verdict"]
    if y == "td_error" and bound:
        remarks.append("the TD error's rate holds up to the change in coverage that epsilon brings")
    return Finding(
        labels, x, y, points, slope, (first, second), bound, outcome, tuple(remarks), by_seed
    )
