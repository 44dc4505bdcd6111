"""Groups a sweep's cells into series, and gives each series its findings."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rl_sweeps.analysis.finding import SURVIVORS, Finding, judge
from rl_sweeps.analysis.samples_needed import FINE_RATIO, Needed
from rl_sweeps.analysis.slopes import Points
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.records import Cell, Label, Run, RunKey, describe
from rl_sweeps.theory.bound import Bound

Runs = Mapping[RunKey, Run]
Failed = Container[RunKey]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Ladder:
    """The rungs that search for one number of samples needed."""

    cells: list[Cell]
    needed: Needed

    @property
    def labels(self) -> dict[str, Label]:
        return self.cells[0].labels

    def position(self, x: str) -> float:
        return 1 / self.needed.accuracy if x == "precision" else float(self.cells[0].facts[x])


@dataclass(frozen=True)
class Series:
    """Cells that differ in one scale axis, `x`."""

    labels: dict[str, Label]
    x: str
    cells: list[Cell]
    findings: list[Finding]
    ladders: Sequence[Ladder] = ()
    along: str = ""
    """The key that its ladders differ in."""

    @property
    def name(self) -> str:
        return describe(self.labels)


def grouped(items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[repr(key(item))].append(item)
    return list(groups.values())


def common_seeds(cells: Sequence[Cell], runs: Runs) -> list[int]:
    """A seed counts only if it finished everywhere, so that every point averages the same ones."""
    finished = [{seed for seed in cell.seeds if (cell.id, seed) in runs} for cell in cells]
    return sorted(set.intersection(*finished)) if cells else []


def measure_by_seed(cells: Sequence[Cell], seeds: Sequence[int], runs: Runs, y: str) -> Floats:
    rows = [[runs[cell.id, seed].measures.get(y, np.nan) for cell in cells] for seed in seeds]
    return np.array(rows, dtype=np.float64).reshape(len(seeds), len(cells))


def _bound(cells: Sequence[Cell], x: str, y: str) -> Bound | None:
    """The weakest of the cells' bounds, if each has one."""
    found = [next((b for b in c.outline.bounds if (b.x, b.y) == (x, y)), None) for c in cells]
    bounds = list(filter(None, found))
    return max(bounds, key=lambda bound: bound.exponent) if len(bounds) == len(cells) else None


def _remarks(cells: Sequence[Cell], of: Callable[[Cell], Sequence[str]]) -> list[str]:
    """Each remark once, with the budgets that it applies to unless that is all of them."""
    budgets = defaultdict(list)
    for cell in cells:
        for remark in of(cell):
            budgets[remark].append(f"{cell.budget:g}")
    return [
        remark if len(at) == len(cells) else f"{remark} at {cells[0].axis}={','.join(at)}"
        for remark, at in budgets.items()
    ]


def _gaps(cells: Sequence[Cell], runs: Runs) -> list[str]:
    missing = sum((cell.id, seed) not in runs for cell in cells for seed in cell.seeds)
    note = f"{missing} run(s) failed or pending: only seeds that finished at every point count"
    return [note] if missing else []


def _losses(present: Sequence[Cell], failed: Failed) -> list[str]:
    return [SURVIVORS] * any((cell.id, seed) in failed for cell in present for seed in cell.seeds)


def _started(cells: Sequence[Cell], runs: Runs) -> list[Cell]:
    return [cell for cell in cells if any((cell.id, seed) in runs for seed in cell.seeds)]


def _budget_series(cells: list[Cell], runs: Runs, failed: Failed) -> Series:
    labels, x, present = cells[0].labels, cells[0].axis, _started(cells, runs)
    seeds = common_seeds(present, runs)
    notes = _gaps(cells, runs) + _remarks(cells, lambda cell: cell.outline.notes)
    flaws = _remarks(cells, lambda cell: cell.outline.flaws) + _losses(present, failed)
    findings = []
    for y in cells[0].outline.measures:
        by_seed = measure_by_seed(present, seeds, runs, y)
        points = Points.from_seeds(np.array([float(cell.budget) for cell in present]), by_seed)
        findings.append(judge(labels, x, y, points, _bound(cells, x, y), notes, flaws, by_seed))
    return Series(labels, x, cells, findings)


