"""The rows of runs.csv, a cell at a time, since there can be a million."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.claims import Standing, carried_text, placed
from rl_sweeps.core.keys import EPISODES, SAMPLES
from rl_sweeps.core.records import SUBJECTS
from rl_sweeps.report.results import Results
from rl_sweeps.stats.table import Block

# Scripts count on these columns, so a sweep has those of its budget even where they stay empty.
_ALWAYS = {
    EPISODES: (
        "epsilon",
        "width",
        "depth",
        "regret",
        "regret_greedy",
        "regret_explore",
        "td_error",
    ),
    SAMPLES: ("error", "policy_gap"),
}


def whole(value: float) -> float | None:
    """3 for 3.0, and None for NaN."""
    return int(value) if value.is_integer() else None if value != value else value


def _column(values: Floats, is_done: Any) -> list[float | None]:
    column = np.full(len(is_done), np.nan)
    column[is_done] = values
    if (column % 1 > 0).all():  # Two usual cases are far faster than one value at a time.
        return list(column.tolist())
    if (column % 1 == 0).all() and (np.abs(column) < 2**63).all():
        return list(column.astype(np.int64).tolist())
    return list(map(whole, column.tolist()))


class RunsTable:
    def __init__(self, results: Results) -> None:
        self._results, self.blocks = results, results.blocks
        labels, claims = self.blocks[0].position.labels, [block.claims for block in self.blocks]
        names = [*(key for key in SUBJECTS if key in labels), "seed", "status", *labels, "seconds"]
        for key in filter(None, dict.fromkeys(block.position.budget_key for block in self.blocks)):
            names += key, *_ALWAYS.get(key, ())
        names += (name for block in self.blocks for name in (*block.claims.schedule, *block.values))
        if any(one.stuck_regret for one in claims):
            names.append("stuck_regret")
        standings = {block.standing for block in self.blocks}
        names += (m for m in Standing.model_fields if any(getattr(s, m) for s in standings))
        self.header = list(dict.fromkeys(names))

    def columns(self, block: Block) -> list[Any]:
        """Each is a list with an entry for each seed, or one value for all."""
        at, table = block.position, self._results.table
        runs, failed = table.runs[block.id], table.failed.seeds(block.id)
        is_done, status = np.ones(len(block.seeds), bool), "done"
        if len(block.finished) < len(block.seeds):
            is_done, is_failed = (
                np.isin(block.seeds, block.finished),
                np.isin(block.seeds, [*failed]),
            )
            status = np.where(is_done, "done", np.where(is_failed, "failed", "pending")).tolist()
        seconds = runs.seconds[runs.seeds.searchsorted(block.finished)].round(6)
        found = {
            **at.labels,
            "seed": block.seeds.tolist(),
            "status": status,
            "seconds": _column(seconds, is_done),
            at.budget_key: at.budget,
            **{name: whole(value) for name, value in block.claims.schedule.items()},
            **{name: _column(values, is_done) for name, values in block.values.items()},
            "stuck_regret": block.claims.stuck_regret or None,
            **{mark: text or None for mark, text in block.standing},
        }
        return list(map(found.get, self.header))

    def rows(self, block: Block) -> Iterable[tuple[Any, ...]]:
        columns = (one if isinstance(one, list) else repeat(one) for one in self.columns(block))
        return zip(*columns, strict=False)

    def claims(self) -> Iterator[str]:
        """For each block, with every position that the folder shows it at."""
        project, positions = self._results.project, defaultdict(list)
        for command, plan in project.plans.items():
            keys = defaultdict[object, dict[str, None]](dict)
            for line in project.lines[command] if len(project.plans) > 1 else ():
                for cell in line.items:
                    keys[cell.key] |= {} if line.is_single else {line.key: None}
            for cell in plan.cells:
                more: dict[str, Any] = {}
                if keys:
                    more = {
                        "command": command,
                        "seed_ranges": cell.seed_ranges,
                        "lines": (*keys[cell.key],),
                    }
                positions[cell.id, *cell.position.labels.values()].append(
                    placed(cell.position, **more)
                )
        for block in self.blocks:
            yield carried_text(block.claims, positions[block.id, *block.position.labels.values()])
