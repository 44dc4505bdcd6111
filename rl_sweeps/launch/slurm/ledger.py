"""What a sweep has submitted, and where that stands.

An array is written down before sbatch is called, under a job name of its own. So no crash can
leave a job that the sweep does not know, and a reused job id is never taken for one of its own.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.files import write_text
from rl_sweeps.core.records import Record, grouped
from rl_sweeps.core.runs import RunSet
from rl_sweeps.launch.jobs import Job, runs_of
from rl_sweeps.launch.slurm import commands
from rl_sweeps.launch.slurm.commands import Entry
from rl_sweeps.launch.slurm.endings import Death, Ending, explain
from rl_sweeps.launch.slurm.waiting import Obstacle, obstacles
from rl_sweeps.planning.slurm_settings import Options

_RECORDS = f"slurm/rl-sweeps-{'[0-9a-f]' * 10}.json"


class Submission(Record):
    name: str
    plan: str
    number: int
    gpu: bool
    tasks: list[list[Job]]
    """What each task of the array computes. A collector has one task with nothing in it."""
    folder: str = ""
    """Where its jobs write, which is not where a copy of this record lies."""
    cluster: str = ""
    user: int = Field(default_factory=os.getuid)
    inherited: Options = Field(default_factory=dict)
    """From the user's shell, for the jobs that a collector sends."""
    more_memory: str = "launcher.mem_gb"
    runs_done: int = 0
    """Of its plan, when it was sent."""
    fruitless_rounds: int = 0
    """How often in a row a collector has sent these jobs again, with no run finished between."""
    accepted: bool = True
    cancelled: bool = False
    report_due: bool = False

    def log(self, task: int | str) -> str:
        return f"logs/{self.name}-{task}.log"


@dataclass
class Queue:
    """It holds runs that are done too, until their task ends. The store has the last word."""

    active: list[Entry] = field(default_factory=list)
    workers: list[Entry] = field(default_factory=list)
    """The active entries that are not collectors."""
    running: RunSet = field(default_factory=RunSet)
    queued: RunSet = field(default_factory=RunSet)
    tasks: list[tuple[list[Job], Ending | None]] = field(default_factory=list)
    """In order, with an ending for each that ended by itself."""
    lost_collector: Ending | None = None
    unknown: str = ""
    """Why SLURM could not be asked. The queue then seems empty, and may not be."""

    @property
    def has_collector(self) -> bool:
        return len(self.active) > len(self.workers)

    @property
    def obstacles(self) -> list[Obstacle]:
        return obstacles(self.active)

    def require_known(self) -> None:
        if self.unknown:
            raise OSError(f"cannot tell which of the sweep's jobs are queued: {self.unknown}")

    def add(self, submission: Submission, task: int, entry: Entry | None, is_here: bool) -> None:
        jobs, ending = submission.tasks[task], None
        if entry and entry.active:
            self.active.append(entry)
            self.workers += [entry] if jobs else []
            (self.queued if entry.state == "PENDING" else self.running).update(runs_of(jobs))
        elif not submission.cancelled and (entry or (submission.accepted and is_here)):
            state = entry.state if entry else ""
            ending = Ending(state, submission.log(task), submission.more_memory)
        self.tasks.append((jobs, ending))
        if not jobs:
            self.lost_collector = ending if submission.report_due else None


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, name: str) -> Path:
        return self.folder / "slurm" / f"{name}.json"

    def job_files(self, name: str) -> Path:
        return self.folder / "slurm" / "submitit" / name

    def write(self, submission: Submission) -> None:
        write_text(self._path(submission.name), submission.model_dump_json())

    def amend(self, name: str, **changes: Any) -> None:
        self.write(self.read(name).but(**changes))

    def read(self, name: str) -> Submission:
        try:
            return Submission.model_validate_json(self._path(name).read_bytes())
        except ValidationError:
            raise InputError(
                f"{self._path(name)} is damaged. Run scancel --name={name}, delete the file, and "
                "resume the sweep"
            ) from None

    def forget(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)
        shutil.rmtree(self.job_files(name), ignore_errors=True)

    def _names(self) -> set[str]:
        return {file.stem for file in self.folder.glob(_RECORDS)}

    def state(self) -> dict[str, bytes]:
        """It changes when a collector sends more jobs or has done, and SLURM need not be asked."""
        with suppress(FileNotFoundError):
            return {name: self._path(name).read_bytes() for name in self._names()}
        return {}

    def submissions(self) -> list[Submission]:
        """Less those of a folder that this one was copied from: its jobs are not ours."""
        found = []
        for name in self._names():
            with suppress(FileNotFoundError):  # Another command has just retired it.
                found.append(self.read(name))
        own = (s for s in found if not os.path.exists(s.folder) or self.folder.samefile(s.folder))
        return sorted(own, key=lambda submission: submission.number)

    def queue(self) -> Queue:
        """Read it before the store, or a task that ends in between would seem to have died."""
        names, queue = self._names(), Queue()
        try:
            if (submissions := self.submissions()) and not commands.available():
                return Queue(unknown="this machine has no SLURM")
            entries = {
                (entry.name, entry.task): entry
                for group in grouped(submissions, lambda one: (one.user, one.cluster))
                for entry in commands.queue(
                    (s.name for s in group), group[0].user, group[0].cluster
                )
            }
        except (OSError, InputError) as error:
            return Queue(unknown=str(error))
        if self._names() != names:  # A collector has sent more jobs meanwhile.
            return self.queue()
        for submission in submissions:
            is_here = not submission.folder or os.path.exists(submission.folder)
            for task in range(len(submission.tasks)):
                queue.add(submission, task, entries.get((submission.name, task)), is_here)
        return queue

    def retire(self, queue: Queue) -> None:
        """Forget the arrays that are over, unless a collector has yet to look at them."""
        if queue.unknown:
            return
        active, submissions = {entry.name for entry in queue.active}, self.submissions()
        collected = {s.plan for s in submissions if s.name in active and s.report_due}
        awaited = {s.name for s in submissions if s.plan in collected}
        for name in self._names() - active - awaited:
            self.forget(name)

    def deaths(self, queue: Queue, unaccounted: RunSet) -> Iterator[tuple[RunSet, Death]]:
        """The runs whose last task ended and stored neither a result nor a cause."""
        later = RunSet()
        for jobs, ending in reversed(queue.tasks):
            if ending and (lost := (runs_of(jobs) & unaccounted) - later):
                death = explain(self.folder, ending)
                yield lost & runs_of(jobs[: death.jobs_begun]), death
            later.update(runs_of(jobs))
