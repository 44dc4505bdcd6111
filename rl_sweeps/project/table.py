"""A folder's runs, as the judge's table."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.cell import Cell
from rl_sweeps.core.runs import Runs, RunSet
from rl_sweeps.stats.table import Block
from rl_sweeps.store.inventory import Inventory


@dataclass(frozen=True)
class Table:
    runs: dict[str, Runs]
    """By the id of their cell, and without their curves."""
    curves: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """The mean over each cell's seeds."""
    failed: RunSet = field(default_factory=RunSet)

    @classmethod
    def read(cls, inventory: Inventory, cells: Iterable[Cell]) -> Self:
        runs, curves = {}, {}
        for cell_id, seeds in RunSet.of_cells(cells).by_cell.items():
            whole = inventory.runs(cell_id, seeds)
            runs[cell_id], curves[cell_id] = replace(whole, curves={}), whole.mean_curve()
        return cls(runs, curves)

    def block(self, cell: Cell) -> Block:
        runs, seeds = self.runs[cell.id], np.concatenate([np.arange(*r) for r in cell.seed_ranges])
        finished, values = runs.seeds, runs.measures
        if not np.array_equal(finished, seeds):
            is_own = np.isin(finished, seeds)
            finished, values = finished[is_own], {k: v[is_own] for k, v in values.items()}
        has_failures = any(seed in cell.seeds for seed in self.failed.seeds(cell.id))
        known = cell.position, cell.claims.with_stored(values)
        return Block(*known, seeds, finished, values, has_failures, cell.standing, cell.id)
