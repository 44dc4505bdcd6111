"""Where each run stands, by the store and the cluster's queue together.

`status`, the report and the collector all ask here, so they agree on what failed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.runs import Failures, RunSet
from rl_sweeps.launch.slurm.ledger import Ledger, Queue
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory


@dataclass(frozen=True)
class Status:
    inventory: Inventory
    queue: Queue
    total: int
    done: RunSet
    running: RunSet
    queued: RunSet
    failed: Failures
    deaths: Failures
    """The failed runs whose job ended without a word, less the log's lines, which name hosts."""
    interrupted: Failures
    """Runs whose job SLURM ended and did not queue again. While a collector is due, they pend."""
    pending: RunSet
    """Not started, stopped or damaged, and in no job."""
    damaged: RunSet

    @classmethod
    def read(cls, store: Store, cells: Sequence[Cell]) -> Self:
        ledger = Ledger(store.folder)
        queue = ledger.queue()
        inventory, wanted = store.inventory(), RunSet.of_cells(cells)
        done = inventory.done(wanted)
        missing = wanted - done
        damaged = inventory.damaged(missing)
        failed = inventory.failed(missing - damaged)
        rest = missing - RunSet.of_keys(failed)
        running = rest & queue.running
        queued = (rest & queue.queued) - running
        rest -= running | queued
        deaths: Failures = {}
        interrupted: Failures = {}
        for lost, (failure, is_interruption, _) in ledger.deaths(queue, rest - damaged):
            if is_interruption:
                interrupted |= dict.fromkeys(lost, failure)
            if not (is_interruption and queue.has_collector):
                failed |= dict.fromkeys(lost, failure)
                deaths |= dict.fromkeys(lost, failure.but(traceback=""))
        states = done, running, queued, failed, deaths, interrupted, rest - RunSet.of_keys(deaths)
        return cls(inventory, queue, len(wanted), *states, damaged)

    @property
    def covered(self) -> RunSet:
        """What a launch must leave alone. A task that is requeued tries its failed runs again."""
        return self.done | self.queue.running | self.queue.queued
