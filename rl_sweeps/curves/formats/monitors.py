"""Stable-Baselines3's monitor files. One run writes a file for each of its parallel envs."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import grouped
from rl_sweeps.curves.pooling.names import SEED_NUMBER
from rl_sweeps.curves.query import FILE, FOLDER, Query
from rl_sweeps.curves.sheet import Sheet
from rl_sweeps.curves.words import listed

_RANK = re.compile(r"(?<![a-z])(env|rank|worker|proc)[ _=-]?[0-9]+|(?<![^/])[0-9]+(?=\.monitor)")
_TIMESTEPS = "timesteps"


@dataclass(frozen=True)
class _Monitor:
    sheet: Sheet
    began: float | None
    times: Floats
    """When each episode ended. A requeued job appends to the file, and its clock starts over."""

    @property
    def restarts(self) -> Ints:
        return np.cumsum(np.diff(self.times, prepend=-np.inf) < 0)

    @property
    def span(self) -> tuple[float, float]:
        return self.began or 0.0, float(np.max(self.times, initial=self.began or 0.0))


def is_monitor(sheet: Sheet) -> bool:
    return all(map(sheet.find, "rlt")) and not sheet.find("seed") and sheet.unit == "line"


def _monitor(sheet: Sheet, query: Query) -> _Monitor:
    with sheet.path.open(encoding="utf-8-sig") as file:
        # A spreadsheet that saves the file again splits this line of JSON and doubles its quotes.
        first = file.readline().replace('""', '"')
    start = re.search(r't_start"?: *([0-9.]+)', first)
    env = re.search(r'env_id"?: *("[^"]*")', first)
    began, column = float(start[1]) if start else None, sheet.column("t", "")
    settings = {"env_id": json.loads(env[1])} if env else {}
    times = (began or 0.0) + sheet.numbers([column], query.decimal)[column]
    return _Monitor(sheet.saying(settings=settings, y="r", rows="episodes"), began, times)


def _unranked(path: Path) -> Path:
    return Path(_RANK.sub("*", path.as_posix()))


def _runs(monitors: Sequence[_Monitor]) -> Iterator[Sequence[_Monitor]]:
    """Among files that lie together, and whose names give no seeds."""
    spans = sorted(one.span for one in monitors)
    is_dated = all(one.began is not None for one in monitors)
    if len(monitors) == 1 or (is_dated and all(a[1] <= b[0] for a, b in pairwise(spans))):
        yield from ([one] for one in monitors)
        return
    starts, ends = zip(*spans, strict=True)
    ran_together = min(ends) - max(starts) > (max(ends) - min(starts)) / 2
    if not ran_together or len({_unranked(one.sheet.path) for one in monitors}) > 1:
        raise InputError(
            f"cannot tell whether {listed(one.sheet.path for one in monitors)} are the parallel "
            "envs of one run. If they are, give --seed folder; if each is a run, give --seed file"
        )
    yield monitors


def _merged(run: Sequence[_Monitor], query: Query) -> Sheet:
    sheet = run[0].sheet
    if len(run) > 1:
        if len({one.restarts.max() for one in run if len(one.times)}) > 1:
            raise sheet.error("its clock starts over, and not as often in each file of its run")
        order = np.lexsort(np.hstack([[one.times, one.restarts] for one in run]))
        cells = pd.concat(one.sheet.cells.set_axis(_names(one.sheet), axis=1) for one in run)
        name = sheet.path.with_name("*") if query.seed == FOLDER else _unranked(sheet.path)
        sheet = replace(sheet, cells=cells.iloc[order], path=name).saying(
            f"{len(run)} monitor files are the parallel envs of one run, so their episodes are "
            "merged by time (if each is a run, give --seed file)"
        )
    if query.seed == FOLDER:
        sheet = sheet.saying(name=sheet.path.parent)
    if query.x == _TIMESTEPS and not sheet.find(_TIMESTEPS):
        column = sheet.column("l", "")
        steps = sheet.numbers([column], query.decimal)[column].cumsum()
        sheet = replace(sheet, cells=sheet.cells.assign(**{_TIMESTEPS: steps}))
    return sheet


def _names(sheet: Sheet) -> list[str]:
    return [name.lower() or f"blank {i}" for i, name in enumerate(sheet.cells.columns)]


def monitor_runs(sheets: Sequence[Sheet], query: Query) -> list[Sheet]:
    """A sheet for each run."""
    monitors = [_monitor(sheet, query) for sheet in sheets]

    def place(one: _Monitor) -> object:
        path, settings = one.sheet.path, one.sheet.hints.settings
        if FILE in (query.seed, *query.by):
            return path
        if query.seed == FOLDER:
            return path.parent, settings
        return _unranked(path.parent), SEED_NUMBER.findall(path.name), settings

    for one in monitors:
        if len(monitors) > 1:  # So that a cell that is no number is named in its own file.
            one.sheet.numbers([one.sheet.column("r", "")], query.decimal)
    together = grouped(monitors, place)
    runs = together if query.seed == FOLDER else [run for near in together for run in _runs(near)]
    return [_merged(run, query) for run in runs]