def _ladder(cells: list[Cell], seeds: Sequence[int], runs: Runs) -> Ladder:
    budgets = np.array([float(cell.budget) for cell in cells])
    errors = Points.from_seeds(budgets, measure_by_seed(cells, seeds, runs, "error"))
    return Ladder(cells, Needed(errors, cells[0].spec["accuracy"]))


def _ladder_series(group: list[Ladder], key: str, x: str, runs: Runs, failed: Failed) -> Series:
    group = sorted(group, key=lambda ladder: ladder.position(x))
    cells = [cell for ladder in group for cell in ladder.cells]
    seeds = common_seeds([c for one in group if one.needed.errors.seeds for c in one.cells], runs)
    ladders = [_ladder(one.cells, seeds, runs) if one.needed.errors.seeds else one for one in group]
    reached = [ladder for ladder in ladders if not ladder.needed.censored]
    points = Points(
        np.array([ladder.position(x) for ladder in reached]),
        np.array([ladder.needed.samples for ladder in reached]),
        np.array([ladder.needed.leave_one_out for ladder in reached]).T.reshape(
            len(seeds) if len(seeds) > 1 else 0, len(reached)
        ),
        len(seeds),
    )
    flaws = [
        f"censored at {key}={ladder.labels[key]}: {ladder.needed.censored}"
        for ladder in ladders
        if ladder.needed.censored
    ]
    flaws += [
        f"at {key}={ladder.labels.get(key, ladder.needed.accuracy)} the error drops too steeply "
        f"between two rungs to place the crossing (refine with ladder.ratio={FINE_RATIO})"
        for ladder in ladders
        if ladder.needed.is_steep
    ]
    flaws += _losses(_started(cells, runs), failed)
    # What holds only on the small rungs, far under the crossing, does not touch the result.
    near = (
        next(cell for cell in ladder.cells if not cell.budget < ladder.needed.samples)
        for ladder in ladders
    )
    notes = _gaps(cells, runs) + list(dict.fromkeys(n for cell in near for n in cell.outline.notes))
    labels = group[0].labels | ({key: None} if len(group) > 1 else {})
    y = "samples_needed"
    finding = judge(labels, x, y, points, _bound(cells, x, y), notes, flaws)
    return Series(labels, x, cells, [finding], ladders, key)


def _scale_axes(ladder: Ladder) -> dict[str, str]:
    sizes = {f"env.{key}": "size" for key in ladder.cells[0].facts["size_keys"]}
    return {"env.gamma": "horizon", **sizes, "accuracy": "precision"}


def _all_ladder_series(ladders: Sequence[Ladder], runs: Runs, failed: Failed) -> Iterator[Series]:
    placed: set[int] = set()
    for key in dict.fromkeys(key for ladder in ladders for key in _scale_axes(ladder)):
        along = [one for one in ladders if key in _scale_axes(one) and key in one.labels]
        for group in grouped(along, lambda one: one.labels | {key: None}):  # noqa: B023
            if len(group) > 1:
                placed.update(map(id, group))
                yield _ladder_series(group, key, _scale_axes(group[0])[key], runs, failed)
    for ladder in ladders:
        if id(ladder) not in placed:
            yield _ladder_series([ladder], "accuracy", "precision", runs, failed)


def analyse(cells: Sequence[Cell], runs: Runs, failed: Failed) -> tuple[list[Series], list[Ladder]]:
    """Every series of a sweep, finished or not, and every ladder behind them."""
    series, ladders = [], []
    for group in grouped(cells, lambda cell: (cell.labels, cell.axis)):
        group.sort(key=lambda cell: cell.budget)
        if group[0].is_rung:
            ladders.append(_ladder(group, common_seeds(group, runs), runs))
        else:
            series.append(_budget_series(group, runs, failed))
    return [*series, *_all_ladder_series(ladders, runs, failed)], ladders
