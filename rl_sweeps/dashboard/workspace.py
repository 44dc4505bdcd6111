"""A ready W&B workspace for one sweep."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from rl_sweeps.core.files import write_text
from rl_sweeps.dashboard.request import Errand, Upload, digest

_LOG_LOG = {"log_x": True, "log_y": True}
_MOST_LINES = 100  # W&B's own limit is 10.

Panels = list[Any]


def _metrics(runs: Sequence[Upload]) -> dict[tuple[str, str], None]:
    """Each one that has a curve, after its x axis, in order."""
    rows = (list(row) for run in runs for row in run.rows)
    return dict.fromkeys((x, name) for x, *names in rows for name in names)


def _lines(x: str, names: list[str], title: str, **options: Any) -> Any:
    return panels.LinePlot(x=x, y=names, title=title, max_runs_to_show=_MOST_LINES, **options)


def _means(series: Sequence[Upload], used: bool = False) -> Panels:
    """With `used`, of the agent's schedule in place of its measures."""
    metrics, found = _metrics(series), []
    for x, y in (pair for pair in metrics if pair[1].startswith("used_") == used):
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


def _progress(summary: Upload) -> Panels:
    counts = [
        panels.ScalarChart(title=f"Runs {state}", metric=f"runs_{state}")
        for state in ("done", "pending", "failed")
    ]
    points = panels.CustomChart(
        query={"summaryTable": {"tableKey": "points_so_far"}},
        chart_name="wandb/lineseries/v0",
        chart_fields={"step": "log10_x", "lineKey": "series", "lineVal": "log10_mean"},
        chart_strings={"title": "Provisional means, log10 against log10", "xname": "log10 x"},
    )
    table = _table(summary, "points_so_far")
    return [*counts, points, *table] if table else counts


def build(request: Errand, sweep: str, runs: Sequence[Upload], summary: Upload) -> Any:
    series = [run for run in runs if run.job_type == "series"]
    against_theory = panels.CustomChart(
        query={"summaryTable": {"tableKey": "slopes"}},
        chart_name="wandb/scatter/v0",
        chart_fields={"x": "theory", "y": "slope"},
        chart_strings={"title": "Measured exponent against the theory's"},
    )
    header, *rows = summary.tables.get("slopes", [[]])
    records = (dict(zip(header, row, strict=True)) for row in rows)
    has_theory = any(None not in (one["theory"], one["slope"]) for one in records)
    sections = {
        "Still running": _progress(summary) if summary.summary["runs_pending"] else [],
        "Slopes against theory": [
            *_charts(summary, "theory"),
            *([against_theory] if has_theory else []),
            *_table(summary, "slopes"),
        ],
        "Means": [*_means(series), *_table(summary, "means")],
        "Width, depth and epsilon": _means(series, used=True),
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
        settings=workspaces.WorkspaceSettings(max_runs=_MOST_LINES),
        runset_settings=workspaces.RunsetSettings(
            filters=f"Config('sweep') == '{sweep}'",  # As an object, it would become `Sweep`.
            # Panels take the first runs, and "summary" sorts after the other kinds.
            order=[workspaces.Ordering(workspaces.Metric("JobType"), ascending=False)],
        ),
    )


def save(built: Any, receipt: Path, sweep: str) -> str:
    """Update the sweep's workspace, or make one if the server has none. Returns its address.

    The receipt holds that and a digest of its layout. A user's changes stay until ours does.
    """
    layout = digest(repr((built.sections, built.settings, built.runset_settings)))
    with suppress(FileNotFoundError, ValueError):  # It was never saved, or has been deleted.
        address, shown = receipt.read_text(encoding="utf-8").rsplit(maxsplit=1)
        saved = workspaces.Workspace.from_url(address)
        same_place = (saved.entity, saved.project) == (built.entity, built.project)
        if same_place and sweep in saved.runset_settings.filters:
            if shown == layout:
                return address
            for part in ("sections", "settings", "runset_settings"):
                setattr(saved, part, getattr(built, part))
            built = saved
    address = str(built.save().url)
    write_text(receipt, f"{address} {layout}")
    return address
