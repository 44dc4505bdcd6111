"""Plans a sweep, computes what its folder lacks, here or on a cluster, and reports."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import SAVED_CODE
from rl_sweeps.core.runs import Failures
from rl_sweeps.dashboard.publishing import check_key, publishing_meanwhile
from rl_sweeps.launch.local import Pool, run_locally
from rl_sweeps.launch.status import Status
from rl_sweeps.planning.config import LocalLauncher
from rl_sweeps.planning.gpus import local_gpus
from rl_sweeps.planning.planner import Order, make_plan
from rl_sweeps.planning.recipes import probing_once
from rl_sweeps.project.overview import Project
from rl_sweeps.report.owned import refuse_strangers
from rl_sweeps.report.results import Results
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan
from rl_sweeps.store.saved_code import keep_code
from rl_sweeps.workflow import rounds
from rl_sweeps.workflow.delivery import delivery
from rl_sweeps.workflow.following import follow
from rl_sweeps.workflow.observer import Observer
from rl_sweeps.workflow.preview import Preview
from rl_sweeps.workflow.proposers.sequence import proposal
from rl_sweeps.workflow.reporting import finish
from rl_sweeps.workflow.timing import timed


@dataclass(frozen=True)
class Outcome:
    folder: Path
    failures: Failures = field(default_factory=dict)
    unfinished: bool = False
    """Whether it waited for jobs that left some runs undone, as when they were cancelled."""


def _how_to_repeat(store: Store, plan: Plan) -> str:
    """A notebook's classes are known only to the folder."""
    where = f" out={store.quoted}" if (store.folder / SAVED_CODE).is_dir() else ""
    return f"This repeats the result: {plan.provenance.command}{where}"


def _follow(store: Store, plan: Plan, name: str, observer: Observer) -> Outcome:
    status = follow(store, plan, observer)
    if status.queue.active:
        observer.say(f"To take them out of the queue: rl-sweeps cancel {store.quoted}")
        return Outcome(store.given, status.failed, unfinished=True)
    if status.queue.lost_collector:
        observer.remark("The collector did not finish, so the report is written here.")
        with store.locked():
            failures = finish(store, name, plan.wandb, status.failed, observer)
        return Outcome(store.given, failures, bool(status.pending))
    results = Results.load(store.given)
    if name not in results.project.plans:  # A collector has gone on, with a plan of its own.
        name = list(results.project.plans)[-1]
        status = Status.read(store, results.project.plans[name].cells)
    observer.conclude(results.of_plan(name), status.failed)
    if plan.settling:
        observer.say(_how_to_repeat(store, results.project.plans[name]))
    observer.say(f"Report: {store.given / 'report.html'}")
    return Outcome(store.given, status.failed, bool(status.pending))


def _run_here(pool: Pool, observer: Observer, name: str, preview: Preview) -> Failures:
    if not preview.jobs:
        return {}
    plan, jobs = preview.plan, preview.jobs
    with (
        observer.watch(jobs) as watcher,
        publishing_meanwhile(pool.store.folder, plan.wandb, observer.remark),
    ):
        return run_locally(pool, name, jobs, watcher)


def _launcher(store: Store, plan: Plan, observer: Observer, stack: ExitStack) -> rounds.Launcher:
    """It refuses what it can before anything is written."""
    if plan.launcher["name"] == "local":
        gpus = local_gpus(plan.device, any(cell.packing.can_use_gpu for cell in plan.cells))
        pool = Pool(store, LocalLauncher.parse(plan.launcher), [*gpus.bytes_by_name])
        return partial(_run_here, stack.enter_context(closing(pool)), observer)
    from rl_sweeps.workflow import cluster_jobs  # Only a cluster needs submitit.

    cluster_jobs.check(store, plan)
    return partial(cluster_jobs.submit, store, observer, None)


