"""Figures for a paper: on the user's own axes, and in the user's Matplotlib style."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import OVER, describe
from rl_sweeps.core.scales import scale
from rl_sweeps.report.figures.chart import tick_labels
from rl_sweeps.report.figures.traces import fit_label, fit_traces, means_of_finding, theory_traces
from rl_sweeps.stats.finding import Finding
from rl_sweeps.trials.values import Values

_MARKERS = "os^Dv<"
_LINES = {"line": "-", "dashed": "--", "dotted": ":"}
_MOST_ACTIONS = 8


def _save(figure: Figure, target: Any, **options: Any) -> None:
    """Publishers refuse Type 3 fonts. `PdfPages` writes its fonts later, by the user's setting."""
    fonts: dict[Any, int] = {"pdf.fonttype": 42, "ps.fonttype": 42}
    with matplotlib.rc_context({} if isinstance(target, PdfPages) else fonts):
        type(figure).savefig(figure, target, **options)


def _finished(axes: Axes) -> Figure:
    figure: Any = axes.figure.figure
    figure.savefig = partial(_save, figure)
    return figure  # type: ignore[no-any-return]


def _literal(*texts: Text) -> None:
    """A name stays as it is, whatever TeX would make of it."""
    for text in texts:
        if not set(text.get_text()).isdisjoint("_$%#&^~{}\\"):
            text.set(parse_math=False, usetex=False)


def add_legend(axes: Axes, columns: int = 1) -> Legend:
    """Under the axes, where it hides nothing, if the figure's layout will make room for it."""
    if axes.figure.figure.get_layout_engine() is None:
        return axes.legend()
    under = ScaledTranslation(
        0, -3 * matplotlib.rcParams["font.size"] / 72, axes.figure.dpi_scale_trans
    )
    anchor: Any = {"bbox_to_anchor": (0.5, 0), "bbox_transform": axes.transAxes + under}
    return axes.legend(loc="upper center", ncols=columns, frameon=False, **anchor)


def _tick_label(largest: float, value: float, _: object) -> str:
    return tick_labels([value, largest])[0]


def plain_ticks(axes: Axes) -> None:
    """On a short log axis, Matplotlib's own labels run into each other."""
    for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        if axis.get_scale() == "log" and 2 < high / low < 100:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(partial(_tick_label, high))
            axis.set_minor_formatter(NullFormatter())


def _own_axes() -> Axes:
    return pyplot.subplots(layout="constrained")[1]


def _names(findings: Sequence[Finding]) -> list[str]:
    """By what tells them apart."""
    keys = dict.fromkeys(key for finding in findings for key in finding.labels if key != OVER)
    apart = [
        k for k in keys if k in ("agent", "trial") or len({f.labels.get(k) for f in findings}) > 1
    ]
    measures = len({finding.y for finding in findings}) > 1
    parts = (
        [describe({key: f.labels.get(key) for key in apart}), f.title if measures else ""]
        for f in findings
    )
    return [", ".join(filter(None, own)) for own in parts]


def _series(axes: Axes, finding: Finding, index: int, name: str) -> None:
    means = means_of_finding(finding, index, ": ".join(filter(None, [name, fit_label(finding)])))
    hollow: Any = {"markerfacecolor": "none"} if means.is_doubtful else {}
    marker = _MARKERS[index % len(_MARKERS)]
    (drawn,) = axes.plot(means.x, means.y, linestyle="", marker=marker, label=means.label, **hollow)
    lows, highs = np.reshape(means.intervals, (-1, 2)).T
    axes.vlines(means.x, lows, highs, colors=drawn.get_color())
    for line in (*fit_traces(finding, 0, ""), *theory_traces(finding)):
        style, alpha = _LINES[line.style], 0.35 if line.is_doubtful else None
        axes.plot(
            line.x, line.y, style, marker="", color=drawn.get_color(), label=line.label, alpha=alpha
        )


