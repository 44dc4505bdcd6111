"""A find's report: one page, with no script."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rl_sweeps.hunt.find import Find, Hunt
from rl_sweeps.hunt.graph import draw_graph
from rl_sweeps.report.figures.own_axes import add_legend, draw_findings
from rl_sweeps.report.page.render import template

_MOST_ROWS = 12


def _image(figure: Figure) -> str:
    figure.savefig(text := io.BytesIO(), format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(text.getvalue()).decode()}"


def _graph(find: Find) -> str:
    draw_graph((figure := Figure(layout="constrained")).subplots(), find.candidate)
    return _image(figure)


def _regret(find: Find) -> str:
    axes = (figure := Figure(figsize=(5, 4.2), layout="constrained")).subplots()
    draw_findings([find.finding], axes, None)
    axes.plot(find.finding.points.x, find.bars, "-.", color="black", linewidth=1, label="the bar")
    add_legend(axes)
    return _image(figure)


def _mistakes(find: Find) -> Iterator[dict[str, Any]]:
    """Where greedy play in the learned Q gets to, and loses."""
    if not (values := find.values):
        return
    reach = find.candidate.start
    for h, (learned, optimal) in enumerate(zip(values.learned, values.optimal, strict=True)):
        greedy = learned == learned.max(axis=1, keepdims=True)
        for state in np.flatnonzero(reach * values.gaps[h] > 1e-12):
            taken = int(np.where(greedy[state], optimal[state], np.inf).argmin())
            best = int(optimal[state].argmax())
            pair = [(a, learned[state, a], optimal[state, a]) for a in (taken, best)]
            yield {
                "h": h,
                "state": state,
                "pair": pair,
                "loss": reach[state] * values.gaps[h, state],
            }
        policy = greedy / greedy.sum(axis=1, keepdims=True)
        reach = np.einsum("s,sa,san->n", reach, policy, find.candidate.P)


def render(hunt: Hunt, find: Find) -> str:
    mistakes = sorted(_mistakes(find), key=lambda row: -row["loss"])
    images = {"graph": _graph(find), "regret": _regret(find)}
    return template("hunt.html").render(
        hunt=hunt, find=find, mistakes=mistakes[:_MOST_ROWS], **images
    )
