"""The parts that several charts share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rl_sweeps.report.citations import LOWER_BOUND, short_source
from rl_sweeps.report.figures.chart import INK, PALETTE, Chart, Trace
from rl_sweeps.report.wording import exponent, interval
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.slopes import Estimate, Points


def estimates_trace(x: Sequence[float], found: Sequence[Estimate], index: int, label: str) -> Trace:
    intervals = [(estimate.low, estimate.high) for estimate in found]
    values = [estimate.value for estimate in found]
    return Trace("points", x, values, PALETTE[index % len(PALETTE)], label, intervals, marker=index)


def means_trace(points: Points, index: int, label: str) -> Trace:
    return estimates_trace(points.x.tolist(), points.estimates(), index, label)


def means_of_finding(finding: Finding, index: int, label: str) -> Trace:
    trace = means_trace(finding.points, index, label)
    return replace(trace, is_doubtful=finding.verdict == "inconclusive")


def marks(finding: Finding) -> str:
    """What must stand wherever its slope does."""
    words = {"inconclusive": finding.verdict == "inconclusive", "stale": bool(finding.stale)}
    said = ", ".join(word for word, holds in words.items() if holds)
    return f" ({said})" if said else ""


def fitted_line(finding: Finding, slope: float) -> tuple[list[float], list[float]]:
    """From the left end of the fitted line. A bound hides its constant, so only its slope shows."""
    x, y = np.log(finding.points.fitted_x), np.log(finding.points.y[finding.points.first :])
    start = y.mean() + finding.slope.value * (x[0] - x.mean()) if len(x) > 2 else y[0]
    ends = x[[0, -1]]
    return np.exp(ends).tolist(), np.exp(start + slope * (ends - ends[0])).tolist()


def fit_traces(finding: Finding, index: int, of: str) -> Iterator[Trace]:
    """The fitted line, if there is one, to go with a `means_trace` that has the label."""
    if not math.isnan(finding.slope.value):
        line = fitted_line(finding, finding.slope.value)
        name, is_doubtful = f"fit of {of}" if of else "fit", finding.verdict == "inconclusive"
        yield Trace(
            "line", *line, PALETTE[index], name=name + marks(finding), is_doubtful=is_doubtful
        )


def fit_label(finding: Finding) -> str:
    mark = marks(finding)
    if math.isnan(finding.slope.value):
        return f"no slope{mark}"
    bracket = "" if math.isnan(finding.slope.low) else f" {interval(finding.slope)}"
    return f"slope {exponent(finding.slope.value)}{bracket}{mark}"


def theory_traces(finding: Finding) -> Iterator[Trace]:
    if len(finding.points.x) < 2 or not (finding.points.y > 0).all():
        return
    if bound := finding.bound:
        label = f"{short_source(finding) or 'theory'}: slope {exponent(bound.exponent)}"
        yield Trace("dashed", *fitted_line(finding, bound.exponent), INK, label)
    elif finding.accumulates and not finding.measure.part_of:
        yield Trace("dotted", *fitted_line(finding, 1), INK, "no learning: slope 1")
    if finding.lower_bound is not None:
        label = f"lower bound, {LOWER_BOUND.short}: slope {exponent(finding.lower_bound)}"
        yield Trace("dotted", *fitted_line(finding, finding.lower_bound), INK, label)


def spread(count: int, most: int) -> list[int]:
    return sorted({round(index) for index in np.linspace(0, count - 1, min(count, most))})


def has_data(chart: Chart) -> bool:
    measured = (y for trace in chart.traces if trace.colour != INK for y in trace.y)
    return any(y > 0 if chart.log_y else math.isfinite(y) for y in measured)
