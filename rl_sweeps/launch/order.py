"""Orders a round's jobs so that every series has a first slope early."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.jit import is_cached
from rl_sweeps.launch.jobs import Job
from rl_sweeps.stats.lines import lines_of
from rl_sweeps.stats.slopes import MIN_POINTS
from rl_sweeps.stats.verdicts import MIN_SEEDS

# Quick series come first until they have taken this share of the time. A long job that started any
# later would run on alone.
_QUICK_SHARE = 0.2


def to_compile(cells: Iterable[Cell]) -> dict[str, float]:
    """The kernels that they need and the cache lacks, with the seconds that each takes."""
    kernels = dict(item for cell in cells for item in cell.packing.cost.kernels.items())
    return {name: seconds for name, seconds in kernels.items() if not is_cached(name)}


def _one_for_each_kernel(jobs: Sequence[Job], cells: Sequence[Cell]) -> list[Job]:
    """Workers that start on these compile different kernels, and load each other's later."""
    kernels = {cell.id: cell.packing.cost.kernels for cell in cells}
    missing = set(to_compile(cells))
    quickest: dict[frozenset[str], Job] = {}
    for job in sorted(jobs, key=lambda job: job.seconds):
        if own := frozenset(missing.intersection(kernels[job.cell_id])):
            quickest.setdefault(own, job)
    return sorted(quickest.values(), key=lambda job: -sum(kernels[job.cell_id].values()))


def slopes_first(jobs: Sequence[Job], cells: Sequence[Cell]) -> list[Job]:
    """First the first seeds of each series' first points. The rest keep their order."""
    needed = defaultdict(list)
    first_seeds = {cell.id: {*cell.seeds[:MIN_SEEDS]} for cell in cells}
    for job in jobs:
        for cell_id in (job.cell_id, *job.shorter):
            if not first_seeds[cell_id].isdisjoint(job.seeds):
                needed[cell_id].append(job)
    starts = [
        dict.fromkeys(
            job for point in line.points[:MIN_POINTS] for c in point for job in needed[c.id]
        )
        for line in (lines_of(cells) if jobs else ())
        if not line.across
    ]
    starts.sort(key=lambda own: sum(job.seconds for job in own))
    spent = accumulate(sum(job.seconds for job in own) for own in starts)
    limit = _QUICK_SHARE * sum(job.seconds for job in jobs)
    quick = sum(seconds <= limit for seconds in spent)
    in_turn = [*starts[:quick], *reversed(starts[quick:])]
    early = (job for own in in_turn for job in sorted(own, key=lambda job: -job.seconds))
    return list(dict.fromkeys([*_one_for_each_kernel(jobs, cells), *early, *jobs]))
