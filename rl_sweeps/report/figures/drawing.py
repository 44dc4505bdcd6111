"""Draws a chart with Matplotlib, at the width of a journal's column."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from rl_sweeps.core.files import replacing
from rl_sweeps.report.figures.chart import Chart, Trace

COLUMN_INCHES = 3.25
_PLOT_INCHES, _ROW_INCHES, _LINE_INCHES = 1.9, 0.27, 0.135
_MARKERS = "os^Dv<"
_STYLES: dict[str, dict[str, Any]] = {
    "points": {"linestyle": "", "markersize": 3.5, "zorder": 4},
    "seeds": {"linestyle": "", "marker": "o", "markersize": 2.2, "alpha": 0.3, "mew": 0},
    "ticks": {"linestyle": "", "marker": "|", "markersize": 8, "mew": 1.5, "zorder": 5},
    "line": {"linewidth": 1.1},
    "faint": {"linewidth": 0.6, "alpha": 0.6},
    "dashed": {"linewidth": 1, "linestyle": "--"},
    "dotted": {"linewidth": 1, "linestyle": ":"},
}
_SETTINGS: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "text.parse_math": False,  # A $ in a user's name stays a $.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "savefig.dpi": 300,
}


def _plot(axes: Axes, trace: Trace) -> Any:
    style: dict[str, Any] = (
        {"marker": _MARKERS[trace.marker % len(_MARKERS)]} if trace.style == "points" else {}
    )
    if trace.is_doubtful:
        style |= {"markerfacecolor": "white"} if style else {"alpha": 0.35}
    if segments := trace.segments():
        gap = float("nan")
        x = [value for x0, _, x1, _ in segments for value in (x0, x1, gap)]
        y = [value for _, y0, _, y1 in segments for value in (y0, y1, gap)]
        axes.plot(x, y, color=trace.colour, linewidth=0.8, zorder=3)
    return axes.plot(trace.x, trace.y, color=trace.colour, **style, **_STYLES[trace.style])[0]


def _frame(axes: Axes, chart: Chart) -> None:
    x, y = chart.scales()
    for set_scale, axis, scale in (
        (axes.set_xscale, axes.xaxis, x),
        (axes.set_yscale, axes.yaxis, y),
    ):
        if scale.log:
            set_scale("log", nonpositive="mask")
        axis.set_minor_locator(NullLocator())
        axis.set_ticks([at for at, _ in scale.ticks], [text for _, text in scale.ticks])
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high), xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(color="#e8e8e8", linewidth=0.5)
    axes.spines["left"].set_visible(not chart.rows)
    for row, caption in enumerate(chart.rows):
        size = max(4.0, min(6.5, 6.5 * 62 / len(caption)))
        text = textwrap.shorten(caption, 100, placeholder="...")
        axes.text(0, 0.3 - row, text, size=size, transform=axes.get_yaxis_transform())
        axes.axhline(-row, color="#cccccc", linewidth=0.5, zorder=1)


def draw(chart: Chart) -> Figure:
    """The layout is worked out in inches, which is several times faster than a layout engine."""
    title = textwrap.wrap(chart.title, 50, max_lines=5)
    labelled = [trace for trace in chart.traces if trace.label]
    plot = _ROW_INCHES * (len(chart.rows) + 0.2) if chart.rows else _PLOT_INCHES
    names = {trace.label: textwrap.wrap(trace.label, 54, max_lines=4) for trace in labelled}
    legend_lines = sum(len(names[trace.label]) for trace in labelled)
    below, above = 0.48 + _LINE_INCHES * legend_lines, 0.1 + _LINE_INCHES * len(title)
    height, left = below + plot + above, 0.12 if chart.rows else 0.6
    with matplotlib.rc_context(_SETTINGS):
        figure = Figure((COLUMN_INCHES, height))
        box = left / COLUMN_INCHES, below / height, 0.96 - left / COLUMN_INCHES, plot / height
        axes = figure.add_axes(box)
        _frame(axes, chart)
        lines = [(_plot(axes, trace), trace.label) for trace in chart.traces]
        figure.text(0.5, 1 - 0.04 / height, "\n".join(title), ha="center", va="top")
        handles, labels = zip(*(line for line in lines if line[1]), strict=True)
        figure.legend(
            handles,
            ["\n".join(names[label]) for label in labels],
            loc="lower center",
            frameon=False,
            fontsize=7,
            labelspacing=0.3,
            borderpad=0,
        )
    return figure


def save(chart: Chart, paths: Sequence[Path]) -> None:
    figure = draw(chart)
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for path in paths:
            # Without a date, an unchanged figure is an unchanged file.
            metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
            with replacing(path) as temporary:
                figure.savefig(temporary, metadata=metadata)
