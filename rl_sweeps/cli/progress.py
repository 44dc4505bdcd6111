"""Prints the failures of a sweep."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.records import grouped
from rl_sweeps.core.runs import Failures

_MOST_FAILURES_SHOWN = 10


def print_failures(
    console: Console, cells: Sequence[Cell], failures: Failures, tracebacks: bool, folder: Path
) -> None:
    """Runs that failed alike are shown together."""
    names = {cell.id: cell.name for cell in cells}
    groups = grouped(sorted(failures), lambda key: (failures[key].cause, failures[key].traceback))
    for index, keys in enumerate(groups):
        failure = failures[keys[0]]
        console.print(f"\nfailed: {failure.cause}", style="bold red")
        for cell in grouped(keys, lambda key: key[0]):
            seeds = ",".join(str(seed) for _, seed in cell)
            files = dict.fromkeys(failures[key].log for key in cell)
            logs = ", ".join(str(folder / file) for file in files if file)
            where = f" (log: {logs})" if logs else ""
            console.print(f"  {names[cell[0][0]]}, seeds {seeds}{where}")
        if tracebacks and failure.traceback and index < _MOST_FAILURES_SHOWN:
            console.print(failure.traceback.rstrip())
