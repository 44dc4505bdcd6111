"""Commands on a sweep's folder. Each imports only what it needs, so that `status` is quick."""

from argparse import Namespace
from collections import Counter
from dataclasses import replace

from rl_sweeps.cli.main import FAILED
from rl_sweeps.cli.printer import Printer
from rl_sweeps.cli.progress import print_beats, print_failures
from rl_sweeps.cli.terminal import plain_console, print_unchecked
from rl_sweeps.core.records import grouped
from rl_sweeps.core.runs import RunSet
from rl_sweeps.report.wording import duration, plural
from rl_sweeps.store.beats import read_beats
from rl_sweeps.store.folder import Store


def status(arguments: Namespace) -> int:
    from rl_sweeps.launch.slurm import commands
    from rl_sweeps.launch.slurm.endings import explain
    from rl_sweeps.launch.status import Status
    from rl_sweeps.project.overview import Project

    store, console = Store(arguments.folder), plain_console()
    project = Project.open(store, arguments.last, claims=False)
    cells, status = project.cells, Status.read(store, project.cells)
    beats, at_work = read_beats(store.folder), store.in_use()
    if at_work and not status.queue.active:  # The queue of a local pool is its own.
        here = RunSet((beat.cell_id, beat.seeds) for beat in beats) & status.pending
        status = replace(status, running=here, pending=status.pending - here)
    states = "done", "running", "queued", "failed", "pending"
    parts = ", ".join(f"{len(getattr(status, state))} {state}" for state in states)
    console.print(f"{plural(status.total, 'run')}: {parts}")
    jobs = Counter(
        f"{entry.state} ({entry.reason})" if entry.state == "PENDING" else entry.state
        for entry in status.queue.active
    )
    if jobs:
        console.print(f"SLURM jobs: {', '.join(f'{n} {state}' for state, n in jobs.items())}")
    print_beats(console, cells, [b for b in beats if status.running.seeds(b.cell_id) & {*b.seeds}])
    for obstacle in status.queue.obstacles:
        console.print(obstacle.text, style="yellow")
    if status.queue.unknown and status.pending:
        console.print(
            f"Some pending runs may be in SLURM's queue, which is out of sight: "
            f"{status.queue.unknown}",
            style="yellow",
        )
    if ending := status.queue.lost_collector:
        console.print(
            f"The collector wrote no report, since {explain(store.folder, ending).failure.cause}. "
            f"To write one: rl-sweeps report {store.quoted}",
            style="yellow",
        )
    if status.damaged:
        console.print(f"{len(status.damaged)} of the pending runs are stored but damaged")
    stale = {cell.id: cell for cell in cells if cell.standing.stale and status.done.seeds(cell.id)}
    for group in grouped(stale.values(), lambda cell: cell.standing.stale):
        runs = [status.inventory.runs(cell.id, status.done.seeds(cell.id)) for cell in group]
        took = duration(sum(one.seconds.sum() for one in runs))
        console.print(
            f"stale: {sum(len(one.seeds) for one in runs)} of the finished runs, since "
            f"{group[0].standing.stale}. They took {took} of one core. "
            f"If the edit was harmless: rl-sweeps accept {store.quoted}",
            style="yellow",
        )
    print_unchecked(console, cells)
    if accepted := {cell.id for cell in cells if cell.standing.accepted}:
        console.print(
            f"accepted: {sum(map(status.inventory.accepted_runs, accepted))} run(s) of earlier "
            f"code. To undo: rl-sweeps accept {store.quoted} --undo"
        )
    print_failures(console, cells, status.failed, tracebacks=False, folder=store.given)
    if at_work:
        console.print("A command is at work on this folder now.")
    elif status.pending or status.failed:
        on_cluster = any(plan.launcher["name"] == "slurm" for plan in project.plans.values())
        local = " launcher=local" if on_cluster and not commands.available() else ""
        console.print(f"\nTo compute what is missing: rl-sweeps resume {store.quoted}{local}")
    return FAILED if status.failed else 0


def resume(arguments: Namespace) -> int:
    from rl_sweeps.cli.sweep import exit_status
    from rl_sweeps.workflow.sweep import resume as resume_sweep

    changes = arguments.overrides, arguments.config_dir
    return exit_status(lambda: resume_sweep(arguments.folder, Printer(), arguments.last, *changes))


def accept(arguments: Namespace) -> int:
    from rl_sweeps.workflow.accept import accept as accept_runs
    from rl_sweeps.workflow.accept import undo

    if arguments.undo:
        undo(arguments.folder, Printer())
        return 0
    return 0 if accept_runs(arguments.folder, Printer()) else FAILED


def cancel(arguments: Namespace) -> int:
    from rl_sweeps.launch.slurm.cancel import cancel as cancel_jobs

    store = Store(arguments.folder)
    store.require_sweep()
    print(f"Cancelled {cancel_jobs(store.folder)} SLURM job(s). Finished runs are kept.")
    if store.in_use():
        print("A command is at work on this folder now: stop it with Ctrl-C.")
    return 0


def report(arguments: Namespace) -> int:
    from rl_sweeps.workflow import reporting

    results = reporting.report(arguments.folders, arguments.out, arguments.last, Printer())
    return FAILED if results.failed else 0


def publish(arguments: Namespace) -> int:
    from rl_sweeps.workflow import reporting

    given = {key: value for key in ("project", "entity") if (value := getattr(arguments, key))}
    return 0 if reporting.publish(arguments.folder, given, Printer(), arguments.follow) else FAILED
