"""Keeps a sweep's figures/ folder in step with its results."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rl_sweeps.core.files import write_text
from rl_sweeps.core.machine import process_pool
from rl_sweeps.core.source import source_digest
from rl_sweeps.report.figures.chart import Chart
from rl_sweeps.report.owned import file_digest, keep_edited

# Up to this many charts, a sweep draws them all in both formats.
QUICK_CHARTS = 48
_CHARTS_PER_PROCESS = 8
_MANIFEST = ".drawn.json"


def _drawn(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return dict(json.loads((folder / _MANIFEST).read_bytes()))
    return {}


def drawn_pngs(folder: Path) -> dict[str, str]:
    """Each file's name, with digests of what it shows and of its bytes."""
    return {name: digest for name, digest in _drawn(folder).items() if name.endswith(".png")}


def _save(chart: Chart, paths: Sequence[Path]) -> None:
    from rl_sweeps.report.figures.drawing import save  # Matplotlib takes a second to load.

    save(chart, paths)


def _save_all(work: Sequence[tuple[Chart, list[Path]]], processes: int) -> None:
    processes = min(processes, len(work) // _CHARTS_PER_PROCESS)
    if processes < 2:
        for chart, paths in work:
            _save(chart, paths)
        return
    with process_pool(processes) as pool:
        list(pool.map(_save, *zip(*work, strict=True)))


def write_figures(
    folder: Path, charts: Mapping[str, Sequence[Chart]], everything: bool, processes: int = 1
) -> bool:
    """Draw what has changed, and remove our own files that are out of date.

    `charts` holds each series' charts under its file stem. Unless `everything` is asked for, a
    large sweep gets only a PNG of the first chart of its first few dozen series.
    Returns whether it got all.
    """
    drawn = _drawn(folder)
    everything = everything or sum(map(len, charts.values())) <= QUICK_CHARTS
    code = source_digest("rl_sweeps.report.figures.drawing")
    current, work = {}, []
    for rank, (stem, group) in enumerate(charts.items()):
        for position, chart in enumerate(group):
            digest = hashlib.sha256(f"{code}{chart}".encode()).hexdigest()[:16]
            paths = []
            for suffix in ("png", "pdf"):
                name = f"{chart.file_name(stem)}.{suffix}"
                if name not in drawn and (folder / name).exists():  # It is the user's.
                    name = name.replace(f".{suffix}", f".rl-sweeps.{suffix}")
                fresh = drawn.get(name, "").startswith(digest) and (folder / name).exists()
                if (
                    fresh
                    or everything
                    or (position == 0 and suffix == "png" and rank < QUICK_CHARTS)
                ):
                    current[name] = drawn[name] if fresh else digest
                    paths += [] if fresh else [folder / name]
            work += [(chart, paths)] if paths else []
    due = {path.name: "" for _, paths in work for path in paths}
    for name in drawn.keys() - (current.keys() - due.keys()):
        path, content = folder / Path(name).name, drawn[name].partition(" ")[2]
        if content and path.exists() and file_digest(path) != content:
            keep_edited(path)
        path.unlink(missing_ok=True)
    # Claimed first, so that after a kill they are still known to be ours.
    write_text(folder / _MANIFEST, json.dumps(current | due))
    _save_all(work, processes)
    current |= {name: f"{current[name]} {file_digest(folder / name)}" for name in due}
    write_text(folder / _MANIFEST, json.dumps(current))
    return everything
