"""Writes everything that derives from the store."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rl_sweeps.core.locks import file_lock
from rl_sweeps.core.machine import cores
from rl_sweeps.report.figures.chart import Chart
from rl_sweeps.report.figures.files import write_figures
from rl_sweeps.report.figures.series_charts import series_charts, slope_chart
from rl_sweeps.report.figures.summary_charts import contest_charts, exponents_chart, profile_chart
from rl_sweeps.report.owned import OwnedFiles
from rl_sweeps.report.page.render import render
from rl_sweeps.report.paper_tables import to_latex, to_markdown
from rl_sweeps.report.results import Results
from rl_sweeps.report.table import Table, slope_row
from rl_sweeps.report.tables import write_tables
from rl_sweeps.stats.table import Block, stale_text

_MOST_DRAWING_PROCESSES = 8


class Written(NamedTuple):
    page: Path
    every_figure: bool


def _marked(charts: list[Chart], blocks: Iterable[Block]) -> list[Chart]:
    return [replace(c, title=f"Stale: {c.title}") for c in charts] if stale_text(blocks) else charts


def _profile_charts(results: Results, stem: str) -> list[Chart]:
    scalings = (finding for finding in results.scalings_by_stem[stem] if len(finding.points.x))
    charts = [*map(profile_chart, results.profiles[stem]), *map(slope_chart, scalings)]
    return _marked(charts, results.profiles[stem][0].blocks)


def all_charts(results: Results) -> dict[str, list[Chart]]:
    """By file stem. The chart that sums the sweep up has none."""
    summary = exponents_chart(results.series)
    return {
        "": [summary] if summary else [],
        **{stem: contest_charts(one) for stem, one in results.contests.items()},
        **{stem: _profile_charts(results, stem) for stem in results.profiles},
        **{
            stem: _marked(series_charts(one, results.table.curves), one.line.items)
            for stem, one in (results.series_by_stem | results.singles_by_stem).items()
        },
    }


def write_outputs(results: Results, all_figures: bool = False) -> Written:
    folder, charts = results.folder, all_charts(results)
    with file_lock(folder / ".rl-sweeps-outputs.lock"):  # `report` may run beside a sweep.
        files, findings = OwnedFiles(folder), results.joint_findings + results.findings
        write_tables(results, files)
        table = Table(map(slope_row, findings))
        for name, setter in (("slopes.tex", to_latex), ("slopes.md", to_markdown)):
            if findings:
                files.write(name, [setter(table)])
            else:
                files.remove(name)
        files.write("report.html", [render(results, charts)])
        processes = min(cores(), _MOST_DRAWING_PROCESSES)
        every_figure = write_figures(folder / "figures", charts, all_figures, processes)
    return Written(files.path("report.html"), every_figure)
