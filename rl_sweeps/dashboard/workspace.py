"""A ready W&B workspace for one sweep."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from rl_sweeps.core.files import write_text
from rl_sweeps.dashboard.request import Errand, Upload

_LOG_LOG = {"log_x": True, "log_y": True}
_MOST_LINES = 100  # W&B's own limit is 10.

Panels = list[Any]


def _metrics(runs: Sequence[Upload]) -> dict[tuple[str, str], None]:
    """Each one that has a curve, after its x axis, in order."""
    rows = (list(row) for run in runs for row in run.rows)
    return dict.fromkeys((x, name) for x, *names in rows for name in names)


def _lines(x: str, names: list[str], title: str, **options: Any) -> Any:
    return panels.LinePlot(x=x, y=names, title=title, max_runs_to_show=_MOST_LINES, **options)


def _means(series: Sequence[Upload]) -> Panels:
    metrics, found = _metrics(series), []
    for x, y in metrics:
        if (x, f"{y}_theory") in metrics:
            found.append(_lines(x, [y, f"{y}_theory"], f"{y} in {x}, with theory", **_LOG_LOG))
        elif "_chosen_" not in y and not y.endswith(("_low", "_high", "_theory")):
            found.append(_lines(x, [y], f"{y} in {x}", **_LOG_LOG))
    return found


def _chosen(series: Sequence[Upload]) -> Panels:
    """A chosen value may be negative or zero, so y is linear."""
    return [
        _lines(x, [y], f"{y} in {x}", log_x=True) for x, y in _metrics(series) if "_chosen_" in y
    ]


def _by_seed(seeds: Sequence[Upload]) -> Panels:
    finals = [
        panels.ScatterPlot(x=panels.Config(x), y=panels.SummaryMetric(y), title=y, **_LOG_LOG)
        for x, y in dict.fromkeys(pair for run in seeds for pair in run.finals)
    ]
    cell = panels.Config("cell")
    return finals + [_lines(x, [y], y, groupby=cell, **_LOG_LOG) for x, y in _metrics(seeds)]


def _charts(summary: Upload, kind: str) -> Panels:
    keys = (key for key in summary.images if key.startswith(f"{kind}_"))
    return [panels.MediaBrowser(media_keys=[key]) for key in keys]


def _table(summary: Upload, name: str) -> Panels:
    return [panels.WeavePanelSummaryTable(table_name=name)] if name in summary.tables else []


def build(request: Errand, sweep: str, runs: Sequence[Upload], summary: Upload) -> Any:
    series = [run for run in runs if run.job_type == "series"]
    against_theory = panels.CustomChart(
        query={"summaryTable": {"tableKey": "slopes"}},
        chart_name="wandb/scatter/v0",
        chart_fields={"x": "theory", "y": "slope"},
        chart_strings={"title": "Measured exponent against the theory's"},
    )
    sections = {
        "Slopes against theory": [
            *_charts(summary, "theory"),
            against_theory,
            *_table(summary, "slopes"),
        ],
        "Means": [*_means(series), *_table(summary, "means")],
        "Envelopes": [
            *_charts(summary, "envelope"),
            *_chosen(series),
            *_table(summary, "envelopes"),
        ],
        "Comparisons": [*_charts(summary, "comparison"), *_table(summary, "comparisons")],
        "Fits": _charts(summary, "fit"),
        "Seeds": _by_seed([run for run in runs if run.job_type == "run"]),
    }
    return workspaces.Workspace(
        entity=request.entity,
        project=request.project,
        name=f"rl-sweeps {sweep}",
        sections=[
            workspaces.Section(name, own, is_open=True) for name, own in sections.items() if own
        ],
        runset_settings=workspaces.RunsetSettings(filters=[workspaces.Config("sweep") == sweep]),
    )


def save(built: Any, content: str, receipt: Path, sweep: str) -> None:
    """Update the sweep's workspace, or make one if the server has none.

    The receipt holds a workspace's address and content.
    """
    with suppress(FileNotFoundError, ValueError):  # It was never saved, or has been deleted.
        address, shown = receipt.read_text(encoding="utf-8").rsplit(maxsplit=1)
        saved = workspaces.Workspace.from_url(address)
        same_place = (saved.entity, saved.project) == (built.entity, built.project)
        if same_place and sweep in saved.runset_settings.filters:
            if shown == content:
                return
            saved.sections, built = built.sections, saved
    write_text(receipt, f"{built.save().url} {content}")
