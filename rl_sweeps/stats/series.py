"""Gives a line its findings. Every slope and verdict, by whatever route, is made here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rl_sweeps.core.arrays import Ints
from rl_sweeps.core.measures import Measure
from rl_sweeps.core.records import Labels, describe
from rl_sweeps.stats import caveats, effort
from rl_sweeps.stats.advice import next_overrides
from rl_sweeps.stats.bounds import line_bound
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.joint import product_law_flaws
from rl_sweeps.stats.ladders import Ladder
from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.readings import Reader, Reading, as_points
from rl_sweeps.stats.slopes import Points, shared_confidence
from rl_sweeps.stats.table import Block, common_seeds, finalists, measuring_seeds, stale_changes
from rl_sweeps.stats.verdicts import judged
from rl_sweeps.theory.bound import Bound


@dataclass(frozen=True)
class Series:
    """Points that differ in one scale, `x`, and a finding for each of their measures."""

    line: Line[Block]
    findings: list[Finding]

    @property
    def x(self) -> str:
        return self.line.x

    @property
    def labels(self) -> Labels:
        return self.line.labels

    @property
    def name(self) -> str:
        return describe(self.labels)

    @property
    def point_name(self) -> str:
        """For a single point, whose budget is then no scale, and a part of its name."""
        at = self.line.first
        if at.is_rung or not at.budget_key:
            return self.name
        return describe(self.labels | {at.budget_key: at.nominal_budget})

    @property
    def main(self) -> Finding:
        """The usual one, unless that has no claim and another has.

        The worst total is only its forced part at the largest gap, so there the other part leads.
        """
        first = self.findings[0]
        leading = [finding for finding in self.findings if finding.measure.leads]
        if first.is_worst_case:
            leading += (f for f in self.parts_of(first) if f.measure.judged)
        usual = leading[0] if leading else first
        return next((f for f in (usual, *self.findings) if f.bound and f.verdict), usual)

    def parts_of(self, total: Finding) -> list[Finding]:
        parts = (f for f in self.findings if f.measure.part_of == total.measure.name)
        return [part for part in parts if part.quantile == total.quantile]

    @property
    def ladders(self) -> Sequence[Ladder]:
        return self.findings[0].ladders

    @property
    def stale(self) -> list[str]:
        return stale_changes(self.line.items)


def started(line: Line[Block], measure: Measure) -> list[list[Block]]:
    """The points at which some seed has the measure."""
    return [
        point for point in line.points if len(common_seeds(finalists(point), measure.stored_as))
    ]


def _seeds(line: Line[Block], measure: Measure) -> Ints:
    """A seed counts only if it has the measure at every point that has any."""
    return measuring_seeds(started(line, measure), measure.stored_as)


def _rounded(points: Points, measure: Measure, readings: Sequence[Reading]) -> Points:
    limits = [r.block.claims.rounding.get(measure.name, measure.rounding) for r in readings]
    is_zero = np.abs(points.y) <= limits
    return replace(points, y=np.where(is_zero, 0.0, points.y)) if is_zero.any() else points


def finding_of(
    line: Line[Block],
    measure: Measure,
    quantile: float | None = None,
    seeds: Ints | None = None,
    typed: Bound | None = None,
) -> Finding:
    """`seeds` replace all those that it could use, and `typed` the claim that it carries."""
    present = started(line, measure)
    if seeds is None:
        seeds = measuring_seeds(present, measure.stored_as)
    reader = Reader(measure, seeds, line.key, quantile)
    if line.first.chosen("best") and measure.is_recent:
        reader = replace(reader, tuning_seeds=_seeds(line, line.items[0].claims.measures[0]))
    readings = list(map(reader.read, present))
    if measure.crossing_of:  # A search that has not finished is censored, and says so.
        waiting = replace(reader, seeds=seeds[:0])
        readings += [waiting.read(point) for point in line.points if point not in present]
        readings.sort(key=lambda reading: reading.position.at(line.x))
    kept = tuple(one for one in readings if not (one.flaws and np.isnan(one.value)))
    points = _rounded(as_points(kept, line.x, len(seeds)), measure, kept)
    if line.across:
        points = replace(points, confidence=shared_confidence(1 + len(line.across)))
    elif line.key == line.first.budget_key == measure.linear_in:
        points = points.settled(measure.tolerance / 5)
    bound = line_bound(line, measure.name, typed)
    ladders = tuple(reading.ladder for reading in readings if reading.ladder)
    author, *others = {block.claims.author for block in line.items}
    found = line.labels, line.x, measure, points, bound, quantile, seeds, kept, ladders
    shift = effort.shift(points, [one.parts or [one.block] for one in kept], measure, seeds)
    finding = Finding(*found, author="" if others else author, effort_shift=shift)
    flaws = [*caveats.flaws(line, finding, readings), *effort.flaws(shift, measure)]
    if line.across:
        flaws += product_law_flaws(replace(line, points=present), reader)
    finding = replace(finding, flaws=(*flaws,), forced=caveats.forced_share(finding))
    finding = replace(finding, covers=caveats.share_covered(finding))
    return judged(replace(finding, remarks=(*caveats.remarks(line, finding, readings),)))


def measures_of(line: Line[Block]) -> Iterator[Measure]:
    declared = {m.name: m for block in line.items for m in block.claims.measures}
    for measure in declared.values():
        # A wait does not grow with the budget, which only censors it.
        if measure.censored_unless and line.key == line.first.budget_key and not line.is_single:
            continue
        if not (measure.is_recent and all(measure.name not in b.values for b in line.items)):
            yield measure


def _overtaken(total: Finding, parts: Sequence[Finding]) -> bool:
    """A total cannot stay under the bound if a part of it, which is steeper, does not."""
    if total.quantile or not (total.verdict == "below" and total.bound and total.accumulates):
        return False
    slopes = (part.slope for part in parts if part.measure.judged)
    return any(s.low > total.slope.high and s.high >= total.bound.exponent for s in slopes)


def series_of(
    line: Line[Block], measures: Sequence[Measure] = (), typed: Bound | None = None
) -> Series:
    """Finished or not. It takes the line's own measures unless it is given some."""
    measures = measures or list(measures_of(line))
    findings = [finding_of(line, measure, typed=typed) for measure in measures]
    if (quantile := line.first.quantile) and not line.first.is_rung:
        findings += [finding_of(line, m, quantile, typed=typed) for m in measures if m.judged]
    whole = Series(line, findings)
    findings = [
        replace(f, verdict="transient") if _overtaken(f, whole.parts_of(f)) else f for f in findings
    ]
    return Series(line, [replace(f, next=next_overrides(line, f)) for f in findings])
