"""Charts that set several series or settings side by side."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_sweeps.core.records import describe, grouped
from rl_sweeps.core.scales import scale
from rl_sweeps.report.answers import lead, outcome_of
from rl_sweeps.report.citations import short_source
from rl_sweeps.report.figures.chart import INK, PALETTE, Chart, Trace
from rl_sweeps.report.figures.traces import (
    fit_label,
    fit_traces,
    has_data,
    marks,
    means_of_finding,
    means_trace,
    spread,
)
from rl_sweeps.report.wording import amount, file_part, plural
from rl_sweeps.stats.comparisons import Contest, contender
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.optimum import Profile
from rl_sweeps.stats.series import Series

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
    return f"{finding.title} in {finding.x}: {describe(labels)}{marks(finding)}"


def exponents_chart(series: Sequence[Series]) -> Chart | None:
    """A row a series, for the finding that it leads with. Those that need a look come first."""
    title = "Measured exponents against theory"
    shown = [f for f in map(lead, series) if not math.isnan(f.slope.value)]
    shown.sort(key=lambda finding: outcome_of(finding).rank)
    if len(shown) > MAX_ROWS:
        title += f", for {MAX_ROWS} of {len(shown)}. Broken and undecided claims come first"
    if not (shown := shown[:MAX_ROWS]):
        return None
    traces = []
    for is_doubtful, label in enumerate(("measured, with 95% interval", "inconclusive: no result")):
        own = {
            -r: f.slope for r, f in enumerate(shown) if (f.verdict == "inconclusive") == is_doubtful
        }
        if own:
            x, ends = [s.value for s in own.values()], [(s.low, s.high) for s in own.values()]
            trace = Trace("points", x, list(own), PALETTE[0], label, ends, sideways=True)
            traces.append(replace(trace, is_doubtful=bool(is_doubtful)))
    if covered := {-row: f for row, f in enumerate(shown) if f.bound}:
        at = [f.bound.exponent for f in covered.values() if f.bound], list(covered)
        sources = list(map(short_source, covered.values()))
        traces.append(
            Trace("ticks", *at, PALETTE[1], "theory (an upper bound)", point_names=sources)
        )
    rows = list(map(_caption, shown))
    return Chart("exponents", title, "exponent", "", traces, log_x=False, log_y=False, rows=rows)


def _overlaid(key: str, title: str, named: Sequence[tuple[str, Finding]]) -> Chart:
    traces, first = list[Trace](), named[0][1]
    for index, (name, finding) in enumerate(named):
        label = f"{name}: {fit_label(finding)}, {plural(finding.points.seeds, 'seed')}"
        traces += means_of_finding(finding, index, label), *fit_traces(finding, index, name)
    return Chart(key, title, scale(first.x).words, first.value_title, traces)


def contest_charts(contest: Contest) -> list[Chart]:
    """On the seeds and points that were compared. If those differ, each pair has a chart."""
    main = contest.series[0].main.y
    y = main if any(pair.y == main for pair in contest.comparisons) else contest.comparisons[0].y
    pairs = [
        [(contender(pair.first), pair.finding), (contender(pair.second), pair.others)]
        for pair in contest.comparisons
        if pair.y == y
    ]
    named = [one for pair in pairs for one in pair]
    grounds = grouped(named, lambda one: (one[1].seeds.tolist(), one[1].points.fitted_x.tolist()))
    if len(grounds) > 1 and len(pairs) > 1:
        shown = enumerate(pairs[: len(PALETTE)], 1)
        charts = [_overlaid(f"{file_part(y)}-{n}", contest.name, pair) for n, pair in shown]
    else:
        each, title = list(dict(named).items()), contest.name
        title += f": the first {len(PALETTE)} of {len(each)}" if len(each) > len(PALETTE) else ""
        charts = [_overlaid(file_part(y), title, each[: len(PALETTE)])]
    return list(filter(has_data, charts))
