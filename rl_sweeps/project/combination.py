"""Makes one sweep's folder of several."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import SAVED_CODE
from rl_sweeps.project.agreement import agree, evidence
from rl_sweeps.project.merging import merged
from rl_sweeps.project.overview import Project
from rl_sweeps.store.failures import save_failures
from rl_sweeps.store.folder import Store
from rl_sweeps.store.saved_code import keep_code

_TOLERANCE, _FLOOR = 1e-6, 1e-12


def _with_all_files(cell: Cell, source: Project) -> Cell:
    """Those that its runs read after the probe, too."""
    if not (known := cell.recipe.evidence):
        return cell
    files = {k: v for read in source.inventory.files_read(cell.id) for k, v in read.items()}
    return cell.but(recipe=cell.recipe.but(evidence=known.but(files=known.files | files)))


def _conflict(pair: Sequence[Project], cells: Sequence[Cell]) -> str:
    """Between two cells that would share their runs."""
    seeds = {*cells[0].seeds, *cells[1].seeds}
    first, second = (p.inventory.runs(c.id, seeds) for p, c in zip(pair, cells, strict=True))
    shared = np.intersect1d(first.seeds, second.seeds)
    for name in (name for name in first.measures if name in second.measures):
        one, other = first.measure(name, shared), second.measure(name, shared)
        for row in np.flatnonzero(abs(one - other) > _FLOOR + _TOLERANCE * abs(one)):
            return f"seed {shared[row]} has {name} {one[row]:.7g} and {other[row]:.7g}"
    if not agree(*(evidence(_with_all_files(c, p)) for p, c in zip(pair, cells, strict=True))):
        return "the same code read other files, or gave other numbers in its probe"
    return ""


def _refuse_conflicts(sources: Sequence[Project]) -> None:
    for pair in combinations(sources, 2):
        by_id = [{a: c for c in p.cells for a in p.store.aliases.of(c.id)} for p in pair]
        for cells in ([own[key] for own in by_id] for key in by_id[0] if key in by_id[1]):
            if found := _conflict(pair, cells):
                raise InputError(
                    f"{pair[0].store.given} and {pair[1].store.given} conflict at {cells[0].name}: "
                    f"{found}. Report each by itself, or compute one of them again"
                )


def _copy_runs(source: Project, target: Store) -> None:
    for cell_id in source.runs.by_cell:
        for file in source.inventory.sound_files(cell_id):
            file.copy_to(target.folder)
    source.store.aliases.copy_to(target.folder)
    keep_code(source.store.folder / SAVED_CODE, target.folder)
    missing = source.runs - source.inventory.done(source.runs)
    save_failures(target.folder, source.inventory.failed(missing))


def combine(sources: Sequence[Project], target: Store) -> None:
    """`target` gets the series of all `sources`, which stay as they are."""
    others = [p for p in sources if p.store.folder.resolve() != target.folder.resolve()]
    held = [Project.open(target)] if len(others) == len(sources) and target.is_sweep() else []
    _refuse_conflicts([*held, *sources])
    if held and not all(plan.is_combined for plan in held[0].history.values()):
        sources = [*held, *sources]  # Its own series must not give way.
    plan = merged(
        [
            (
                str(source.store.given),
                plan.but(cells=[_with_all_files(c, source) for c in plan.cells]),
            )
            for source in sources
            for plan in source.plans.values()
        ]
    )
    with target.locked():
        for source in others:
            _copy_runs(source, target)
        inside = target.folder.resolve().is_relative_to(plan.import_paths[0])
        target.freeze(plan.but(in_project=inside))
