"""SLURM's side of the loop: sending a round out, and what submitit calls on a compute node.

An exit status of 1 there shows as FAILED.
"""

import logging
import signal
import sys
import time
from functools import partial
from pathlib import Path

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.runs import Failures, RunSet
from rl_sweeps.dashboard.publishing import publish_progress
from rl_sweeps.launch.jobs import missing_jobs
from rl_sweeps.launch.slurm import commands
from rl_sweeps.launch.slurm import submit as sbatch
from rl_sweeps.launch.slurm.ledger import Ledger, Submission
from rl_sweeps.launch.slurm.task import run_task
from rl_sweeps.launch.status import Status
from rl_sweeps.planning.slurm_settings import SlurmLauncher
from rl_sweeps.store.checkpoints import Stopped
from rl_sweeps.store.failures import save_failures
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan
from rl_sweeps.workflow import rounds
from rl_sweeps.workflow.observer import Observer
from rl_sweeps.workflow.preview import Preview
from rl_sweeps.workflow.reporting import finish

_QUEUE_PATIENCE_SECONDS, _QUEUE_POLL_SECONDS = 120, 10
_MOST_IDS_SHOWN = 4


def check(store: Store, plan: Plan) -> None:
    commands.require()
    sbatch.check(store.folder, SlurmLauncher.parse(plan.launcher), missing_jobs(plan.cells))


def submit(
    store: Store, observer: Observer, sender: Submission | None, name: str, preview: Preview
) -> Failures | None:
    """A `rounds.Launcher`, given its first three. `sender` is the collector, if that calls."""
    plan, status = preview.plan, preview.status
    if not preview.jobs:
        return None if status.queue.active else {}
    launcher, with_gpus = SlurmLauncher.parse(plan.launcher), plan.device == "cuda"
    folder, done = store.folder.resolve(), len(status.done)
    submitter = sbatch.Submitter(folder, name, launcher, with_gpus, work, collect, done)
    if sender:
        submitter.inherited, submitter.fruitless_rounds = sender.inherited, sender.fruitless_rounds
    count, ids, notes = submitter.submit(preview.jobs, status.queue, status.total)
    for note in notes:
        observer.remark(note)
    shown = ", ".join(ids) if len(ids) <= _MOST_IDS_SHOWN else f"{ids[0]} to {ids[-1]}"
    observer.say(f"Queued {count} SLURM job(s) as {shown}, and a collector that writes the report.")
    return None


def _plan(folder: str, submission: str) -> Plan:
    return Store(Path(folder)).plan(Ledger(Path(folder)).read(submission).plan)


def _log_to_the_job() -> None:
    logger = logging.getLogger("rl_sweeps")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)


def work(folder: str, name: str, index: int) -> None:
    _log_to_the_job()
    try:
        failures = run_task(Path(folder), name, index)
    except Stopped:
        sys.exit("stopped at a safe point")
    for text in dict.fromkeys(f.traceback or f.cause for f in failures.values()):
        print(text, file=sys.stderr)
    if (target := _plan(folder, name).wandb).mode == "online":
        publish_progress(Path(folder), target)
    if failures:
        sys.exit(f"{len(failures)} run(s) failed")


def _status(store: Store, plan: Plan) -> Status:
    """The controller may be restarting. But the tables must not hang on it for long."""
    deadline = time.monotonic() + min(_QUEUE_PATIENCE_SECONDS, 15 * plan.launcher["timeout_min"])
    while True:
        status = Status.read(store, plan.cells)
        is_worth_waiting = status.queue.unknown and status.pending and commands.available()
        if not is_worth_waiting or time.monotonic() > deadline:
            return status
        print(status.queue.unknown, file=sys.stderr)
        time.sleep(_QUEUE_POLL_SECONDS)


def _send_again(store: Store, plan: Plan, status: Status, own: Submission) -> None:
    """The runs that SLURM interrupted and did not queue again, as under PreemptMode=CANCEL."""
    fruitless = 0 if len(status.done) > own.runs_done else own.fruitless_rounds
    if fruitless >= (cap := SlurmLauncher.parse(plan.launcher).max_requeues):
        raise InputError(f"the jobs were interrupted more than launcher.max_requeues={cap} times")
    others = RunSet.of_cells(plan.cells) - RunSet.of_keys(status.interrupted)
    preview = Preview(store, plan, status, missing_jobs(plan.cells, others), [])
    submit(store, Observer(), own.but(fruitless_rounds=fruitless + 1), own.plan, preview)


def collect(folder: str, name: str, index: int) -> None:
    _log_to_the_job()
    for number in (signal.SIGTERM, signal.SIGUSR2):  # All that it writes can be written again.
        signal.signal(number, signal.SIG_DFL)
    store, ledger, plan = Store(Path(folder)), Ledger(Path(folder)), _plan(folder, name)
    with store.locked():
        own, status = ledger.read(name), _status(store, plan)
        save_failures(store.folder, status.deaths)
        try:
            if status.interrupted:
                _send_again(store, plan, status, own)
            else:
                launch = partial(submit, store, Observer(), own)
                rounds.go_on(store, rounds.Round(plan, own.plan, {}), launch, Observer())
        except (InputError, OSError) as error:  # Some sites let no job submit another.
            print(f"{error}\nTo go on: rl-sweeps resume {store.quoted}", file=sys.stderr)
            save_failures(store.folder, status.interrupted)
    finish(store, "", plan.wandb, {}, Observer())
    ledger.amend(name, report_due=False)
