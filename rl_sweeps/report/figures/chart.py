"""What a chart shows, apart from how it is drawn."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rl_sweeps.report.wording import amount

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
INK, GREY = "#222222", "#8a8a8a"
FEWEST_TICKS, MOST_TICKS = 3, 7
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
MARGIN = 0.06

Style = Literal["points", "seeds", "line", "faint", "dashed", "dotted", "ticks"]


@dataclass(frozen=True)
class Trace:
    style: Style
    x: Sequence[float]
    y: Sequence[float]
    colour: str = PALETTE[0]
    label: str = ""
    intervals: Sequence[tuple[float, float]] = ()
    """Each point's, along y; or along x if `sideways`."""
    sideways: bool = False
    marker: int = 0
    """Shapes differ too, for print in grey."""
    name: str = ""
    """What the page calls it on hover and in a table, where `label` does not say. A trace
    with neither only joins the points of another."""
    point_names: Sequence[str] = ()
    true_x: Sequence[float] = ()
    """Where `x` is shifted, so that it does not hide another trace."""
    is_doubtful: bool = False
    """Of an inconclusive result. Its points are hollow, and its line is faint."""

    def segments(self) -> list[tuple[float, float, float, float]]:
        """Each interval as (x0, y0, x1, y1)."""
        points = zip(self.x, self.y, self.intervals, strict=False)
        return [
            (low, y, high, y) if self.sideways else (x, low, x, high)
            for x, y, (low, high) in points
            if math.isfinite(low + high)
        ]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool
    ticks: list[tuple[float, str]]


def _linear_ticks(low: float, high: float) -> list[float]:
    decade = 10.0 ** math.floor(math.log10((high - low) / MOST_TICKS))
    step = next(m * decade for m in (1, 2, 5, 10) if (high - low) / (m * decade) < MOST_TICKS)
    return [
        float(f"{k * step:.12g}") for k in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]


def round_numbers(low: float, high: float) -> list[list[float]]:
    """Ever denser sets of them, for a logarithmic axis."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 5, 7)
    found = ([float(f"{m}e{power}") for power in powers for m in own] for own in steps)
    return [[tick for tick in ticks if low <= tick <= high] for ticks in found]


def _log_ticks(low: float, high: float) -> list[float]:
    ticks = next((own for own in round_numbers(low, high) if len(own) >= FEWEST_TICKS), None)
    return ticks[:: math.ceil(len(ticks) / MOST_TICKS)] if ticks else _linear_ticks(low, high)


def tick_labels(ticks: Sequence[float]) -> list[str]:
    """All as powers of ten, if any of them is too large or too small to write out."""
    if not any("e" in amount(tick) for tick in ticks):
        return [f"{tick:.12g}" for tick in ticks]
    pairs = (f"{tick:e}".split("e") if tick else ("0", "") for tick in ticks)
    return [
        f"{float(factor):g}\u00d7".removeprefix("1\u00d7")
        + f"10{str(int(power)).translate(_RAISED)}"
        if power
        else "0"
        for factor, power in pairs
    ]


def fit_scale(values: Iterable[float], log: bool) -> Axis:
    shown = [v for v in values if math.isfinite(v) and (v > 0 or not log)] or [1.0]
    low, high = (math.log(v) if log else v for v in (min(shown), max(shown)))
    margin = max(MARGIN * (high - low), 0.03)
    low, high = (math.exp(v) if log else v for v in (low - margin, high + margin))
    ticks = _log_ticks(low, high) if log else _linear_ticks(low, high)
    return Axis(low, high, log, list(zip(ticks, tick_labels(ticks), strict=True)))


@dataclass(frozen=True)
class Chart:
    key: str
    """Tells it from the other charts of its series."""
    title: str
    x_label: str
    y_label: str
    traces: Sequence[Trace]
    log_x: bool = True
    log_y: bool = True
    rows: Sequence[str] = ()
    """If given, y = -i is a row with this caption, and there is no y axis."""

    def file_name(self, stem: str) -> str:
        return "-".join(filter(None, [stem, self.key]))

    def scales(self) -> tuple[Axis, Axis]:
        xs = [x for trace in self.traces for x in trace.x]
        ys = [y for trace in self.traces for y in trace.y]
        for x0, y0, x1, y1 in (segment for trace in self.traces for segment in trace.segments()):
            xs += x0, x1
            ys += y0, y1
        rows = Axis(0.6 - len(self.rows), 0.8, False, [])
        return fit_scale(xs, self.log_x), rows if self.rows else fit_scale(ys, self.log_y)
