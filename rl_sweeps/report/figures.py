"""Keeps a sweep's figures/ folder in step with its results."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import loky

from rl_sweeps.analysis.series import Series
from rl_sweeps.core.files import write_text
from rl_sweeps.core.source import source_digest
from rl_sweeps.report.chart import Chart

# Up to this many charts, a sweep draws them all in both formats.
QUICK_CHARTS = 48
_CHARTS_PER_PROCESS = 8
_MANIFEST = ".drawn.json"


def file_stem(series: Series) -> str:
    """Readable, safe on any file system, and told apart by a digest of the exact labels."""
    readable = re.sub(r"[^A-Za-z0-9_.=]+", "-", series.name.replace("env.", "")).strip("-.")[:80]
    digest = hashlib.sha256(repr((series.name, series.x, series.along)).encode()).hexdigest()[:6]
    return f"{readable}-{series.x}-{digest}"


def _save(chart: Chart, paths: Sequence[Path]) -> None:
    from rl_sweeps.report.drawing import save  # Matplotlib takes a second to load.

    save(chart, paths)


def _save_all(work: Sequence[tuple[Chart, list[Path]]], processes: int) -> None:
    processes = min(processes, len(work) // _CHARTS_PER_PROCESS)
    if processes < 2:
        for chart, paths in work:
            _save(chart, paths)
        return
    with loky.ProcessPoolExecutor(processes) as pool:
        list(pool.map(_save, *zip(*work, strict=True)))


def write_figures(
    folder: Path, charts: Mapping[str, Sequence[Chart]], everything: bool, processes: int = 1
) -> bool:
    """Draw what has changed, and remove our own files that are out of date.

    `charts` holds each series' charts under its file stem. A large sweep gets only a PNG of each
    first chart unless `everything` is asked for. Returns whether nothing was left out.
    """
    drawn: dict[str, str] = {}
    with suppress(OSError, ValueError):
        drawn = json.loads((folder / _MANIFEST).read_bytes())
    everything = everything or sum(map(len, charts.values())) <= QUICK_CHARTS
    code = source_digest("rl_sweeps.report.drawing")
    current, work = {}, []
    for stem, group in charts.items():
        for position, chart in enumerate(group):
            digest = hashlib.sha256(f"{code}{chart}".encode()).hexdigest()[:16]
            paths = []
            for suffix in ("png", "pdf"):
                name = f"{'-'.join(filter(None, [stem, chart.key]))}.{suffix}"
                fresh = drawn.get(name) == digest and (folder / name).exists()
                if fresh or everything or (position == 0 and suffix == "png"):
                    current[name] = digest
                    paths += [] if fresh else [folder / name]
            work += [(chart, paths)] if paths else []
    for name in drawn.keys() - current.keys():
        (folder / Path(name).name).unlink(missing_ok=True)
    _save_all(work, processes)
    write_text(folder / _MANIFEST, json.dumps(current))
    return everything