def _launch(
    store: Store, plan: Plan, observer: Observer, resumed: str = "", saved_code: Path | None = None
) -> Outcome:
    """`resumed` names the stored plan that `plan` stands for. Without it, `plan` is a new one."""
    launch = _launcher(store, plan, observer, processes := ExitStack())
    if plan.wandb.mode == "online":
        check_key()
    with store.locked(lambda: observer.remark(f"waiting for another command on {store.given}")):
        if saved_code:
            keep_code(saved_code, store.folder)
            plan = plan.but(import_paths=[p for p in plan.import_paths if p != str(saved_code)])
        with processes:
            plan, name, failures = rounds.run(store, plan, resumed, launch, observer)
        if failures is not None:
            if plan.settling:
                observer.say(_how_to_repeat(store, plan))
            return Outcome(store.given, finish(store, name, plan.wandb, failures, observer))
    if plan.launcher["wait"]:
        return _follow(store, plan, name, observer)
    observer.say(f"You can log out. To check on it: rl-sweeps status {store.quoted}")
    if plan.wandb.mode != "disabled":
        observer.say(f"To watch it in W&B: rl-sweeps publish {store.quoted} --follow")
    return Outcome(store.given)


@probing_once()
def sweep(order: Order, observer: Observer) -> Outcome:
    """Raises `Stopped` after Ctrl-C, once the running jobs have saved their checkpoints."""
    plan = make_plan(order, store := Store(order.folder))
    refuse_strangers(store)
    if order.vet:
        order.vet(plan)
    if not order.root.dry_run:
        return _launch(store, plan, observer, saved_code=order.saved_code)
    preview = Preview.of(store, plan)
    is_timed = all(job.is_timed for job in preview.jobs)
    observer.dry_run(preview if is_timed else Preview.of(store, timed(plan)))
    return Outcome(order.folder)


def _how_to_go_on(store: Store, plan: Plan) -> str:
    command = f"{plan.provenance.command} out={store.quoted}"
    if plan.launcher["name"] == "slurm":
        command += " launcher=..."
    return f"If the edit was harmless: rl-sweeps accept {store.quoted}\nTo compute anew: {command}"


@probing_once()
def resume(
    folder: Path,
    observer: Observer,
    last: bool = False,
    overrides: Sequence[str] = (),
    config_dir: Path | None = None,
) -> Outcome:
    """Compute what the folder's series lack, each as its own command would, but for `overrides`."""
    deliver = delivery(overrides, config_dir) if overrides else None
    store = Store(folder)
    project = Project.open(store, last)
    missing = project.runs - project.inventory.done(project.runs)
    due: dict[str, Plan] = {}
    refusals = []
    for name, plan in reversed(project.plans.items()):
        unfinished = [cell for cell in plan.cells if missing.seeds(cell.id)]
        if blocked := next((cell for cell in unfinished if not cell.standing.is_current), None):
            standing = blocked.standing
            why = standing.unchecked or f"its code or input has changed ({standing.stale})"
            refusals.append(f"{blocked.name} cannot go on: {why}.\n{_how_to_go_on(store, plan)}")
            continue
        if stale := [cell for cell in plan.cells if cell.standing.stale]:
            observer.remark(
                f"{len(stale)} finished cell(s), such as {stale[0].name}, are stale: "
                f"{stale[0].standing.stale}.\n{_how_to_go_on(store, plan)}"
            )
        if unfinished or (not stale and proposal(store, plan)):
            due[name] = plan
    if not (due or refusals):  # Its report may still be missing.
        due = dict(list(project.plans.items())[-1:])
    if deliver:
        due = {name: deliver(plan) for name, plan in due.items()}
    outcomes = [_launch(store, plan, observer, name) for name, plan in due.items()]
    if refusals:
        raise InputError("\n".join(refusals))
    failures = {key: failure for outcome in outcomes for key, failure in outcome.failures.items()}
    return Outcome(folder, failures, any(outcome.unfinished for outcome in outcomes))
