"""Times a small run of each agent whose cost is unknown, so that a dry run can give an estimate."""

import time
from collections.abc import Sequence
from contextlib import suppress

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.machine import process_pool
from rl_sweeps.core.records import grouped
from rl_sweeps.planning.config import thread_limits
from rl_sweeps.planning.identity.opened import WouldWrite
from rl_sweeps.planning.identity.probe import may_probe, unasked
from rl_sweeps.planning.review import reviewing
from rl_sweeps.store.plan import Plan

_FIRST_BUDGET, _GROWTH, _MOST_SEEDS = 64, 4, 8
_TELLING_SECONDS, _PATIENCE_SECONDS = 0.3, 60


def _slowness(import_paths: Sequence[str], cell: Cell) -> float:
    """Its time over its estimate, at the first budget that is long enough to tell."""
    with reviewing(import_paths) as reviewer, unasked(reviewer.code):
        whole, key, slowness = reviewer.checked_trial(cell), cell.position.budget_key, 0.0
        if not may_probe(whole):
            raise WouldWrite
        seeds, budget = (
            range(min(_MOST_SEEDS, cell.packing.seeds_per_batch)),
            _FIRST_BUDGET / _GROWTH,
        )
        while budget < cell.position.budget or not slowness:
            budget = min(int(budget * _GROWTH), cell.position.budget)
            try:
                trial = whole.stored(whole.parts(), whole.spec | {key: budget})
                estimate = cell.packing.but(cost=trial.cost(trial.outline())).seconds(len(seeds))
            except InputError:
                if budget < cell.position.budget:  # It is too small for this agent.
                    continue
                raise
            for _ in range(2):  # The first may compile.
                start = time.perf_counter()
                trial.run(seeds)
                if (took := time.perf_counter() - start) < _TELLING_SECONDS:
                    break
            slowness = took / estimate
            if took >= _TELLING_SECONDS:
                break
        return slowness


def _scaled(cell: Cell, slowness: float) -> Cell:
    cost = cell.packing.cost
    times = {
        key: slowness * getattr(cost, key) for key in ("seconds_per_seed", "seconds_per_batch")
    }
    return cell.but(packing=cell.packing.but(cost=cost.but(**times, is_known=True)))


def timed(plan: Plan) -> Plan:
    """What has no budget to shrink, or fails, or takes too long, stays of unknown length."""
    unknown = (c for c in plan.cells if not c.packing.cost.is_known and c.position.budget_key)
    found: dict[object, Cell] = {}
    for cells in grouped(unknown, lambda cell: cell.recipe.subject):
        dearest = max(cells, key=lambda cell: cell.packing.cost.seconds_per_seed)
        pool = process_pool(1, thread_limits(1))
        try:
            with suppress(Exception, SystemExit, WouldWrite):
                slowness = pool.submit(_slowness, plan.import_paths, dearest).result(
                    _PATIENCE_SECONDS
                )
                found |= {cell.key: _scaled(cell, slowness) for cell in cells}
        finally:
            pool.shutdown(kill_workers=True)
    return plan.but(cells=[found.get(cell.key, cell) for cell in plan.cells])
