"""Finds the stale runs that have the settings of today's cells."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.keys import part_keys
from rl_sweeps.core.records import Label, Labels
from rl_sweeps.core.runs import RunSet
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.store.plan import Plan


class Succession(NamedTuple):
    earlier: Cell
    today: Cell
    seeds: set[int]
    """Those that are stored for the earlier cell, and missing from today's."""

    @property
    def change(self) -> str:
        return self.today.recipe.change_from(self.earlier.recipe)

    @property
    def gained(self) -> Labels:
        known = self.earlier.recipe.settings
        return {k: v for k, v in self.today.recipe.settings.items() if k not in known}


def successions(
    cells: Sequence[Cell], missing: RunSet, plans: Iterable[Plan], inventory: Inventory
) -> list[Succession]:
    """Of several earlier cells, the one with the most runs to offer, and then the latest.

    A class may have gained a setting since, so only the earlier cell's keys are compared.
    """
    earlier: dict[str, dict[tuple[str, ...], dict[tuple[Label, ...], dict[str, Cell]]]]
    earlier = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for old in (cell for plan in plans for cell in plan.cells if inventory.has_files(cell.id)):
        settings = old.recipe.settings
        earlier[repr(old.recipe.options)][tuple(settings)][tuple(settings.values())][old.id] = old
    found = []
    for cell in {cell.id: cell for cell in cells if missing.seeds(cell.id)}.values():
        settings, wanted = cell.recipe.settings, missing.seeds(cell.id)
        offers = [
            Succession(old, cell, inventory.done(RunSet([(old.id, wanted)])).seeds(old.id))
            for keys, rows in earlier[repr(cell.recipe.options)].items()
            for old in rows.get(tuple(map(settings.get, keys)), {}).values()
            if old.position.is_rung == cell.position.is_rung
            and part_keys(old.recipe.settings) == part_keys(settings)
        ]
        best = max(reversed(offers), key=lambda offer: len(offer.seeds), default=None)
        found += [best] if best and best.seeds else []
    return found
