"""Keeps stale runs after a harmless edit, once today's code has reproduced some in every cell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.machine import process_pool
from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.core.records import grouped
from rl_sweeps.core.runs import Runs, RunSet
from rl_sweeps.planning.config import thread_limits
from rl_sweeps.planning.recipes import probing_once
from rl_sweeps.planning.review import Reviewer, reviewing
from rl_sweeps.project.overview import Project
from rl_sweeps.project.succession import Succession, successions
from rl_sweeps.report.outputs import write_outputs
from rl_sweeps.report.results import Results
from rl_sweeps.report.wording import duration
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.store.plan import Plan
from rl_sweeps.workflow.observer import Observer

# A cell has a second seed rerun if one takes less than this.
_QUICK_SECONDS = 2
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-9, 1e-13


@dataclass(frozen=True)
class _Check:
    cell: Cell
    stored: Runs
    batch: list[int]
    """The seeds to run together, those of `stored` among them."""
    device: str

    @property
    def seconds(self) -> float:
        return float(self.stored.seconds.mean()) * len(self.batch)


def _check_for(case: Succession, turn: int, inventory: Inventory) -> _Check:
    earlier, seeds = case.earlier, sorted(case.seeds)
    count = 2 if inventory.runs(earlier.id, seeds).seconds.mean() < _QUICK_SECONDS else 1
    batch = sorted({seeds[(count * turn + i) % len(seeds)] for i in range(count)})
    file = next(file for file in inventory.sound_files(earlier.id) if batch[0] in file.seeds())
    if earlier.packing.rounds_by_batch:
        batch = list(file.seeds())
    return _Check(case.today, inventory.runs(earlier.id, batch), batch, file.setup().device)


def _difference(reviewer: Reviewer, check: _Check) -> str:
    try:
        trial = reviewer.checked_trial(check.cell)
        results = trial.run(check.batch, trial.device(check.device))
    except (Exception, SystemExit) as error:
        return f"{check.cell.name} now fails ({type(error).__name__}: {error})"
    packaged = PACKAGED_MEASURES if check.cell.claims.has_packaged_measures else ()
    for row, seed in enumerate(check.stored.seeds.tolist()):
        measures = results[check.batch.index(seed)].measures
        for name in dict.fromkeys([*check.stored.measures, *measures]):
            then = check.stored.measure(name, check.stored.seeds)[row]
            now = measures.get(name, math.nan)
            if math.isnan(then):
                if not math.isnan(now) and name not in packaged:
                    return f"they lack the measure {name}, which runs now have"
            elif not math.isclose(
                then, now, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE
            ):
                values = f"was {then:.10g} and is now {now:.10g}"
                return f"at {check.cell.name}, seed {seed}, {name} {values}"
    return ""


def _rerun(import_paths: Sequence[str], checks: Sequence[_Check]) -> tuple[str, dict[str, str]]:
    """The first difference, or else the files that the reruns read."""
    files: dict[str, str] = {}
    with reviewing(import_paths) as reviewer:
        for check in sorted(checks, key=lambda check: check.seconds):
            if found := _difference(reviewer, check):
                return found, {}
            files |= reviewer.identifier.files(reviewer.builder.trial(check.cell.recipe.spec))
    return "", files


def _cases(project: Project, plan: Plan) -> list[Succession]:
    """Its stale cells, and the earlier runs of cells that were planned after an edit."""
    wanted = RunSet.of_cells(plan.cells)
    done = project.inventory.done(wanted)
    earlier = [c for c in plan.cells if c.standing.stale and not c.standing.unchecked]
    stale: list[tuple[Cell, Cell]] = []
    for cells in grouped(earlier, plan.paths_of):
        with reviewing(plan.paths_of(cells[0]), project.store) as reviewer:
            stale += zip(cells, reviewer.successors(cells), strict=True)
    today = [new for _, new in stale] + [c for c in plan.cells if c.standing.is_current]
    missing = RunSet.of_cells(today) - project.inventory.done(RunSet.of_cells(today))
    direct = [Succession(old, new, done.seeds(old.id)) for old, new in stale if done.seeds(old.id)]
    missing -= RunSet((case.today.id, case.seeds) for case in direct)
    return direct + successions(today, missing, project.history.values(), project.inventory)


def _edit(case: Succession) -> object:
    """Cells that one edit touched alike stand or fall together."""
    return (
        case.today.recipe.options,
        case.change,
        case.gained,
        case.earlier.recipe.code,
        case.today.recipe.import_paths,
    )


@probing_once()
def accept(folder: Path, observer: Observer) -> bool:
    """Returns whether no stale run is left."""
    store, clean, kept = Store(folder), True, False
    store.require_sweep()
    with store.locked(lambda: observer.remark(f"waiting for another command on {folder}")):
        project = Project.open(store)
        for plan in project.plans.values():
            for reason in filter(None, dict.fromkeys(c.standing.unchecked for c in plan.cells)):
                observer.say(f"Not checked: {reason}")
                clean = False
            threads = thread_limits(plan.launcher.get("threads") or plan.launcher["cpus"])
            for cases in grouped(_cases(project, plan), _edit):
                checks = [_check_for(case, i, project.inventory) for i, case in enumerate(cases)]
                first, took = cases[0].today, duration(sum(check.seconds for check in checks))
                what = f"{sum(len(case.seeds) for case in cases)} run(s) of "
                what += f"{first.recipe.subject} ({cases[0].change})"
                reruns = sum(len(check.batch) for check in checks)
                observer.remark(f"Checking {what} with {reruns} rerun(s), which take about {took}")
                # In a process like a job's, since threads change how a network rounds.
                with process_pool(1, threads) as pool:
                    difference, files = pool.submit(_rerun, plan.paths_of(first), checks).result()
                if difference:
                    observer.say(f"Not kept: {what}: {difference}")
                    clean = False
                    continue
                for case in cases:
                    store.aliases.add(case.today.recipe, case.earlier.id, True, files)
                store.aliases.save()
                kept = True
                observer.say(f"Kept {what}. Reruns agree in all {len(cases)} cell(s).")
        if kept:
            observer.say(
                f"They are marked as accepted. To undo: rl-sweeps accept {store.quoted} --undo"
            )
            observer.say(f"Report: {write_outputs(Results.load(folder)).page}")
        elif clean:
            observer.say("No run is stale.")
    return clean


def undo(folder: Path, observer: Observer) -> None:
    """Accepted runs become stale again. None is deleted."""
    (store := Store(folder)).require_sweep()
    with store.locked(lambda: observer.remark(f"waiting for another command on {folder}")):
        if not store.aliases.undo():
            observer.say("No run was accepted.")
            return
        observer.say("The runs that were accepted are stale again.")
        observer.say(f"Report: {write_outputs(Results.load(folder)).page}")
