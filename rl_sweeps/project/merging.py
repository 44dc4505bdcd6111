"""Puts the cells of several commands side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rl_sweeps.core.cell import Cell, as_ranges
from rl_sweeps.core.keys import ACCURACY, EPISODES, SAMPLES, top_key
from rl_sweeps.core.records import ENV_SOURCE, SOURCE, SOURCES, SUBJECTS, Label, Labels, grouped
from rl_sweeps.project.agreement import Part, labelled, of_env, of_subject, told_apart
from rl_sweeps.stats.lines import Line, chosen_over, lines_of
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


def _at_home(cell: Cell, plan: Plan, home: list[str]) -> Cell:
    """It keeps the way to its code, if that is not the way of the plan that it goes into."""
    if plan.import_paths == home or cell.recipe.import_paths:
        return cell
    return cell.but(recipe=cell.recipe.but(import_paths=tuple(plan.import_paths)))


def _parts(plans: Sequence[tuple[str, Plan]]) -> Iterator[Part]:
    """What an earlier combination told apart keeps the name that it got there."""
    home = plans[-1][1].import_paths

    def names(cell: Cell) -> list[Label]:
        return list(map(cell.position.labels.get, SOURCES))

    for name, plan in plans:
        for cells in grouped(plan.cells, lambda c: (c.recipe.options, c.standing.stale, names(c))):
            bare = (
                c.with_labels({k: v for k, v in c.position.labels.items() if k not in SOURCES})
                for c in cells
            )
            own = next(filter(None, names(cells[0])), name)
            yield str(own), [_at_home(cell, plan, home) for cell in bare]


def _pooled(parts: Sequence[Part]) -> list[Cell]:
    keys = label_keys(cells := [cell for _, own in parts for cell in own])
    alike = grouped((relabelled(cell, keys) for cell in cells), lambda cell: cell.key)
    return list(map(with_all_seeds, alike))


def _spoils_a_line(parts: Sequence[Part]) -> bool:
    """Whether pooling would break a line, as a shared point can, or leave it too few seeds."""
    pooled, holding = _pooled(parts), defaultdict(list)
    if any(len(alike) > 1 for alike in grouped(pooled, lambda cell: cell.position.key)):
        return True
    fewest = min(len(cell.seeds) for _, cells in parts for cell in cells)
    for line in lines_of(pooled):
        if len(set.intersection(*(set(cell.seeds) for cell in line.items))) >= fewest:
            for cell in line.items:
                holding[cell.id, line.key, line.across, chosen_over(line.first)].append(line)

    def comes_through(line: Line[Cell]) -> bool:
        ids, at = {cell.id for cell in line.items}, line.first
        return any(
            ids <= {cell.id for cell in wider.items} and at.quantile in (None, wider.first.quantile)
            for wider in holding[line.items[0].id, line.key, (), chosen_over(at)]
        )

    lines = (line for _, cells in parts for line in lines_of(cells))
    return not all(line.is_single or line.across or comes_through(line) for line in lines)


def merged(plans: Sequence[tuple[str, Plan]]) -> Plan:
    """One plan, whose series pool the seeds and budgets of all. Each plan comes with its name.

    What cannot be pooled is labelled with that name.
    """
    parts = told_apart(list(_parts(plans)), ["env"], of_env, ENV_SOURCE)
    for places in grouped(range(len(parts)), lambda place: parts[place][1][0].recipe.options):
        alike = told_apart([parts[place] for place in places], [], of_subject, SOURCE)
        if len(alike) > 1 and _spoils_a_line(alike):
            alike = list(labelled(alike, range(len(alike)), SOURCE))
        for place, part in zip(places, alike, strict=True):
            parts[place] = part
    last = plans[-1][1]
    commands = "\n".join(dict.fromkeys(plan.provenance.command for _, plan in plans))
    return last.of_cells(
        _pooled(parts),
        provenance=last.provenance.but(command=commands),
        is_combined=True,
        skipped=list(dict.fromkeys(note for _, plan in plans for note in plan.skipped)),
    )
