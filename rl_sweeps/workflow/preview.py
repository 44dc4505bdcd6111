"""What a plan will cost, before it starts."""

from dataclasses import dataclass
from typing import Self

from rl_sweeps.launch.jobs import Job, missing_jobs, runs_of
from rl_sweeps.launch.order import slopes_first, to_compile
from rl_sweeps.launch.status import Status
from rl_sweeps.project.overview import stored_plans
from rl_sweeps.project.succession import Succession, successions
from rl_sweeps.report.figures.files import QUICK_CHARTS
from rl_sweeps.report.wording import duration
from rl_sweeps.stats.lines import lines_of, points_of
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan

# Measured on the packaged experiments. A file takes whole blocks of the disk.
_SHARD_BYTES, _TABLE_BYTES_PER_RUN, _PLAN_BYTES_PER_CELL = 4500, 130, 3500
_OTHER_FILES, _CHARTS_PER_SERIES, _FIGURE_BYTES = 12, 4, 50_000
_PAGE_BYTES, _PAGE_BYTES_PER_SERIES = 1_325_000, 21_000
_WANDB_FILES, _WANDB_BYTES = 6, 30_000


@dataclass(frozen=True)
class Preview:
    store: Store
    plan: Plan
    status: Status
    jobs: list[Job]
    stale: list[Succession]
    """Earlier runs of the same settings, which the jobs compute anew."""

    @classmethod
    def of(cls, store: Store, plan: Plan) -> Self:
        status = Status.read(store, plan.cells)
        jobs = slopes_first(missing_jobs(plan.cells, status.covered), plan.cells)
        missing = runs_of(jobs)
        earlier = stored_plans(store).values() if missing and status.inventory.files else ()
        stale = successions(plan.cells, missing, earlier, status.inventory)
        return cls(store, plan, status, jobs, stale)

    @property
    def time(self) -> str:
        if not all(job.is_timed for job in self.jobs):
            return "of unknown length"
        waiting = {job.cell_id for job in self.jobs}
        once = sum(to_compile(cell for cell in self.plan.cells if cell.id in waiting).values())
        text = f"about {duration(sum(job.seconds for job in self.jobs))} of one core"
        return f"{text}, and {duration(once)} to compile this once" if once else text

    def footprint(self) -> tuple[int, float]:
        """Roughly the files and bytes that the jobs, the report and W&B's offline runs take."""
        plan, missing = self.plan, runs_of(self.jobs)
        series, shards = len(lines_of(plan.cells)), sum(1 + len(job.shorter) for job in self.jobs)
        figures = min(2 * _CHARTS_PER_SERIES * series, 2 * QUICK_CHARTS)
        size = _SHARD_BYTES * shards + _PLAN_BYTES_PER_CELL * len(plan.cells)
        size += _FIGURE_BYTES * figures + _PAGE_BYTES + _PAGE_BYTES_PER_SERIES * series
        for cell in plan.cells:
            each = cell.packing.cost.stored_bytes + _TABLE_BYTES_PER_RUN
            size += each * len(missing.seeds(cell.id))
        uploads = 0
        if plan.wandb.mode == "offline":
            by_seed = sum(len(point[0].seeds) for point in points_of(plan.cells))
            uploads = by_seed if plan.wandb.runs == "seed" else series
        files = shards + _OTHER_FILES + figures + _WANDB_FILES * uploads
        return files, size + _WANDB_BYTES * uploads
