"""Writes everything that derives from the store."""

from rl_sweeps.report.charts import exponents_chart, series_charts
from rl_sweeps.report.figures import file_stem, write_figures
from rl_sweeps.report.results import Results
from rl_sweeps.report.tables import write_tables


def write_outputs(results: Results, all_figures: bool = False, processes: int = 1) -> bool:
    """Returns whether every figure was drawn."""
    write_tables(results)
    summary = exponents_chart(results.findings)
    charts = {file_stem(series): series_charts(series, results.runs) for series in results.series}
    figures = {"": [summary] if summary else [], **charts}
    return write_figures(results.folder / "figures", figures, all_figures, processes)
