"""Paired comparisons of the agents that did the same work.

For each seed left out, the difference of two slopes is taken, and those are jackknifed. That is
valid however much the agents' runs are correlated through their seeds and instances.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from rl_sweeps.core.keys import TRIAL, top_key
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import OVER, SOURCE, describe, grouped
from rl_sweeps.stats.finding import Finding, in_words, without_nan
from rl_sweeps.stats.lines import chosen_over
from rl_sweeps.stats.series import Series, finding_of, started
from rl_sweeps.stats.slopes import Estimate, Points, shared_confidence
from rl_sweeps.stats.table import measuring_seeds
from rl_sweeps.stats.verdicts import MIN_SEEDS

# Past this many agents on one piece of work, each is compared with the first alone.
MOST_FOR_ALL_PAIRS = 12


def _is_agents(key: str) -> bool:
    """Whether a key says who does the work, and not what the work is."""
    return top_key(key) in ("agent", "architecture", TRIAL, SOURCE)


def contender(series: Series) -> str:
    """Its agent, with the settings that tell it from others."""
    tuned = [key for key in series.line.first.over if _is_agents(key)]
    own = {key: value for key, value in series.labels.items() if _is_agents(key)}
    return describe(own | ({OVER: f"tuned in {' and '.join(tuned)}"} if tuned else {}))


@dataclass(frozen=True)
class Comparison:
    first: Series
    second: Series
    finding: Finding
    """The first's, on the points and seeds that both have."""
    others: Finding
    """The second's, likewise."""
    difference: Estimate
    """The first's slope less the second's."""
    ratio: Estimate
    """The first's mean over the second's, at the largest x that both have."""
    pairs: int
    flaws: tuple[str, ...]
    covers: float | None = None
    """The lesser of its two findings'."""

    @property
    def y(self) -> str:
        return self.finding.y

    @property
    def at(self) -> float:
        return float(self.finding.points.x[-1])

    @property
    def verdict(self) -> str:
        low, high = self.difference.low, self.difference.high
        if self.flaws or math.isnan(low):
            return "inconclusive"
        if max(-low, high) <= self.finding.measure.tolerance:
            return "same"
        return "higher" if low > 0 else "lower" if high < 0 else "inconclusive"

    @property
    def verdict_in_words(self) -> str:
        return in_words(self.verdict, None if self.verdict == "inconclusive" else self.covers)

    def record(self) -> dict[str, Any]:
        labels, other = self.first.labels, self.second.labels
        who = TRIAL if labels.get(TRIAL) else "agent"
        versus = {f"versus.{k}": v for k, v in other.items() if k != who and v != labels.get(k)}
        values = {
            who: labels[who],
            "versus": other[who],
            **labels,
            **versus,
            "x": self.first.x,
            "y": self.y,
            "difference": self.difference.value,
            "low": self.difference.low,
            "high": self.difference.high,
            "at": self.at,
            "ratio": self.ratio.value,
            "ratio_low": self.ratio.low,
            "ratio_high": self.ratio.high,
            "seeds": self.finding.points.seeds,
            "pairs": self.pairs,
            "verdict": self.verdict,
            "note": "; ".join(self.flaws),
            "covers": self.covers,
        }
        return without_nan(values)


@dataclass(frozen=True)
class Contest:
    """The agents on one piece of work."""

    series: Sequence[Series]
    comparisons: list[Comparison]

    @property
    def name(self) -> str:
        first = self.series[0]
        work = {k: v for k, v in first.labels.items() if not _is_agents(k) and k != OVER}
        chosen = {k: choice for k, choice in first.line.first.over.items() if not _is_agents(k)}
        over = [chosen_over(Position(over=chosen))] if chosen else []
        if first.line.across:
            over.append("joint fit")
        name = describe(work | {OVER: ", ".join(over)})
        if first.labels.get(TRIAL):
            return f"Trials, {name}" if name else "Trials"
        return f"Agents on {name}"


def paired(first: Points, second: Points, pairs: int) -> tuple[Estimate, Estimate]:
    """The difference of slopes and the last ratio, on the same x and seeds."""
    none, count = np.zeros(len(first.x)), len(first.x)
    both = Points(
        np.concatenate([first.x, second.x]),
        np.concatenate([first.y, second.y]),
        np.hstack([first.leave_one_out, second.leave_one_out]),
        first.seeds,
        (
            *(np.concatenate([shift, none]) for shift in first.unseen),
            *(np.concatenate([none, shift]) for shift in second.unseen),
        ),
        shared_confidence(pairs),
    )
    last, difference = np.eye(count)[-1], Estimate(math.nan)
    if not math.isnan(first.slope().value + second.slope().value):
        difference = both.contrast(np.concatenate([first.slope_weights(), -second.slope_weights()]))
    log_ratio = both.contrast(np.concatenate([last, -last]))
    return difference, Estimate(*np.exp([log_ratio.value, log_ratio.low, log_ratio.high]).tolist())


