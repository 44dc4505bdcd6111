"""How a sweep ends, and what can be done with its folder afterwards: report, combine, publish."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.runs import Failures
from rl_sweeps.dashboard import publishing
from rl_sweeps.launch.slurm import commands
from rl_sweeps.planning.recipes import probing_once
from rl_sweeps.project.combination import combine
from rl_sweeps.project.overview import Project
from rl_sweeps.report.outputs import write_outputs
from rl_sweeps.report.owned import refuse_strangers
from rl_sweeps.report.results import Results
from rl_sweeps.store.checkpoints import discard_finished
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Wandb
from rl_sweeps.workflow.following import polls
from rl_sweeps.workflow.observer import Observer

_LOOK_SECONDS = 2


def _write(results: Results, all_figures: bool, observer: Observer) -> None:
    written = write_outputs(results, all_figures)
    observer.say(f"Report: {written.page}")
    if not written.every_figure:
        command = f"rl-sweeps report {results.project.store.quoted}"
        observer.say(f"For every figure, as PDF too: {command}")


def _upload(results: Results, target: Wandb, observer: Observer, patient: bool = False) -> bool:
    observer.remark("Uploading to W&B")
    if published := publishing.publish(results, target, patient):
        observer.remark(f"W&B's project {published.project} is up to date")
        observer.say(f"Workspace: {published.workspace}")
    return published is not None


def finish(
    store: Store, plan_name: str, wandb: Wandb, failures: Failures, observer: Observer
) -> Failures:
    """Returns the failures of that plan's runs. The files show the whole folder."""
    results = Results.load(store.given)
    own = results.of_plan(plan_name)
    observer.conclude(own, own.failed | failures)
    if others := len(results.all_series) - len(own.all_series):
        observer.say(f"The report also shows {others} series from other commands in this folder.")
    discard_finished(store.folder, results.project.inventory.done(results.project.runs))
    with publishing.writing_offline(results, wandb) if wandb.mode == "offline" else nullcontext():
        _write(results, False, observer)
    if wandb.mode == "online":
        _upload(results, wandb, observer)
    return own.failed | failures


@probing_once()
def report(folders: Sequence[Path], out: Path | None, last: bool, observer: Observer) -> Results:
    """Write the tables, the page and every figure, without computing any run."""
    if out is None and len(folders) > 1:
        raise InputError("several folders need one for their joint report: add --out DIR")
    if out is None or [folder.resolve() for folder in folders] == [out.resolve()]:
        results = Results.load(folders[0], last)
    else:
        sources, target = [Project.open(Store(folder), last) for folder in folders], Store(out)
        target.check()
        refuse_strangers(target)
        combine(sources, target)
        results = Results.load(out)
    observer.conclude(results, results.failed)
    _write(results, True, observer)
    return results


def _wait_for_the_end(store: Store, observer: Observer) -> None:
    """Of a local command, or of the jobs on a cluster."""
    while store.in_use():
        time.sleep(_LOOK_SECONDS)
    if commands.available():
        for _ in polls(store, [], observer):
            pass


def publish(
    folder: Path, changes: dict[str, str], observer: Observer, follow: bool = False
) -> bool:
    """Upload to W&B. `changes` replace some of the sweep's `wandb` keys."""
    results = Results.load(folder)
    stored = results.project.last_plan.wandb.model_dump()
    target = Wandb.parse(stored | changes | {"mode": "online"}, "wandb")
    publishing.check_key()
    if follow:
        with publishing.publishing_meanwhile(folder, target, observer.remark):
            _wait_for_the_end(results.project.store, observer)
        results = Results.load(folder)
    write_outputs(results)
    return _upload(results, target, observer, patient=True)