def draw_findings(
    findings: Sequence[Finding], axes: Axes | None, names: Sequence[str] | None
) -> Figure:
    if not findings:
        raise InputError("there is no finding to draw: a slope needs several values of T, or an x")
    if len(scales := {finding.x for finding in findings}) != 1:
        raise InputError(f"one figure takes findings along one x, and these have {sorted(scales)}")
    if names is not None and len(names) != len(findings):
        raise InputError(f"there are {len(names)} labels for {len(findings)} findings")
    axes = axes or _own_axes()
    axes.set_xscale("log")
    axes.set_yscale("log", nonpositive="mask")
    earlier = len(axes.get_legend_handles_labels()[0])
    for index, (finding, name) in enumerate(zip(findings, names or _names(findings), strict=True)):
        _series(axes, finding, index, name)
    measures = dict.fromkeys(finding.title for finding in findings)
    is_regret = all(finding.measure.is_regret for finding in findings)
    y_label = "regret" if is_regret and len(measures) > 1 else " or ".join(measures)
    if all(finding.is_worst_case for finding in findings):
        y_label += ", worst case"
    legend = add_legend(axes)
    plain_ticks(axes)
    _literal(axes.set_xlabel(scale(findings[0].x).words), axes.set_ylabel(y_label))
    if names is None:  # The user's own may hold mathematics.
        _literal(*legend.get_texts()[earlier:])
    return _finished(axes)


def _along_a_line(values: Values, h: int, axes: Axes) -> Figure:
    states, is_finite = values.states.ravel(), values.states.ndim == 1
    own, true = ("x", "_") if is_finite else ("-", "--")
    for action in range(values.learned.shape[2]):
        (line,) = axes.plot(states, values.learned[h, :, action], own, label=f"action {action}")
        axes.plot(states, values.optimal[h, :, action], true, color=line.get_color())
    ink = matplotlib.rcParams["text.color"]
    axes.plot([], [], own, color=ink, label="learned Q")
    axes.plot([], [], true, color=ink, label="Q*")
    half, label = (states[1] - states[0]) / 2 if len(states) > 1 else 0.5, "greedy action is wrong"
    wrong = np.flatnonzero(np.diff(values.gaps[h] > 1e-12, prepend=False, append=False))
    for first, end in wrong.reshape(-1, 2):
        span = states[first] - half, states[end - 1] + half
        axes.axvspan(*span, color=ink, alpha=0.12, linewidth=0, label=label)
        label = ""
    if is_finite:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="state", ylabel=f"Q at step {h}" if len(values.learned) > 1 else "Q")
    add_legend(axes, columns=3)
    return _finished(axes)


def _on_the_square(values: Values, h: int) -> Figure:
    side, actions = math.isqrt(len(values.states)), values.learned.shape[2]
    width, _ = matplotlib.rcParams["figure.figsize"]
    figure, grid = pyplot.subplots(
        actions, 3, figsize=(width, width * (0.22 + 0.27 * actions)), layout="constrained",
        sharex=True, sharey=True, squeeze=False,
    )  # fmt: skip
    learned, optimal = values.learned[h], values.optimal[h]
    reach = float(np.abs(learned - optimal).max())
    levels = {"vmin": min(learned.min(), optimal.min()), "vmax": max(learned.max(), optimal.max())}
    columns: dict[str, tuple[Any, dict[str, Any]]] = {
        "learned Q": (learned, levels),
        "Q*": (optimal, levels),
        "Q - Q*": (learned - optimal, {"vmin": -reach, "vmax": reach, "cmap": "RdBu_r"}),
    }
    for column, (title, (q, colours)) in zip(grid.T, columns.items(), strict=True):
        for action, axes in enumerate(column):
            square = q[:, action].reshape(side, side).T
            image = axes.imshow(square, origin="lower", extent=(0, 1, 0, 1), **colours)
        column[0].set_title(f"{title} at step {h}")
        column[-1].set_xlabel("$s_1$")
        figure.colorbar(image, ax=column, location="bottom", shrink=0.9, aspect=12)
    for action, axes in enumerate(grid[:, 0]):
        axes.set_ylabel(f"action {action}\n$s_2$")
    return _finished(grid[0, 0])


def draw_values(values: Values, h: int, axes: Axes | None) -> Figure:
    H, _, actions = values.learned.shape
    d = 1 if values.states.ndim == 1 else values.states.shape[1]
    if not 0 <= h < H:
        raise InputError(f"h={h} is not valid: the steps run from 0 to {H - 1}")
    if d > 2 or actions > _MOST_ACTIONS:
        raise InputError(
            f"Q can be drawn for up to 2 dimensions and {_MOST_ACTIONS} actions, and this has {d} "
            f"and {actions}. Its numbers are in .learned and .optimal"
        )
    if d == 2 and axes:
        raise InputError("Q in two dimensions takes several panels, so it cannot be drawn on an ax")
    return _on_the_square(values, h) if d == 2 else _along_a_line(values, h, axes or _own_axes())
