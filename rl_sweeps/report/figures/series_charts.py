"""The charts of one series."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.records import describe
from rl_sweeps.core.scales import scale
from rl_sweeps.report.citations import short_source
from rl_sweeps.report.figures.chart import GREY, INK, PALETTE, Chart, Style, Trace
from rl_sweeps.report.figures.traces import (
    estimates_trace,
    fit_label,
    fit_traces,
    has_data,
    marks,
    means_of_finding,
    spread,
    theory_traces,
)
from rl_sweeps.report.wording import amount, exponent, file_part
from rl_sweeps.stats.bounds import bound_of
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.series import Series, finding_of

_SEEDS_SHOWN = 32
_CURVE_POINTS = 40
_DEPTH_SHOWN = 30
# A measure of the user's may be called as one of a series' other charts is.
_OTHER_KEYS = ("curves", "ladders", "local_slopes", "over_bound", "parts")

Curves = Mapping[str, Mapping[str, Floats]]


def _member_traces(finding: Finding) -> Iterator[Trace]:
    paths = defaultdict(list)
    for x, reading in zip(finding.points.x.tolist(), finding.readings, strict=True):
        for name, value in reading.members:
            paths[name].append((x, value))
    # Members far under the envelope would squeeze it into a corner.
    floor = finding.points.y.min() / _DEPTH_SHOWN
    for index, (name, path) in enumerate(paths.items()):
        shown = [(x, y) for x, y in path if y >= floor]
        style: Style = "faint" if len(shown) > 1 else "seeds"
        label = "" if index else f"each of the {len(paths)} members"
        yield Trace(style, [x for x, _ in shown], [y for _, y in shown], GREY, label, name=name)
    levels = [reading.cross_fitted for reading in finding.readings]
    if not np.isnan(levels).all():
        label = "chosen on half the seeds, measured on the rest"
        yield Trace("dotted", finding.points.x.tolist(), levels, PALETTE[1], label)


def _chosen_charts(series: Series, finding: Finding) -> Iterator[Chart]:
    """For each key, the values that were tried and the one that was taken."""
    x = finding.points.x.tolist()
    for key, choice in series.line.first.over.items():
        tried = {(b.position.at(series.x), b.position.labels[key]) for b in series.line.items}
        grid = sorted((at, float(v)) for at, v in tried if isinstance(v, int | float))
        values = [reading.position.labels[key] for reading in finding.readings]
        taken = [
            (at, float(v)) for at, v in zip(x, values, strict=True) if isinstance(v, int | float)
        ]
        log_y, signed = all(v for _, v in grid), any(v < 0 for _, v in grid)
        size = abs if log_y else float
        traces = [Trace("seeds", [at for at, _ in grid], [size(v) for _, v in grid], GREY, "tried")]
        for index, sign in enumerate(("positive", "negative")):
            if own := [(at, size(v)) for at, v in taken if (v < 0) == index]:
                label = f"{choice.how} for {finding.title}" + (f", {sign}" if signed else "")
                traces.append(
                    Trace(
                        "points",
                        [at for at, _ in own],
                        [v for _, v in own],
                        PALETTE[index],
                        label,
                        marker=index,
                    )
                )
        if taken:
            name = f"size of {key}" if signed and log_y else key
            stem = f"chosen-{file_part(key.replace('.', '_'))}"
            yield Chart(stem, series.name, scale(series.x).words, name, traces, log_y=log_y)


def _over_bound_chart(series: Series, finding: Finding) -> Chart:
    """Each line of a joint fit's grid, divided by the claimed powers. A tight claim lies flat."""
    line = series.line
    names = [line.first.axes[key] for key in (line.key, *line.across)]
    powers = {x: b.exponent for x in names if (b := bound_of(line.items, x, finding.y))}
    traces = []
    for index, one in enumerate(line.slices()):
        own = finding_of(one, finding.measure)
        claimed = [
            math.prod(r.position.at(x) ** p for x, p in powers.items()) for r in own.readings
        ]
        label = "" if index else f"each value of {' and '.join(line.across)}"
        name = describe({key: one.first.at(one.first.axes[key]) for key in line.across})
        at, ratios = own.points.x.tolist(), (own.points.y / claimed).tolist()
        traces.append(Trace("faint", at, ratios, PALETTE[0], label, name=name))
    product = " ".join(f"{x}^{power:.3g}" for x, power in powers.items())
    y_label = f"over {product}" if powers else finding.title
    title = f"{series.name}: {finding.title}"
    return Chart("over_bound", title, scale(line.x).words, y_label, traces)


def slope_chart(finding: Finding) -> Chart:
    points, one_run = finding.points, next((r.block.claims.one_run for r in finding.readings), "")
    traces: list[Trace] = []
    if is_envelope := any(reading.members for reading in finding.readings):
        traces += _member_traces(finding)
    elif points.seeds > 1 and (by_seed := finding.by_seed) is not None:
        shown = by_seed[:_SEEDS_SHOWN]
        label = "single seeds" if len(shown) == points.seeds else f"first {len(shown)} seeds"
        x = np.tile(points.x, len(shown)).tolist()
        names = [f"seed {seed}" for seed in finding.seeds[:_SEEDS_SHOWN].tolist() for _ in points.x]
        traces.append(Trace("seeds", x, shown.ravel().tolist(), label=label, point_names=names))
    label = f"{points.seeds} seeds, with 95% interval" if points.seeds > 1 else one_run
    what = "quantile" if finding.quantile else "mean"
    what = f"envelope: {what}" if is_envelope else what
    what = f"geometric mean over the grid, of the {what}" if finding.is_joint else what
    if zeros := int((points.y == 0).sum()):
        label += f" ({zeros} at zero not shown)"
    chosen = [describe(one.position.member_labels()) for one in finding.readings if is_envelope]
    traces.append(replace(means_of_finding(finding, 0, f"{what} of {label}"), point_names=chosen))
    fits = fit_traces(finding, 0, "")
    traces += (replace(fit, label=f"fit: {fit_label(finding)}", name="") for fit in fits)
    axes, key = (scale(finding.x).words, finding.value_title), file_part(finding.y)
    key = f"{key}-slope" if key in _OTHER_KEYS else key
    return Chart(key, describe(finding.labels), *axes, [*traces, *theory_traces(finding)])


