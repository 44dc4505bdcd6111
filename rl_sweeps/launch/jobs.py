"""Packs the runs that are missing into jobs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.records import grouped
from rl_sweeps.core.runs import Failure, Failures, RunSet


class Job(NamedTuple):
    """Several seeds of one cell."""

    cell_id: str
    seeds: tuple[int, ...]
    seconds: float
    """A rough estimate."""
    bytes: float
    can_use_gpu: bool
    shorter: tuple[str, ...] = ()
    """Cells of smaller budgets, whose results for these seeds may come from the same runs."""
    is_timed: bool = True
    """False if `seconds` is no estimate, and only stands in."""

    def halves(self) -> list["Job"]:
        share = self.seconds / len(self.seeds)
        return [self._replace(seeds=part, seconds=share * len(part)) for part in halves(self.seeds)]

    def failed(self, failure: Failure) -> Failures:
        return dict.fromkeys(runs_of([self]), failure)


class Watcher:
    """It is told how the jobs get on."""

    def running(self, jobs: Sequence[Job]) -> None:
        """Called about twice a second."""

    def compiling(self) -> None:
        """Called every second while some job compiles."""

    def finished(self, job: Job, failures: Failures) -> None: ...


def halves(seeds: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]


def runs_of(jobs: Iterable[Job]) -> RunSet:
    return RunSet((cell_id, job.seeds) for job in jobs for cell_id in (job.cell_id, *job.shorter))


def _longest_first(cells: Iterable[Cell]) -> Iterator[tuple[Cell, Sequence[Cell]]]:
    """Each with the cells that differ from it only in a smaller budget, if it may cover those."""

    def run(cell: Cell) -> object:
        if not cell.packing.may_cover_shorter:
            return cell.id
        return cell.recipe.spec | {cell.position.budget_key: 0}, cell.recipe.origin

    for group in grouped(cells, run):
        group.sort(key=lambda cell: -cell.position.budget)
        for cell in group:
            yield cell, [one for one in group if one.position.budget < cell.position.budget]


def missing_jobs(cells: Sequence[Cell], covered: RunSet | None = None) -> list[Job]:
    """Longest first. Seeds keep their blocks, so a job packs alike each time it is launched."""
    jobs, missing = [], RunSet.of_cells(cells) - (covered or RunSet())
    for cell, smaller in _longest_first(cells):
        packing, all_seeds, due = cell.packing, cell.seeds, missing.seeds(cell.id)
        cost, gpu = packing.cost, packing.can_use_gpu
        for first in range(0, len(all_seeds), packing.seeds_per_job):
            block = all_seeds[first : first + packing.seeds_per_job]
            if seeds := tuple(seed for seed in block if seed in due):
                shorter = {other.id: 0 for other in smaller if missing.seeds(other.id) >= {*seeds}}
                at_once = min(len(seeds), packing.seeds_per_batch)
                memory = cost.shared_bytes + at_once * cost.bytes_per_seed
                seconds = packing.seconds(len(seeds))
                jobs.append(Job(cell.id, seeds, seconds, memory, gpu, (*shorter,), cost.is_known))
                for cell_id in (cell.id, *shorter):
                    missing.seeds(cell_id).difference_update(seeds)
    return sorted(jobs, key=lambda job: -job.seconds)
