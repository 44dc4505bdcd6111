"""The one loop: plan, run, judge, propose.

A local pool goes round it in one process. On SLURM the jobs leave it, and their collector takes it
up again.
"""

from collections.abc import Callable
from typing import NamedTuple

from rl_sweeps.core.runs import Failures
from rl_sweeps.launch.jobs import runs_of
from rl_sweeps.launch.slurm.ledger import Ledger
from rl_sweeps.store.failures import clear_failures
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan
from rl_sweeps.workflow.observer import Observer
from rl_sweeps.workflow.preview import Preview
from rl_sweeps.workflow.proposers.sequence import proposal

Launcher = Callable[[str, Preview], Failures | None]
"""It runs the jobs of the plan that is stored under a name. None says that they are queued."""


class Round(NamedTuple):
    """The last one that was begun."""

    plan: Plan
    name: str
    """Of the command's plan in the folder."""
    failures: Failures | None
    """None while its jobs are queued."""


def _begin(store: Store, plan: Plan, name: str, launch: Launcher, observer: Observer) -> Round:
    """`name` is that of a stored plan that `plan` stands for. Without it, `plan` is a new one."""
    preview = Preview.of(store, plan)
    if plan.launcher["name"] == "slurm":
        preview.status.queue.require_known()
    observer.preview(preview)
    for_jobs = (store.stage(plan) if preview.jobs else name) if name else store.freeze(plan)
    store.aliases.save()  # Planning may have found runs of an earlier format.
    clear_failures(store.folder, runs_of(preview.jobs))
    preview.status.inventory.set_damaged_aside(plan.cells)
    Ledger(store.folder).retire(preview.status.queue)
    return Round(plan, name or for_jobs, launch(for_jobs, preview))


def go_on(store: Store, last: Round, launch: Launcher, observer: Observer) -> Round:
    """From a round whose jobs have ended, until nothing more is proposed or jobs are queued."""
    while last.failures is not None and (found := proposal(store, last.plan)):
        observer.say(found.reason)
        last = _begin(store, found.plan, "", launch, observer)
    return last


def run(store: Store, plan: Plan, name: str, launch: Launcher, observer: Observer) -> Round:
    """The folder's lock is held. The runs that it has may already call for more than `plan`."""
    if found := proposal(store, plan):
        plan, name = found.plan, ""
    return go_on(store, _begin(store, plan, name, launch, observer), launch, observer)
