"""Keeps stale runs after a harmless edit, once today's code has reproduced a few of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import loky
import numpy as np

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.core.records import grouped
from rl_sweeps.core.runs import Runs, RunSet
from rl_sweeps.planning.config import thread_limits
from rl_sweeps.planning.identity.origin import code_of
from rl_sweeps.planning.review import reviewing
from rl_sweeps.project.overview import Project
from rl_sweeps.project.succession import Succession, successions
from rl_sweeps.report.outputs import write_outputs
from rl_sweeps.report.results import Results
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.store.plan import Plan
from rl_sweeps.workflow.observer import Observer

_SEEDS_PER_CELL = 2
# Beyond the cheapest cell of each series, more are rerun for this long or this share of their cost.
_SPARE_SECONDS, _SPARE_SHARE = 30, 0.01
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
    batch = sorted(
        {seeds[(_SEEDS_PER_CELL * turn + i) % len(seeds)] for i in range(_SEEDS_PER_CELL)}
    )
    file = next(file for file in inventory.sound_files(earlier.id) if batch[0] in file.seeds())
    if earlier.packing.rounds_by_batch:
        batch = list(file.seeds())
    return _Check(case.today, inventory.runs(earlier.id, batch), batch, file.setup().device)


def _chosen(cases: Sequence[Succession], inventory: Inventory) -> list[_Check]:
    """The cheapest cell of each series, and as many of the others as are quick to rerun."""
    checks = [_check_for(case, turn, inventory) for turn, case in enumerate(cases)]
    whole = sum(c.stored.seconds.mean() * len(k.seeds) for c, k in zip(checks, cases, strict=True))
    checks.sort(key=lambda check: check.seconds)
    series = grouped(checks, lambda check: check.cell.position.labels)
    others = sorted((check for group in series for check in group[1:]), key=lambda c: c.seconds)
    spent = np.cumsum([check.seconds for check in others])
    count = int((spent <= max(_SPARE_SECONDS, _SPARE_SHARE * whole)).sum())
    return [group[0] for group in series] + others[:count]


def _difference(import_paths: list[str], checks: Sequence[_Check]) -> str | None:
    """The first that a rerun shows."""
    with reviewing(import_paths) as reviewer:
        for check in checks:
            try:
                trial = reviewer.checked_trial(check.cell)
                results = trial.run(check.batch, trial.device(check.device))
            except (Exception, SystemExit) as error:
                return f"{check.cell.name} now fails ({type(error).__name__}: {error})"
            for row, seed in enumerate(check.stored.seeds.tolist()):
                now = results[check.batch.index(seed)].measures
                packaged = PACKAGED_MEASURES if check.cell.claims.has_packaged_measures else ()
                for name in dict.fromkeys([*check.stored.measures, *now]):
                    then = check.stored.measure(name, check.stored.seeds)[row]
                    is_new = math.isnan(then) and not math.isnan(now.get(name, math.nan))
                    if is_new and name not in packaged:
                        return f"they lack the measure {name}, which runs now have"
                    if not math.isnan(then) and not math.isclose(
                        then,
                        now.get(name, math.nan),
                        rel_tol=_RELATIVE_TOLERANCE,
                        abs_tol=_ABSOLUTE_TOLERANCE,
                    ):
                        values = f"was {then:.10g} and is now {now.get(name, math.nan):.10g}"
                        return f"at {check.cell.name}, seed {seed}, {name} {values}"
    return None


def _cases(project: Project, plan: Plan) -> list[Succession]:
    """Its stale cells, and the earlier runs of cells that were planned after an edit."""
    wanted = RunSet.of_cells(plan.cells)
    done = project.inventory.done(wanted)
    with reviewing(plan.import_paths) as reviewer:
        stale = [
            (cell, reviewer.successor(cell))
            for cell in plan.cells
            if cell.standing.stale and not cell.standing.unchecked
        ]
    today = [new for _, new in stale] + [c for c in plan.cells if c.standing.is_current]
    missing = RunSet.of_cells(today) - project.inventory.done(RunSet.of_cells(today))
    direct = [Succession(old, new, done.seeds(old.id)) for old, new in stale if done.seeds(old.id)]
    missing -= RunSet((case.today.id, case.seeds) for case in direct)
    return direct + successions(today, missing, project.history.values(), project.inventory)


def _edit(case: Succession) -> object:
    """Cells that one edit touched alike stand or fall together."""
    return case.today.recipe.options, case.change, case.gained, code_of(case.earlier.recipe.origin)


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
                checks, first = _chosen(cases, project.inventory), cases[0].today
                what = f"{sum(len(case.seeds) for case in cases)} run(s) of "
                what += f"{first.recipe.subject} ({cases[0].change})"
                reruns = sum(len(check.batch) for check in checks)
                observer.remark(f"Checking {what} with {reruns} rerun(s)")
                # In a process like a job's, since threads change how a network rounds.
                with loky.ProcessPoolExecutor(1, env=threads) as pool:
                    difference = pool.submit(_difference, plan.import_paths, checks).result()
                if difference:
                    observer.say(f"Not kept: {what}: {difference}")
                    clean = False
                    continue
                for case in cases:
                    store.aliases.add(case.today.id, case.earlier.id)
                store.aliases.save()
                kept = True
                observer.say(f"Kept {what}. Reruns agree in {len(checks)} of {len(cases)} cell(s).")
        if kept:
            observer.say(f"Report: {write_outputs(Results.load(folder)).page}")
        elif clean:
            observer.say("No run is stale.")
    return clean
