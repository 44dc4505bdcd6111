"""What a sweep says before it starts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.records import describe, grouped
from rl_sweeps.launch.jobs import runs_of
from rl_sweeps.report.wording import amount, duration, plural
from rl_sweeps.stats.lines import chosen_over, members_of, points_of

if TYPE_CHECKING:
    from rl_sweeps.workflow.preview import Preview

_LONG_RUN_SECONDS = 3600


def _line(cells: Sequence[Cell]) -> str:
    first, last = cells[0].position, cells[-1].position
    cost = plural(len(cells[0].seeds), "seed")
    if cells[0].packing.cost.is_known:
        cost += f", about {duration(sum(cell.packing.seconds(len(cell.seeds)) for cell in cells))}"
    if first.seeds_due:
        cost += f", and then {first.seeds_due} for those that are chosen"
    if first.is_rung:
        span = f"{amount(first.budget)} to {amount(last.budget)}"
        return f"{describe(first.labels)}: a ladder of {len(cells)} budgets from {span}; {cost}"
    if len(cells) > 1:
        where = first.but(labels={k: v for k, v in first.labels.items() if k not in first.over})
        return f"{where.name}: {chosen_over(first)} among {len(cells)} members; {cost}"
    schedule = " ".join(f"{k}={amount(v)}" for k, v in cells[0].claims.schedule.items())
    return f"{first.name}: {'; '.join(filter(None, [schedule, cost]))}"


def _seconds(cell: Cell) -> float:
    return cell.packing.seconds(1)


def print_cells(console: Console, cells: Sequence[Cell]) -> None:
    for point in points_of(cells):
        for group in members_of(point) if point[0].position.is_rung else [point]:
            console.print(f"  {_line(group)}")


def _warnings(preview: "Preview") -> list[str]:
    plan, inventory = preview.plan, preview.status.inventory
    lines = [f"skipped: {skipped}" for skipped in plan.skipped]
    if preview.status.queue.unknown and preview.jobs:
        lines.append(f"runs in SLURM's queue count as missing: {preview.status.queue.unknown}")
    if damaged := len(preview.status.damaged):
        lines.append(f"{damaged} stored run(s) are damaged and will be computed again")
    for cases in grouped(preview.stale, lambda case: case.change):
        seconds = sum(inventory.runs(case.earlier.id, case.seeds).seconds.sum() for case in cases)
        lines.append(
            f"stale: {sum(len(case.seeds) for case in cases)} stored run(s), since "
            f"{cases[0].change}. Computing them again takes about {duration(seconds)} of one core. "
            f"If the edit was harmless, this keeps them: rl-sweeps accept {preview.store.quoted}"
        )
    if plan.reserve and preview.jobs:
        seconds = sum(cell.packing.seconds(len(cell.seeds)) for cell in plan.reserve)
        lines.append(
            f"ladders stop once they have crossed. All {len(plan.reserve)} further rungs would "
            f"take about {duration(seconds)} of one core"
        )
    waiting = {job.cell_id for job in preview.jobs}
    warned = (cell for cell in plan.cells if cell.id in waiting and cell.packing.cost.warning)
    lines += dict.fromkeys(f"{c.recipe.subject}: {c.packing.cost.warning}" for c in warned)
    slow = [
        cell for cell in plan.cells if cell.id in waiting and _seconds(cell) > _LONG_RUN_SECONDS
    ]
    for group in grouped(slow, lambda cell: cell.position.labels):
        cell = max(group, key=_seconds)
        lines.append(f"long: {cell.name} takes about {duration(_seconds(cell))} a seed on one core")
    return lines


def print_preview(console: Console, preview: "Preview") -> None:
    status, jobs = preview.status, preview.jobs
    for line in _warnings(preview):
        console.print(line, style="yellow")
    cells, runs = plural(len(preview.plan.cells), "cell"), plural(status.total, "run")
    summary = f"{cells}, {runs}: {len(status.done)} done, "
    if in_queue := len(status.running | status.queued):
        summary += f"{in_queue} in SLURM's queue, "
    summary += f"{len(runs_of(jobs))} to compute"
    if jobs:
        summary += f" in {plural(len(jobs), 'job')}, {preview.time}"
        if any(c.position.budget_key and not c.packing.cost.is_known for c in preview.plan.cells):
            summary += " (dry_run=true times a small run)"
    console.print(summary)
