"""What a sweep's first round leaves for later, since its runs may show that it is not needed."""

from collections.abc import Sequence
from itertools import accumulate

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.settings import SEEDS
from rl_sweeps.stats.lines import members_of, points_of

# A round costs a start-up or a wait in the queue, which a smaller family would not repay.
_FEWEST_TO_SCREEN = 8
TUNING_OFFSET = 10**6
"""`best` chooses on other seeds, and so is measured on those that untuned agents have."""
_FIRST_RUNGS, _FIRST_SECONDS = 4, 1.0


def _staged(cell: Cell, members: int) -> Cell:
    at, ((first, end),) = cell.position, cell.seed_ranges
    if at.chosen("best"):
        tuning = first + TUNING_OFFSET, end + TUNING_OFFSET
        if tuning[1] > SEEDS:
            raise InputError(f"seeds.first={first} is too large: best adds {TUNING_OFFSET:,} to it")
        return cell.but(position=at.but(seeds_due=end - first, screen=0), seed_ranges=(tuning,))
    if at.is_rung or members < _FEWEST_TO_SCREEN:
        return cell.but(position=at.but(screen=0))
    if end - first < 2 * at.screen:
        return cell
    return cell.but(
        position=at.but(seeds_due=end - first), seed_ranges=((first, first + at.screen),)
    )


def _upper_rungs(rungs: Sequence[Cell]) -> list[Cell]:
    spent = accumulate(rung.packing.cost.seconds_per_seed * len(rung.seeds) for rung in rungs)
    return list(rungs[max(_FIRST_RUNGS, sum(seconds <= _FIRST_SECONDS for seconds in spent)) :])


def first_round(cells: Sequence[Cell]) -> tuple[list[Cell], list[Cell]]:
    """Its cells, in their order, and those in reserve."""
    staged, reserve = dict[object, Cell](), []
    for point in points_of([c for c in cells if c.position.over or c.position.is_rung]):
        for member in (members := members_of(point)):
            own = [_staged(cell, len(members)) if cell.position.over else cell for cell in member]
            staged |= {cell.key: cell for cell in own}
            reserve += _upper_rungs(own)
    later = {cell.key for cell in reserve}
    return [staged.get(cell.key, cell) for cell in cells if cell.key not in later], reserve
