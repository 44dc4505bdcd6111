"""Puts the cells of several commands side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rl_sweeps.core.cell import Cell, as_ranges
from rl_sweeps.core.keys import ACCURACY, EPISODES, SAMPLES, top_key
from rl_sweeps.core.records import SOURCE, SUBJECTS, Label, Labels, grouped
from rl_sweeps.planning.identity.origin import code_of
from rl_sweeps.store.plan import Plan


def with_all_seeds(alike: Sequence[Cell]) -> Cell:
    if len(alike) == 1:
        return alike[0]
    seeds = as_ranges(seed for cell in alike for seed in cell.seeds)
    if tuned := {c.position.tuned_on: c.position.dropped for c in alike if c.position.tuned_on}:
        tuned_on = max(tuned, key=lambda ends: (ends[1] - ends[0], ends))  # One choice stands.
        dropped = tuned[tuned_on]
    else:
        is_kept = any(c.seed_ranges == seeds and not c.position.dropped for c in alike)
        tuned_on, dropped = None, not is_kept and any(c.position.dropped for c in alike)
    position = alike[-1].position.but(tuned_on=tuned_on, dropped=dropped)
    return alike[-1].but(seed_ranges=seeds, position=position)


def _values(cell: Cell) -> Labels:
    settings = {k: v for k, v in cell.recipe.settings.items() if k not in (EPISODES, SAMPLES)}
    return settings | dict(cell.recipe.options)


def label_keys(cells: Sequence[Cell]) -> list[str]:
    """For the cells of several commands: the keys that any swept, or that differ between them."""
    seen: dict[tuple[str, str | None], set[Label]] = defaultdict(set)
    for cell in cells:
        for key, value in _values(cell).items():
            seen[key, cell.recipe.options.get(top_key(key)) if "." in key else None].add(value)
    given = [key for cell in cells for key in cell.position.labels]
    differing = [key for (key, _), values in seen.items() if len(values) > 1]
    return sorted(
        dict.fromkeys(given + differing), key=lambda k: (k not in SUBJECTS, k == ACCURACY)
    )


def relabelled(cell: Cell, keys: Sequence[str]) -> Cell:
    values = _values(cell) | {k: v for k, v in cell.position.labels.items() if v is not None}
    return cell.with_labels({key: values.get(key) for key in keys})


def _told_apart(named: Sequence[tuple[str, Cell]]) -> Iterator[Cell]:
    """Cells of one agent and env. Where their code or inputs differ, they get a label for that."""
    groups = grouped(named, lambda pair: (pair[1].standing.stale, code_of(pair[1].recipe.origin)))
    alike = grouped(named, lambda pair: pair[1].recipe.settings)
    if len(groups) == 1 and any(len({cell.id for _, cell in pairs}) > 1 for pairs in alike):
        groups = grouped(named, lambda pair: pair[0])
    names = [group[0][0] for group in groups]
    for number, (name, group) in enumerate(zip(names, groups, strict=True), 1):
        source = f"{name} {number}" if names.count(name) > 1 else name
        label = {SOURCE: source} if len(groups) > 1 else {}
        yield from (cell.with_labels(cell.position.labels | label) for _, cell in group)


def _at_home(cell: Cell, plan: Plan, home: list[str]) -> Cell:
    """It keeps the way to its code, if that is not the way of the plan that it goes into."""
    if plan.import_paths == home or cell.recipe.import_paths:
        return cell
    return cell.but(recipe=cell.recipe.but(import_paths=tuple(plan.import_paths)))


def merged(parts: Sequence[tuple[str, Plan]]) -> Plan:
    """One plan, whose series pool the seeds and budgets of all. Each part comes with its name.

    Runs of different code are never pooled: they are labelled with the part that they came from.
    """
    plans = [plan for _, plan in parts]
    last = plans[-1]
    named = [
        (name, _at_home(c, plan, last.import_paths)) for name, plan in parts for c in plan.cells
    ]
    groups = grouped(named, lambda pair: pair[1].recipe.options)
    keys = label_keys(marked := [cell for group in groups for cell in _told_apart(group)])
    cells = [relabelled(cell, keys) for cell in marked]
    alike = grouped(cells, lambda cell: (cell.id, cell.position.labels, cell.position.over))
    commands = "\n".join(dict.fromkeys(plan.provenance.command for plan in plans))
    return last.of_cells(
        list(map(with_all_seeds, alike)),
        provenance=last.provenance.but(command=commands),
        is_combined=True,
        skipped=list(dict.fromkeys(note for plan in plans for note in plan.skipped)),
    )