def _parts_chart(series: Series, parts: Sequence[Finding]) -> Chart:
    traces = []
    for index, part in enumerate(parts):
        traces.append(means_of_finding(part, index, f"{part.title}: {fit_label(part)}"))
        traces += fit_traces(part, index, part.title)
    return Chart(
        "parts", series.name, scale(series.x).words, "regret", [*traces, *theory_traces(parts[0])]
    )


def _local_slopes_chart(series: Series, finding: Finding) -> Chart:
    x = finding.points.x
    nudge = (x[-1] / x[0]) ** 0.015  # So that one measure's intervals do not hide the other's.
    middles, ends = np.sqrt(x[1:] * x[:-1]), x[[0, -1]].tolist()
    total = series.findings[0]
    related = [total, *series.parts_of(total)] if series.parts_of(total) else []
    names = {finding.y, *(one.y for one in related if one.measure.judged)}
    shown = [one for one in series.findings if one.y in names]
    spans = [f"from {amount(left)} to {amount(right)}" for left, right in pairwise(x)]
    traces = []
    for index, one in enumerate(shown):
        at = (middles * nudge**index).tolist()
        trace = estimates_trace(at, one.points.local_slopes(), index, one.title + marks(one))
        traces.append(replace(trace, point_names=spans, true_x=middles.tolist()))
    if bound := finding.bound:
        label = f"{short_source(finding) or 'theory'}: {exponent(bound.exponent)}"
        traces.append(Trace("dashed", ends, [bound.exponent] * 2, INK, label))
    y_label = "slope between neighbours"
    return Chart("local_slopes", series.name, scale(series.x).words, y_label, traces, log_y=False)


def _curves_chart(series: Series, curves: Curves) -> Chart:
    traces, readings, x, y = [], series.main.readings, "", ""
    for colour, index in zip(PALETTE, spread(len(readings), len(PALETTE)), strict=False):
        if curve := curves[(block := readings[index].block).id]:
            x, name, *_ = curve
            y, kept = block.claims.measure(name).title, spread(len(curve[x]), _CURVE_POINTS)
            label = f"{series.x} = {amount(block.position.at(series.x))}"
            if len(kept) > 1:
                points = curve[x][kept].tolist(), curve[name][kept].tolist()
                traces.append(Trace("line", *points, colour, label))
    return Chart("curves", series.name, f"{x} within a run", f"mean {y}", traces)


def _ladders_chart(series: Series) -> Chart:
    traces, ladders, first = [], series.ladders, series.line.items[0]
    for colour, index in zip(PALETTE, spread(len(ladders), len(PALETTE)), strict=False):
        needed = ladders[index].needed
        label = f"{series.x} {amount(ladders[index].position.at(series.x))}"
        label += ": censored" if needed.censored else ""
        errors = needed.errors.x.tolist(), needed.errors.y.tolist()
        traces.append(Trace("line", *errors, colour, label))
        name = f"{series.main.title} at {label}"
        traces.append(Trace("points", [needed.samples], [needed.accuracy], colour, name=name))
    budgets = [block.position.budget for block in series.line.items]
    ends = [min(budgets), max(budgets)]
    for index, accuracy in enumerate({ladder.needed.accuracy: 0 for ladder in ladders}):
        label = "" if index else "accuracy"
        traces.append(Trace("dotted", ends, [accuracy] * 2, INK, label, name="accuracy"))
    y_label = f"mean {first.claims.measure(series.main.measure.stored_as).title}"
    return Chart("ladders", series.name, first.position.budget_key, y_label, traces)


def _across_points(series: Series) -> Iterator[Chart]:
    main, total = series.main, series.findings[0]
    parts = series.parts_of(total)
    yield slope_chart(main)
    if series.line.across:
        yield _over_bound_chart(series, main)
        return
    if series.line.first.over:  # Each part has a worst member of its own, so they do not add up.
        yield from _chosen_charts(series, main)
        drawn = [part for part in parts if not part.measure.judged]
    elif drawn := [total, *parts] if parts else []:
        yield _parts_chart(series, drawn)
    done = {main.y, *(finding.y for finding in drawn)}
    yield from (slope_chart(finding) for finding in series.findings if finding.y not in done)
    if not math.isnan(main.slope.value):
        yield _local_slopes_chart(series, main)


def series_charts(series: Series, curves: Curves) -> list[Chart]:
    """The log-log chart of its main measure comes first. Charts with no data are left out."""
    charts = [] if series.line.is_single else list(_across_points(series))
    if not series.line.across:
        charts.append(_ladders_chart(series) if series.ladders else _curves_chart(series, curves))
    return list(filter(has_data, charts))
