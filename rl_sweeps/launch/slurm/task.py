"""What runs inside a SLURM job.

A time limit sends SIGUSR2 ahead of time; preemption, a requeue and scancel send only SIGTERM. On
either the run saves itself at its next safe point. After SIGUSR2 alone it asks to be queued again.
"""

import logging
import os
import signal
from contextlib import suppress
from pathlib import Path

import submitit

from rl_sweeps.core.files import write_text
from rl_sweeps.core.runs import Failure, Failures, RunSet
from rl_sweeps.launch.jobs import runs_of
from rl_sweeps.launch.signals import note_signals
from rl_sweeps.launch.slurm import commands
from rl_sweeps.launch.slurm.endings import NEAR_TIME_LIMIT, starts_job
from rl_sweeps.launch.slurm.ledger import Ledger
from rl_sweeps.planning.slurm_settings import SlurmLauncher
from rl_sweeps.store.checkpoints import Stopped
from rl_sweeps.store.shards import stored_seeds

log = logging.getLogger(__name__)


def _unfinished(folder: Path, due: RunSet) -> RunSet:
    cells = due.by_cell.items()
    return due - RunSet((cell, stored_seeds(folder, cell, seeds)) for cell, seeds in cells)


def _fruitless_requeues(folder: Path, due: RunSet, note: Path) -> int:
    """Those since the task last finished a run. Packed to fit a site, it may need many in all."""
    if not (requeues := int(os.environ.get("SLURM_RESTART_COUNT", 0))):
        return 0
    left_then, since = map(int, note.read_text().split()) if note.exists() else (len(due), 0)
    if (left := len(_unfinished(folder, due))) == left_then:
        return requeues - since
    with suppress(OSError):
        write_text(note, f"{left} {requeues}")
    return 0


def _requeue() -> None:
    log.info(NEAR_TIME_LIMIT)
    with suppress(OSError):  # If it fails, the collector sends the job again.
        commands.run("scontrol", "requeue", submitit.JobEnvironment().job_id)


def run_task(folder: Path, name: str, index: int) -> Failures:
    """Raises `Stopped` if the task is to go on later, or was cancelled."""
    signals = note_signals(signal.SIGTERM, signal.SIGUSR2)
    from rl_sweeps.launch.worker import Worker  # Slow, so it comes after the signal handlers.

    submission = Ledger(folder).read(name)
    jobs, log_name = submission.tasks[index], submission.log(index)
    device = "cuda" if submission.gpu else "cpu"
    worker = Worker(folder, submission.plan, lambda: bool(signals), device, log_name)
    cap = SlurmLauncher.parse(worker.plan.launcher).max_requeues
    due, note = runs_of(jobs), Ledger(folder).job_files(name) / f"{index}.progress"
    failures: Failures = {}
    if _fruitless_requeues(folder, due, note) <= cap:
        try:
            for number, job in enumerate(jobs, 1):
                log.info(starts_job(number, jobs))
                later = sum(one.seconds for one in jobs[number:] if one.is_timed)
                failures |= worker.execute(job, later)
            return failures
        except Stopped:
            if signal.SIGTERM in signals:
                raise
            if _fruitless_requeues(folder, due, note) < cap:
                _requeue()
                raise
    cause = (
        f"its job ran out of time or was preempted more than launcher.max_requeues={cap} times in "
        "a row. Resume the sweep, or raise launcher.timeout_min"
    )
    unfinished = (key for key in _unfinished(folder, due) if key not in failures)
    return failures | worker.record(dict.fromkeys(unfinished, Failure(cause=cause, log=log_name)))
