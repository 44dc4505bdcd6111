"""The progress bar of a sweep."""

import math
import time
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from rl_sweeps.core.runs import Failures
from rl_sweeps.launch.jobs import Job, Watcher, runs_of
from rl_sweeps.report.wording import duration

_LOG_EVERY_SECONDS = 15
# A job that overruns its estimate waits here, short of done.
_MOST_CREDIT = 0.95
# A worker's first job also pays for its imports, which says nothing of the later ones.
_START_SECONDS = 10


class ProgressBar(Watcher):
    """Jobs differ a thousandfold in length, so they are weighed by their estimated time.

    The estimates are scaled by how the finished jobs compared with theirs.
    """

    def __init__(self, console: Console, jobs: Sequence[Job]) -> None:
        self._console = console
        self._runs, self._work = len(runs_of(jobs)), sum(j.seconds for j in jobs)
        self._runs_done, self._work_done, self._seconds_spent = 0, 0.0, 0.0
        self._started: dict[Job, float] = {}
        self._logged_at, self._has_compiled = time.monotonic(), False
        self._bar = Progress(
            BarColumn(),
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=1)
        self._failed, self._is_timed = 0, all(job.is_timed for job in jobs)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def running(self, jobs: Sequence[Job]) -> None:
        now = time.monotonic()
        prior = max(0.02 * self._work, _START_SECONDS) if self._is_timed else 1e-3
        pace = (self._seconds_spent + prior) / (self._work_done + prior)
        credits = [
            min((now - self._started.setdefault(job, now)) / pace, _MOST_CREDIT * job.seconds)
            for job in jobs
        ]
        done = self._work_done + sum(credits)
        longest = max((j.seconds - c for j, c in zip(jobs, credits, strict=True)), default=math.nan)
        left = pace * max(longest, (self._work - done) / max(1, len(jobs)))
        text = f"{self._runs_done}/{self._runs} runs"
        text += f", {self._failed} failed" if self._failed else ""
        if not jobs:
            text += ", none running"
        elif self._is_timed or self._work_done:
            text += f", about {duration(left)} left"
        self.show(done / self._work, text)

    def compiling(self) -> None:
        if not self._has_compiled:
            self._console.print("Compiling kernels. The packaged ones need that only once.")
        self._has_compiled = True
        self._started = dict.fromkeys(self._started, time.monotonic())  # No other job pays that.

    def show(self, share: float, text: str) -> None:
        self._bar.update(self._task, completed=share, description=text)
        now = time.monotonic()
        if not self._console.is_terminal and now - self._logged_at > _LOG_EVERY_SECONDS:
            self._logged_at = now
            self._console.print(text)

    def finished(self, job: Job, failures: Failures) -> None:
        self._runs_done += len(runs_of([job]))
        self._failed += len(failures)
        started = self._started.pop(job, None)
        if failures or started is None:  # Its time says nothing of the other jobs'.
            self._work = max(self._work - job.seconds, 1e-9)
        else:
            self._work_done += job.seconds
            self._seconds_spent += time.monotonic() - started
