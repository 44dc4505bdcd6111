"""What a proposer is shown, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rl_sweeps.core.cell import Cell
from rl_sweeps.project.table import Table
from rl_sweeps.stats.lines import lines_of, points_of
from rl_sweeps.stats.series import Series, series_of
from rl_sweeps.stats.table import Block
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.store.plan import Plan


class Proposal(NamedTuple):
    plan: Plan
    reason: str


@dataclass(frozen=True)
class State:
    """A plan and its runs. Nothing is read before a proposer asks for it."""

    store: Store
    plan: Plan

    @cached_property
    def inventory(self) -> Inventory:
        return self.store.inventory()

    @cached_property
    def table(self) -> Table:
        return Table.read(self.inventory, self.plan.cells)

    @cached_property
    def points(self) -> list[list[Block]]:
        return points_of(list(map(self.table.block, self.plan.cells)))

    @cached_property
    def series(self) -> list[Series]:
        return [series_of(line.mapped(self.table.block)) for line in lines_of(self.plan.cells)]


def key_of(block: Block) -> tuple[object, ...]:
    """That of its cell."""
    return block.id, *block.position.key


def is_finished(blocks: Iterable[Block]) -> bool:
    """What has unfinished or failed runs gets no more."""
    return all(len(block.finished) == len(block.seeds) for block in blocks)


def with_more_seeds(cell: Cell, count: int) -> Cell:
    (first, end), *tuning = cell.seed_ranges
    return cell.but(seed_ranges=((first, end + count), *tuning)) if count > 0 else cell
