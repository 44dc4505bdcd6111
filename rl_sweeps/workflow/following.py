"""Waits for a sweep's SLURM jobs, and shows how they get on."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.runs import RunSet
from rl_sweeps.launch.jobs import Job, missing_jobs, runs_of
from rl_sweeps.launch.slurm.ledger import Ledger
from rl_sweeps.launch.status import Status
from rl_sweeps.store.beats import read_beats
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan
from rl_sweeps.workflow.observer import Observer

# A controller serves thousands, so it is asked less often the longer the wait has been.
_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS, _GROWTH = 2.0, 120.0, 1.4
_LOOK_SECONDS = 0.5


def _any_of(job: Job, runs: RunSet) -> bool:
    return bool(runs_of([job]) & runs)


def polls(store: Store, cells: Sequence[Cell], observer: Observer) -> Iterator[Status]:
    """Until no job is left that can start. Jobs outlive a restart of SLURM's controller."""
    ledger, pause, said = Ledger(store.folder), _FIRST_POLL_SECONDS, set[str]()
    while True:
        records, queue = ledger.state(), (status := Status.read(store, cells)).queue
        remarks = [obstacle.text for obstacle in queue.obstacles]
        if queue.unknown:
            remarks.append(f"SLURM does not answer, so this waits for it ({queue.unknown})")
        for remark in (remark for remark in remarks if remark not in said):
            observer.remark(remark)
        said = set(remarks)
        if not queue.unknown:
            yield status
            is_running = any(entry.state != "PENDING" for entry in queue.active)
            is_stuck = any(one.is_hopeless for one in queue.obstacles) and not is_running
            if is_stuck or not queue.active:
                return
        deadline, pause = time.monotonic() + pause, min(_GROWTH * pause, _LAST_POLL_SECONDS)
        while time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)
            if ledger.state() != records:
                deadline, pause = 0, _FIRST_POLL_SECONDS


def follow(store: Store, plan: Plan, observer: Observer) -> Status:
    """Returns where the runs stand once no job is left that can start."""
    try:
        status = first = next(later := polls(store, plan.cells, observer))
        waiting = missing_jobs(plan.cells, status.done)
        with observer.watch(waiting) as watcher:
            for status in chain([first], later):
                failed, unfinished = status.failed, status.running | status.queued | status.pending
                for job in (job for job in waiting if not _any_of(job, unfinished)):
                    watcher.finished(job, {k: failed[k] for k in runs_of([job]) if k in failed})
                waiting = [job for job in waiting if _any_of(job, unfinished)]
                begun = (
                    RunSet((b.cell_id, b.seeds) for b in read_beats(store.folder)) & status.running
                )
                watcher.running([job for job in waiting if _any_of(job, begun)])
    except KeyboardInterrupt:
        observer.remark(f"The jobs go on. To stop them: rl-sweeps cancel {store.quoted}")
        raise
    return status
