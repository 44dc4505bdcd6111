"""Charts that set several series or settings side by side."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_sweeps.core.records import describe, grouped
from rl_sweeps.core.scales import scale
from rl_sweeps.report.citations import short_source
from rl_sweeps.report.figures.chart import INK, PALETTE, Chart, Trace
from rl_sweeps.report.figures.traces import (
    estimates_trace,
    fit_label,
    fit_traces,
    has_data,
    means_trace,
    spread,
)
from rl_sweeps.report.wording import amount, file_part
from rl_sweeps.stats.comparisons import Contest, contender
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.optimum import Profile

MAX_ROWS = 30


def profile_chart(profile: Profile) -> Chart:
    cuts = [profile.cuts[index] for index in spread(len(profile.cuts), len(PALETTE))]
    values = np.concatenate([cut.points.x for cut in cuts])
    means = np.concatenate([cut.points.y for cut in cuts])
    traces: list[Trace] = []
    height = [float(means[means > 0].min(initial=means.max())), float(means.max())]
    for index, cut in enumerate(cuts):
        means_at = means_trace(cut.points, index, f"{profile.axis} = {amount(cut.budget)}")
        traces += means_at, Trace("line", means_at.x, means_at.y, PALETTE[index])
    choices = {cut.theory_choice: index for index, cut in enumerate(cuts) if cut.theory_choice}
    for choice, index in choices.items():
        where = "" if len(choices) == 1 else f" at {profile.axis} = {amount(cuts[index].budget)}"
        label = f"theory's choice{where}: {amount(choice)}"
        traces.append(
            Trace("dashed", [choice] * 2, height, PALETTE[index] if where else INK, label)
        )
    log_x, measure = bool(0 < 4 * values.min() < values.max()), profile.measure
    return Chart(file_part(measure.name), profile.name, profile.key, measure.title, traces, log_x)


def _caption(finding: Finding) -> str:
    """Keys lose their group's name, unless that alone tells two of them apart."""
    short = {key.split(".", 1)[-1]: value for key, value in finding.labels.items()}
    labels = short if len(short) == len(finding.labels) else finding.labels
    mark = " (stale)" if finding.stale else ""
    return f"{finding.title} in {finding.x}: {describe(labels)}{mark}"


def exponents_chart(findings: Sequence[Finding]) -> Chart | None:
    """A row a finding; or, if they are too many, measured against theory."""
    shown = [f for f in findings if f.measure.judged and not math.isnan(f.slope.value)]
    shown = [f for group in grouped(shown, lambda f: (f.x, f.y)) for f in group]
    covered = [(index, f.bound.exponent) for index, f in enumerate(shown) if f.bound]
    measured = "measured, with 95% interval"
    title = "Measured exponents against theory"
    if len(shown) > MAX_ROWS and covered:
        theory = [value for _, value in covered]
        points = estimates_trace(theory, [shown[index].slope for index, _ in covered], 0, measured)
        points = replace(points, point_names=[_caption(shown[index]) for index, _ in covered])
        ends = [min(*theory, *points.y), max(*theory, *points.y)]
        diagonal = Trace("dashed", ends, ends, INK, "equal to the theory")
        title += ", some of them stale" if any(finding.stale for finding in shown) else ""
        axes = "theory's exponent", "measured exponent"
        return Chart("exponents", title, *axes, [diagonal, points], log_x=False, log_y=False)
    if not shown:
        return None
    if len(shown) > MAX_ROWS:
        title, shown = f"Measured exponents: the first {MAX_ROWS} of {len(shown)}", shown[:MAX_ROWS]
    slopes = [f.slope for f in shown]
    x, y = [s.value for s in slopes], [-row for row in range(len(shown))]
    traces = [Trace("points", x, y, PALETTE[0], measured, [(s.low, s.high) for s in slopes], True)]
    if covered:
        at = [value for _, value in covered], [-row for row, _ in covered]
        sources = [short_source(shown[row]) for row, _ in covered]
        label = "theory (an upper bound)"
        traces.append(Trace("ticks", *at, PALETTE[1], label, point_names=sources))
    rows = list(map(_caption, shown))
    return Chart("exponents", title, "exponent", "", traces, log_x=False, log_y=False, rows=rows)


def contest_charts(contest: Contest) -> list[Chart]:
    """The agents overlaid, on the first's main measure if all have it, or else on one compared."""
    shown, main = contest.series[: len(PALETTE)], contest.series[0].main
    if not all(any(finding.y == main.y for finding in one.findings) for one in shown):
        main = contest.comparisons[0].finding
    traces = []
    for index, series in enumerate(shown):
        for finding in (finding for finding in series.findings if finding.y == main.y):
            label = f"{contender(series)}: {fit_label(finding)}"
            traces.append(means_trace(finding.points, index, label))
            traces += fit_traces(finding, index, contender(series))
    title = contest.name
    if len(shown) < len(contest.series):
        title += f": the first {len(shown)} of {len(contest.series)}"
    chart = Chart(file_part(main.y), title, scale(main.x).words, main.title, traces)
    return [chart] if has_data(chart) else []
