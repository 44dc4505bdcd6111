"""Charts, as the JSON that the page draws them from."""

import math
from collections.abc import Iterable
from typing import Any

from rl_sweeps.core.scales import scale
from rl_sweeps.report.figures.chart import Chart, Trace
from rl_sweeps.report.figures.traces import fit_label, fit_traces, means_trace, theory_traces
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
        "trueX": _finite(trace.true_x),
    }
    found = {key: value for key, value in optional.items() if value}
    return found | {"style": trace.style, "colour": trace.colour, "x": x, "y": y}


def chart_json(chart: Chart, stem: str) -> Json:
    """Its downloads are named as its files in figures/ are."""
    return {
        "file": chart.file_name(stem),
        "title": chart.title,
        "x": {"label": chart.x_label, "log": chart.log_x},
        "y": {"label": chart.y_label, "log": chart.log_y},
        "rows": list(chart.rows),
        "traces": list(map(_trace, chart.traces)),
    }


def overlay_json(series: Series) -> list[Json]:
    """What each of its measures would add to an overlay. The main one comes first."""
    return [
        {
            "x": scale(finding.x).words,
            "y": finding.title,
            "slope": fit_label(finding)
            + (", inconclusive" if finding.verdict == "inconclusive" else ""),
            "means": _trace(means_trace(finding.points, 0, "")),
            "fit": list(map(_trace, fit_traces(finding, 0, ""))),
            "theory": list(map(_trace, theory_traces(finding))),
        }
        for finding in sorted(series.findings, key=lambda finding: finding is not series.main)
        if (finding.points.y > 0).any()
    ]
