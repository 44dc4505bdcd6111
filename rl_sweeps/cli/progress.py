"""Prints the failures of a sweep."""

import time
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.records import grouped
from rl_sweeps.core.runs import Failures
from rl_sweeps.report.wording import duration
from rl_sweeps.store.beats import Beat

_MOST_FAILURES_SHOWN = 10

_SILENT_SECONDS, _MOST_JOBS_SHOWN = 120, 20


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


def _progress(beat: Beat) -> str:
    now = time.time()
    text = f"{beat.share:.0%} after {duration(now - beat.started)}"
    if beat.is_compiling:
        text = "compiling kernels"
    elif beat.seconds_left is None:
        text = f"started {duration(now - beat.started)} ago, and has told of no progress"
    elif now - beat.heard > _SILENT_SECONDS:
        text += f", and no sign of it for {duration(now - beat.heard)}: it may hang"
    else:
        text += f", about {duration(beat.seconds_left)} left"
    if beat.later_seconds:
        text += f"; then about {duration(beat.later_seconds)} of other runs"
    return f"{text} ({beat.log})" if beat.log else text


def print_beats(console: Console, cells: Sequence[Cell], beats: Sequence[Beat]) -> None:
    """Those that have been silent longest come first."""
    names = {cell.id: cell.name for cell in cells}
    shown = sorted((beat for beat in beats if beat.cell_id in names), key=lambda beat: beat.heard)
    for beat in shown[:_MOST_JOBS_SHOWN]:
        console.print(f"  {names[beat.cell_id]}, {len(beat.seeds)} seed(s): {_progress(beat)}")
    if more := shown[_MOST_JOBS_SHOWN:]:
        longest = duration(max(beat.seconds_left or 0 for beat in more))
        console.print(f"  and {len(more)} more jobs, with up to {longest} left")
