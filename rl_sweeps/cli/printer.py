"""Prints what an operation tells its observer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rl_sweeps.cli.preview import print_cells, print_preview
from rl_sweeps.cli.progress import print_failures
from rl_sweeps.cli.terminal import (
    plain_console,
    print_answers,
    print_comparisons,
    print_means,
    print_needed,
    print_unchecked,
)
from rl_sweeps.core.runs import Failures
from rl_sweeps.launch.jobs import Job
from rl_sweeps.report.wording import disk, plural
from rl_sweeps.workflow.observer import Observer
from rl_sweeps.workflow.progress import ProgressBar

if TYPE_CHECKING:
    from rl_sweeps.report.results import Results
    from rl_sweeps.workflow.preview import Preview


class Printer(Observer):
    def __init__(self) -> None:
        self._out, self._aside = plain_console(), plain_console(stderr=True)

    def say(self, text: str) -> None:
        self._out.print(text)

    def remark(self, text: str) -> None:
        self._aside.print(text)

    def preview(self, preview: "Preview") -> None:
        print_preview(self._out, preview)

    def dry_run(self, preview: "Preview") -> None:
        print_cells(self._out, preview.plan.cells)
        print_preview(self._out, preview)
        files, size = preview.footprint()
        self.say(f"It would write about {files:,} files, with {disk(size)} of disk")
        self.say(f"Dry run: nothing was computed or written to {preview.store.given}")

    def watch(self, jobs: Sequence[Job]) -> ProgressBar:
        return ProgressBar(self._aside, jobs)

    def conclude(self, results: "Results", failures: Failures) -> None:
        print_needed(self._out, results.ladders)
        print_means(self._out, results.singles)
        print_answers(self._out, results)
        print_comparisons(self._out, results.contests.values())
        print_failures(self._aside, results.cells, failures, True, results.folder)
        counts = results.counts(results.blocks)
        pending = counts["pending"] + counts["failed"] - len(failures)
        text = f"\n{plural(counts['done'], 'run')} done, {len(failures)} failed, {pending} pending"
        if counts["damaged"]:
            text += f" ({counts['damaged']} of them damaged on disk: resume the sweep)"
        if counts["stale"]:
            text += f". {counts['stale']} of the finished runs are stale: see rl-sweeps status"
        self.say(f"{text}.")
        print_unchecked(self._out, results.cells)
