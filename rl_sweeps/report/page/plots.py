"""Charts, as the JSON that the page draws them from."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from rl_sweeps.core.scales import scale
from rl_sweeps.report.figures.chart import (
    FEWEST_TICKS,
    MARGIN,
    MOST_TICKS,
    Axis,
    Chart,
    Trace,
    fit_scale,
    round_numbers,
    tick_labels,
)
from rl_sweeps.report.figures.traces import fit_label, fit_traces, means_of_finding, theory_traces
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.series import Series

Json = dict[str, Any]


def _finite(values: Iterable[float]) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in map(float, values)]


def _trace(trace: Trace) -> Json:
    x, y = _finite(trace.x), _finite(trace.y)
    optional = {
        "label": trace.label,
        "name": trace.name,
        "marker": trace.marker,
        "intervals": list(map(_finite, trace.intervals)),
        "pointNames": list(trace.point_names),
        "isDoubtful": trace.is_doubtful,
        "trueX": _finite(trace.true_x),
    }
    found = {key: value for key, value in optional.items() if value}
    return found | {"style": trace.style, "colour": trace.colour, "x": x, "y": y}


def _axis(label: str, axis: Axis) -> Json:
    return {"label": label, "log": axis.log, "domain": [axis.low, axis.high], "ticks": axis.ticks}


def log_ticks(series: Sequence[Series]) -> Json:
    """For an overlay, whose range the reader chooses. Each has its plain label and its power."""
    points = (finding.points for one in series for finding in one.findings)
    axis = fit_scale((v for own in points for v in (*own.x.tolist(), *own.y.tolist())), log=True)
    levels = round_numbers(axis.low / 10, axis.high * 10)
    ticks = [[(t, tick_labels([t])[0], tick_labels([t, 1e9])[0]) for t in own] for own in levels]
    return {"levels": ticks, "fewest": FEWEST_TICKS, "most": MOST_TICKS, "margin": MARGIN}


def thumbnail(finding: Finding) -> list[tuple[Trace, list[tuple[float, float]]]]:
    """Its means and its claim, on a square from 0 to 1."""
    claim = (trace for trace in theory_traces(finding) if trace.style == "dashed")
    traces = [*claim, *fit_traces(finding, 0, ""), means_of_finding(finding, 0, "")]
    axes = Chart("", "", "", "", traces).scales()

    def place(value: float, axis: Axis) -> float:
        return round(math.log(value / axis.low) / math.log(axis.high / axis.low), 2)

    return [
        (
            trace,
            [
                (place(x, axes[0]), place(y, axes[1]))
                for x, y in zip(trace.x, trace.y, strict=True)
                if y > 0 < x
            ],
        )
        for trace in traces
    ]


def chart_json(chart: Chart, stem: str) -> Json:
    """Its downloads are named as its files in figures/ are."""
    x, y = chart.scales()
    return {
        "file": chart.file_name(stem),
        "title": chart.title,
        "x": _axis(chart.x_label, x),
        "y": _axis(chart.y_label, y),
        "rows": list(chart.rows),
        "traces": list(map(_trace, chart.traces)),
    }


def overlay_json(series: Series) -> list[Json]:
    """What each of its measures would add to an overlay. The main one comes first."""
    return [
        {
            "x": scale(finding.x).words,
            "y": finding.value_title,
            "slope": fit_label(finding),
            "means": _trace(means_of_finding(finding, 0, "")),
            "fit": list(map(_trace, fit_traces(finding, 0, ""))),
            "theory": list(map(_trace, theory_traces(finding))),
        }
        for finding in sorted(series.findings, key=lambda finding: finding is not series.main)
        if (finding.points.y > 0).any()
    ]
