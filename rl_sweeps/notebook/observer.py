"""What a sweep shows while it runs from Python."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from html import escape
from importlib import import_module

from rich.console import Console

from rl_sweeps.core.runs import Failures
from rl_sweeps.launch.jobs import Job, Watcher, runs_of
from rl_sweeps.report.results import Results
from rl_sweeps.report.wording import plural
from rl_sweeps.workflow.observer import Observer
from rl_sweeps.workflow.preview import Preview
from rl_sweeps.workflow.progress import ProgressBar


class _JupyterBar(ProgressBar):
    """Rich's own needs widgets, which a notebook may lack."""

    def __init__(self, console: Console, jobs: Sequence[Job]) -> None:
        super().__init__(console, jobs)
        self._output = import_module("IPython.display").display({}, raw=True, display_id=True)

    def show(self, share: float, text: str) -> None:
        bar = f'<progress value="{share:.3f}"></progress> {escape(text)}'
        self._output.update({"text/html": bar, "text/plain": text}, raw=True)

    def __exit__(self, *_: object) -> None:
        self._output.update({"text/plain": ""}, raw=True)


class NotebookObserver(Observer):
    def __init__(self, progress: bool) -> None:
        self._progress, self._console = progress, Console(stderr=True, markup=False)
        self.results: Results | None = None

    def say(self, text: str) -> None:
        if self._progress:
            print(text)

    def remark(self, text: str) -> None:
        if self._progress:
            print(text, file=sys.stderr)

    def preview(self, preview: Preview) -> None:
        for notice in preview.plan.skipped:
            self.remark(f"skipped: {notice}")

    def dry_run(self, preview: Preview) -> None:
        cells, runs = len(preview.plan.cells), len(runs_of(preview.jobs))
        print(f"{plural(cells, 'cell')}; {plural(runs, 'run')} to compute, {preview.time}")

    def watch(self, jobs: Sequence[Job]) -> AbstractContextManager[Watcher]:
        if not self._progress:
            return super().watch(jobs)
        return (_JupyterBar if self._console.is_jupyter else ProgressBar)(self._console, jobs)

    def conclude(self, results: Results, failures: Failures) -> None:
        self.results = results
