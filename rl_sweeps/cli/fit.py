"""`rl-sweeps fit`: slopes for curves that other tools logged."""

import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped]

from rl_sweeps.cli.terminal import plain_console, print_findings
from rl_sweeps.core.records import describe
from rl_sweeps.curves.fitting import fit_sheets
from rl_sweeps.curves.formats.files import read_sheets
from rl_sweeps.curves.query import Query
from rl_sweeps.report.wording import file_stem
from rl_sweeps.stats.finding import Finding


def _draw(findings: Sequence[Finding], folder: Path) -> None:
    # Drawing's imports take 100 MB and a second, so they load once the tables are freed.
    from rl_sweeps.report.figures.drawing import save
    from rl_sweeps.report.figures.series_charts import slope_chart

    for finding in findings:
        stem = file_stem(f"fit {describe(finding.labels)}", f"{finding.y} {finding.x}")
        save(slope_chart(finding), [folder / f"{stem}.{suffix}" for suffix in ("png", "pdf")])


def fit(arguments: Namespace) -> int:
    query = Query(**{field.name: getattr(arguments, field.name) for field in fields(Query)})
    files: list[Path] = arguments.files
    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own keeps what NumPy could reuse.
    findings, empty = fit_sheets(read_sheets(files, query), query)
    messages = plain_console(stderr=True)
    for name in empty:
        messages.print(f"skipped, for having no value under '{findings[0].y}': {name}")
    if arguments.json:
        records = [{"agent": None, "env": None} | finding.record() for finding in findings]
        print(json.dumps(records, indent=1))
    else:
        print_findings(plain_console(), findings)
    folder = arguments.out or Path(
        "outputs", file_stem("fit", files[0].stem[:40], f"{files}{query}")
    )
    _draw(findings, folder)
    messages.print(f"Figures are in {folder}")
    return 0