def _on_common_ground(pair: Sequence[Series], findings: Sequence[Finding]) -> list[Finding]:
    """Both on the points and seeds that both finished."""
    measure, quantile = findings[0].measure, findings[0].quantile
    first, second = ({*map(one.line.place, started(one.line, measure))} for one in pair)
    lines = [
        replace(line, points=[p for p in line.points if line.place(p) in first & second])
        for line in (one.line for one in pair)
    ]
    if not lines[0].points:
        return []
    own, others = (measuring_seeds(line.points, measure.stored_as) for line in lines)
    seeds = np.intersect1d(own, others)
    both = [
        finding
        if (len(line.points), len(seeds)) == (len(one.line.points), finding.points.seeds)
        else finding_of(line, measure, quantile, seeds)
        for one, finding, line in zip(pair, findings, lines, strict=True)
    ]
    start = max(finding.points.first for finding in both)
    return [replace(finding, points=replace(finding.points, first=start)) for finding in both]


def _flaws(first: Finding, second: Finding) -> Iterator[str]:
    one, other = first.points, second.points
    if one.seeds < MIN_SEEDS:
        yield f"under {MIN_SEEDS} seeds in common"
    if np.array_equal(one.leave_one_out, other.leave_one_out) and first.slope.half_width > 0:
        yield "their runs are identical, so what tells them apart does nothing here"
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = Points(one.x, one.y / other.y, one.leave_one_out / other.leave_one_out, one.seeds)
    early, late, bend = replace(ratios, first=one.first).halves()
    if bend.low * bend.high > 0 and abs(bend.value) > 2 * first.measure.tolerance:
        yield f"curved: the difference goes from {early.value:.2f} to {late.value:.2f}"


def _problems(series: Series) -> dict[object, set[str]]:
    """At each point, those that its worst case is taken over."""
    return {
        series.line.place(point): {
            repr(
                [pair for pair in block.position.member_labels().items() if not _is_agents(pair[0])]
            )
            for block in point
        }
        for point in series.line.points
    }


def _compare(pair: Sequence[Series], pairs: int) -> Iterator[Comparison]:
    others = {finding.y: finding for finding in pair[1].findings}
    first, second = map(_problems, pair)
    is_uneven = any(first[place] != second[place] for place in first.keys() & second.keys())
    for own in pair[0].findings:
        if own.y not in others or not own.measure.judged:
            continue
        common = _on_common_ground(pair, whole := [own, others[own.y]])
        # They differ in their number of points if one of them is censored.
        if common and len(common[0].points.x) == len(common[1].points.x) > 0:
            flaws = [flaw for finding in whole for flaw in finding.flaws]
            flaws += (
                f"{contender(one)} is itself inconclusive"
                for one, finding in zip(pair, whole, strict=True)
                if finding.verdict == "inconclusive" and not finding.flaws
            )
            flaws += (f"stale: {change}" for one in pair for change in one.stale)
            if is_uneven:
                flaws.append("their worst cases are taken over different problems")
            said = tuple(dict.fromkeys([*flaws, *_flaws(*common)]))
            difference, ratio = paired(common[0].points, common[1].points, pairs)
            covers = min(filter(None, (finding.covers for finding in whole)), default=None)
            yield Comparison(
                pair[0], pair[1], common[0], common[1], difference, ratio, pairs, said, covers
            )


def _work(series: Series) -> tuple[object, ...]:
    line = series.line
    labels = {k: v for k, v in series.labels.items() if not _is_agents(k) and k != OVER}
    over = {key: choice.how for key, choice in line.first.over.items() if not _is_agents(key)}
    return line.key, line.x, line.across, over, labels


def contests(series: Sequence[Series]) -> Iterator[Contest]:
    """One for each group of series that differ in their agent alone.

    Within it, the intervals of each measure hold for all pairs together.
    """
    for group in grouped(series, _work):
        few = len(group) <= MOST_FOR_ALL_PAIRS
        pairs = list(combinations(group, 2)) if few else [(group[0], other) for other in group[1:]]
        if found := [one for pair in pairs for one in _compare(pair, len(pairs))]:
            yield Contest(group, found)
