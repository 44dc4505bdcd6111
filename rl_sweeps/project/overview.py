"""A folder as a project: every series that its commands have made, as today's code sees them."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import ENV_SOURCE, SOURCES, grouped
from rl_sweeps.core.runs import RunSet
from rl_sweeps.planning.components import with_added_settings
from rl_sweeps.planning.review import reviewing
from rl_sweeps.project.agreement import of_env, told_apart
from rl_sweeps.project.merging import label_keys, merged, relabelled, with_all_seeds
from rl_sweeps.project.replacement import latest
from rl_sweeps.stats.lines import Line, lines_of
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.store.plan import Plan

log = logging.getLogger(__name__)

RECOVERED = "recovered"


def _reviewed(store: Store, plans: Mapping[str, Plan], claims: bool) -> dict[str, Plan]:
    today = {name: list(plan.cells) for name, plan in plans.items()}
    by_paths = defaultdict(list)
    for name, plan in plans.items():
        for index, cell in enumerate(plan.cells):
            by_paths[plan.paths_of(cell)].append((name, index))
    for paths, places in by_paths.items():
        with reviewing(paths, store) as reviewer:
            found = reviewer.reviewed([today[name][index] for name, index in places], claims)
        for (name, index), cell in zip(places, found, strict=True):
            today[name][index] = cell
    return {name: plan.but(cells=today[name]) for name, plan in plans.items()}


def stored_plans(store: Store) -> dict[str, Plan]:
    plans = store.plans().items()
    return {name: plan.but(cells=[*map(with_added_settings, plan.cells)]) for name, plan in plans}


def _recombined(store: Store, plan: Plan) -> Plan:
    """Runs that were told apart by their code are pooled once `accept` has found it alike."""
    if all(cell.position.labels.keys().isdisjoint(SOURCES) for cell in plan.cells):
        return plan
    return merged([(str(store.given), _reviewed(store, {"": plan}, claims=False)[""])])


def _with_envs_apart(plans: Mapping[str, Plan]) -> dict[str, Plan]:
    """Commands that were given in different places may each have a file of one name."""
    if len({plan.import_paths[0] for plan in plans.values()}) < 2:
        return dict(plans)
    owners = [
        (name, (Path(plan.import_paths[0]).name, cells))
        for name, plan in plans.items()
        for cells in grouped(plan.cells, lambda cell: cell.recipe.options)
    ]
    parts = told_apart([part for _, part in owners], ["env"], of_env, ENV_SOURCE)
    shown: dict[str, list[Cell]] = defaultdict(list)
    for (name, _), (_, own) in zip(owners, parts, strict=True):
        shown[name] += own
    return {name: plan.but(cells=shown[name]) for name, plan in plans.items()}


def _recovered(store: Store, inventory: Inventory, plans: Mapping[str, Plan]) -> dict[str, Plan]:
    """A plan for the runs whose own was lost. Of each series it takes the latest code's runs."""
    planned = {a for plan in plans.values() for c in plan.cells for a in store.aliases.of(c.id)}
    unplanned = (files for cell_id, files in inventory.files.items() if cell_id not in planned)
    orphans = [shard.about() for files in unplanned for shard in files if shard.is_sound()]
    if plans and not all(about.plan for about in orphans):
        log.warning("some runs in %s have lost their plan, and cannot be shown", store.given)
    orphans.sort(key=lambda about: about.written)
    parts = {str(i): store.settled(about.plan) for i, about in enumerate(orphans) if about.plan}

    def series(part: Plan) -> object:
        (cell,) = part.cells
        return cell.recipe.options, cell.recipe.spec | {cell.position.budget_key: 0}

    kept = []
    for group in grouped(_reviewed(store, parts, claims=False).values(), series):
        current = [part for part in group if not part.cells[0].standing.stale] or group
        origin = current[-1].cells[0].recipe.origin
        kept += [part for part in group if part.cells[0].recipe.origin == origin]
    return {RECOVERED: merged([(RECOVERED, part) for part in kept])} if kept else {}


def _on_lines(plan: Plan, lines: Sequence[Line[Cell]]) -> Plan:
    shown = {cell.key for line in lines for cell in line.items}
    return plan.but(cells=[cell for cell in plan.cells if cell.key in shown])


@dataclass(frozen=True)
class Project:
    store: Store
    inventory: Inventory
    history: dict[str, Plan]
    """Every plan as it was stored, by name, the earliest first."""
    plans: dict[str, Plan]
    """Those that have a line to show, each with the cells of those lines alone."""
    lines: dict[str, list[Line[Cell]]]
    """By the name of their plan."""

    @classmethod
    def open(cls, store: Store, last: bool = False, claims: bool = True) -> Self:
        """`claims` are read from today's code, unless that is switched off to save time."""
        store.require_sweep()
        inventory, history = store.inventory(), stored_plans(store)
        history = {name: _recombined(store, plan) for name, plan in history.items()}
        history = _recovered(store, inventory, history) | history
        if not history:
            raise InputError(
                f"{store.given} has runs but no plan that can be read. Give the sweep's command "
                "again: its finished runs are kept"
            )
        wanted = dict(list(history.items())[-1:]) if last else history
        plans = _with_envs_apart(_reviewed(store, wanted, claims))
        shown = zip(plans, latest([lines_of(plan.cells) for plan in plans.values()]), strict=True)
        lines = {name: own for name, own in shown if own}
        plans = {name: _on_lines(plans[name], own) for name, own in lines.items()}
        if len(plans) > 1:
            keys = label_keys([cell for plan in plans.values() for cell in plan.cells])
            relabel = partial(relabelled, keys=keys)
            plans = {name: p.but(cells=list(map(relabel, p.cells))) for name, p in plans.items()}
            lines = {name: [line.mapped(relabel) for line in own] for name, own in lines.items()}
        return cls(store, inventory, history, plans, lines)

    @property
    def last_plan(self) -> Plan:
        return [*self.plans.values()][-1]

    @cached_property
    def alike(self) -> dict[tuple[object, ...], list[Cell]]:
        """By their id and labels: the cells that have the same rows in runs.csv."""
        found: dict[tuple[object, ...], list[Cell]] = defaultdict(list)
        for cell in (cell for plan in self.plans.values() for cell in plan.cells):
            found[cell.id, *cell.position.labels.values()].append(cell)
        return dict(found)

    @cached_property
    def cells(self) -> list[Cell]:
        """One for each group of `alike`, with all the seeds that any command gave it."""
        return list(map(with_all_seeds, self.alike.values()))

    @cached_property
    def runs(self) -> RunSet:
        return RunSet.of_cells(self.cells)
