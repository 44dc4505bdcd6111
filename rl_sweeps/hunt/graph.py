"""Draws a small MDP: a circle for each state, and an arrow for each move."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch

from rl_sweeps.core.arrays import Floats
from rl_sweeps.hunt.candidates import Candidate
from rl_sweeps.report.figures.chart import INK, PALETTE

_RADIUS, _LINE = 0.17, 0.115


def _label(axes: Axes, at: Floats, lines: list[tuple[int, str]]) -> None:
    """Each line has its action's colour."""
    for index, (action, text) in enumerate(lines):
        y = at[1] + _LINE * ((len(lines) - 1) / 2 - index)
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
        colour = PALETTE[action % len(PALETTE)]
        axes.text(at[0], y, text, color=colour, ha="center", va="center", bbox=box, size=8)


def draw_graph(axes: Axes, mdp: Candidate) -> None:
    states = len(mdp.P)
    angles = np.pi - 2 * np.pi * np.arange(states) / states
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    places, moves = outward * max(1, (states - 1) / 1.7) * (states > 1), defaultdict(list)
    for state, action, reached, chance, reward in mdp.moves():
        moves[state, reached].append((action, f"a{action}: {chance:.6g}, pays {reward:.6g}"))
    for state, place in enumerate(places):
        axes.add_patch(
            Circle(
                place,
                _RADIUS,
                facecolor="white",
                edgecolor=INK,
                linewidth=1 + 1.5 * bool(mdp.start[state]),
                zorder=3,
            )
        )
        axes.text(place[0], place[1], f"s{state}", ha="center", va="center", zorder=4)
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 12, "color": "#777"}
    for (state, reached), lines in moves.items():
        tail, head = places[state], places[reached]
        if state == reached:
            away = outward[state]
            axes.add_patch(
                Circle(tail + 1.5 * _RADIUS * away, _RADIUS, fill=False, edgecolor="#777")
            )
            _label(
                axes,
                tail + away * (2.5 * _RADIUS + np.array([0.55, 0.1 + _LINE * len(lines) / 2])),
                lines,
            )
            continue
        along = (head - tail) / np.linalg.norm(head - tail)
        aside = np.array([along[1], -along[0]])
        ends = tail + _RADIUS * (along + 0.4 * aside), head - _RADIUS * (along - 0.4 * aside)
        axes.add_patch(FancyArrowPatch(ends[0], ends[1], connectionstyle="arc3,rad=0.25", **style))
        _label(
            axes, 0.68 * ends[0] + 0.32 * ends[1] + 0.1 * np.linalg.norm(head - tail) * aside, lines
        )
    reach = np.abs(places).max(axis=0) + np.array([1.55, 0.9])
    axes.set(xlim=(-reach[0], reach[0]), ylim=(-reach[1], reach[1]), aspect="equal")
    axes.set_axis_off()
    axes.figure.figure.set_size_inches(*(2.5 * reach))
